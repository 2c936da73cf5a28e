//! The three permission modes. "Outside" is the world's own scratch home.

use std::fs;

use crate::support::*;

#[test]
fn by_default_writes_stay_in_the_workspace() {
    let world = World::new();
    let [denied, ..] = world.calls([
        write("../home/tool", "x"),
        bash("touch ../home/shell"),
        write("tool", "x"),
        bash("echo x > \"$TMPDIR/scratch\" && touch shell"),
    ]);
    denied.has("[sandbox: file access denied under workspace-write mode]");
    assert!(!world.exists("../home/tool") && !world.exists("../home/shell"));
    assert!(world.exists("tool") && world.exists("shell"));
}

#[test]
fn a_link_does_not_lead_out_of_the_workspace() {
    let world = World::new();
    symlink(world.file("../home/diary", "private\n"), world.path("diary")).unwrap();
    symlink(world.path("../home"), world.path("door")).unwrap();
    let [_, edited, written, _] = world.calls([
        read("diary"),
        edit("diary", "private", "public"),
        write("door/new", "x"),
        bash("echo more >> diary; touch door/new"),
    ]);
    edited.has("[sandbox:");
    written.has("[sandbox:");
    assert_eq!(world.text("../home/diary"), "private\n");
    assert!(!world.exists("../home/new"));
}

#[test]
fn renames_new_links_and_parent_paths_cannot_write_outside_the_workspace() {
    let world = World::new();
    world.file("../home/diary", "private\n");
    world.file("note", "mine\n");
    world.calls([
        bash("ln ../home/diary hard; echo more >> hard; ln note ../home/linked"),
        bash("mv note ../home/moved; mv ../home/diary taken; mv ../home stolen; mv ../workspace ../home"),
        bash("truncate -s 0 ../home/diary; rm ../home/diary; mkdir ../home/made"),
        bash("ln -s ../home/new dangling; ln -s ../home door; echo x > dangling; echo x > door/../home/new"),
        write("dangling", "x"),
        write("door/../home/new", "x"),
        write("missing/../../home/new", "x"),
    ]);
    assert_eq!(world.text("../home/diary"), "private\n");
    assert_eq!(fs::read_dir(world.path("../home")).unwrap().count(), 1);
    assert!(world.path("door").is_symlink() && world.exists("note"));
}

#[test]
fn editing_a_hard_link_leaves_its_other_names_unchanged() {
    let world = World::new();
    fs::hard_link(world.file("../home/store", "shared\n"), world.path("copy")).unwrap();
    world.calls([read("copy"), edit("copy", "shared", "mine")]);
    assert_eq!([world.text("copy"), world.text("../home/store")], ["mine\n", "shared\n"]);
}

#[test]
fn replacing_a_writable_folder_with_a_symlink_grants_no_access() {
    for swap in
        [r#"rmdir "$TMPDIR" && ln -s ~/out "$TMPDIR""#, r#"mv tmp old && mkdir tmp && ln -s ~/out "$TMPDIR""#]
    {
        let world = World::new();
        world.file("../home/out/diary", "private\n");
        let temp = world.path("tmp");
        fs::create_dir(&temp).unwrap();
        let world = world.env("TMPDIR", temp.to_str().unwrap());
        let [swapped, shell, tool] = world.calls([
            bash(&format!("{swap} && echo swapped")),
            bash("touch ~/out/shell"),
            write("../home/out/tool", "x"),
        ]);
        swapped.has("swapped");
        shell.has("[sandbox:");
        tool.has("[sandbox:");
        assert_eq!(fs::read_dir(world.path("../home/out")).unwrap().count(), 1);
    }
}

#[test]
#[ignore = "needs Cargo, git, Python and npm"]
fn ordinary_builds_work() {
    let toolchain = std::path::Path::new(env!("CARGO")).parent().unwrap().display();
    let world = World::new().env("PATH", &format!("{toolchain}:{}", std::env::var("PATH").unwrap()));
    world.file("Cargo.toml", "[package]\nname = 'tiny'\nedition = '2021'\n[workspace]\n");
    world.file("src/main.rs", r#"fn main() { println!("{}", 6 * 7) }"#);
    world.file("package.json", r#"{ "scripts": { "test": "node -p 6*7" } }"#);
    world.file(
        "pool.py",
        "import multiprocessing as m\nprint(m.get_context('fork').Pool(1).map(abs, [-42]))\n",
    );
    let results = world.calls([
        bash("cargo run --offline"),
        bash("git init -q && git add src && git -c user.name=A -c user.email=a@b commit -qm 42 && git gc -q && git log --format=%s"),
        bash("python3 -m venv --without-pip venv && venv/bin/python pool.py"),
        bash("npm test --offline --no-update-notifier"),
    ]);
    for result in results {
        result.has("42").lacks("[exit code:");
    }
    let [cached] = world.calls([bash("npm cache verify --offline --no-update-notifier")]);
    cached.has("[sandbox:");
}

#[test]
fn read_only_reads_and_changes_nothing() {
    let world = World::new().env("DSH_PERMISSION_MODE", "read-only");
    let path = world.file("data", "intact\n");
    let permissions = path.metadata().unwrap().permissions();
    let [written, _, shown] = world.calls([
        write("new", "x"),
        bash("chmod 600 data; : > data; rm data; mkdir new"),
        bash("cat data"),
    ]);
    written.has("[sandbox: file access denied under read-only mode]");
    shown.has("intact");
    assert_eq!(path.metadata().unwrap().permissions(), permissions);
    assert!(!world.exists("new"));
}

#[test]
fn full_access_writes_outside_and_the_flag_beats_the_variable() {
    let world = World::new().env("DSH_PERMISSION_MODE", "read-only");
    world.model.steps([write("../home/tool", "x"), bash("touch ../home/shell"), done()]);
    world.run(&["headless", "--permission", "danger-full-access", "Go."]).ok();
    assert!(world.exists("../home/tool") && world.exists("../home/shell"));
}

#[test]
fn escalation_is_refused_when_nobody_can_be_asked() {
    let world = World::new().confined();
    let escalated =
        bash("touch ran").with("sandbox_permissions", "danger-full-access").with("justification", "Needed");
    let [result] = world.calls([escalated]);
    result.reports_error();
    assert!(!world.exists("ran"));
}

#[test]
fn an_unknown_mode_is_refused() {
    World::new().env("DSH_PERMISSION_MODE", "read-olny").headless().exits(2).stderr.has("read-olny");
}
