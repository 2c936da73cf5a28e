//! `grep` and `--files` leave out what git ignores and nothing else, and say what they could not read.

use std::fs;

use serde_json::json;

use crate::support::*;

fn needles(world: &World, folder: &str, names: &str) {
    names.split(' ').for_each(|name| drop(world.file(&format!("{folder}/{name}"), "needle\n")));
}

/// Checks that both, when run in `folder`, find exactly the files in `expected`.
#[track_caller]
fn assert_finds(world: &World, folder: &str, expected: &str) {
    world.model.steps([call("grep", json!({ "pattern": "^needle" })), done()]);
    world.spawn_in(folder, &["headless", "Go."]).wait().ok();
    let result = world.results().remove(0);
    let found: Vec<_> = result.split("\n\n").skip(1).filter_map(|file| file.lines().next()).collect();
    assert_eq!(found.join(" "), expected);
    let script = world.file("../flow.js", "return args.files.join(' ')");
    let run = world.spawn_in(folder, &["workflow", "run", script.to_str().unwrap(), "--files", "**"]).wait();
    assert_eq!(run.ok().stdout.trim().trim_matches('"'), expected);
}

#[test]
fn the_ignore_files_are_those_of_git() {
    let world = World::new();
    world.git("init -q");
    world.file("../.gitignore", "*\n");
    world.file(".ignore", "plain\n");
    world.file(".gitignore", "\u{feff}*.log\r\n{a,b}\r\n!wanted.user\r\n/sub/anchored\r\n");
    world.file("sub/.gitignore", "!wanted.log\n");
    world.file(".git/info/exclude", "*.local\n");
    world.file("../home/.config/git/ignore", "*.user\n");
    needles(
        &world,
        ".",
        "a {a,b} plain x.log x.local x.user wanted.user sub/anchored sub/x.log sub/wanted.log",
    );
    world.git("init -q nested");
    needles(&world, "nested", "x.log x.user");
    assert_finds(&world, "", "a nested/x.log plain sub/wanted.log wanted.user");
    assert_finds(&world, "sub", "wanted.log");
}

#[test]
fn the_excludes_file_is_the_one_that_the_settings_name() {
    let world = World::new();
    world.git("init -q");
    needles(&world, ".", "one two three");
    for name in ["one", "two", "three"] {
        world.file(&format!("../home/no {name}"), name.to_uppercase());
    }
    world.git("config core.ignoreCase true");
    world.file("../home/work", "[core]\n\texcludesFile = \"~/no two\" ; at work\n");
    let settings = |folder: &str| {
        format!("[core]\nexcludesfile = ~/no one\n[includeIf \"gitdir:{folder}/\"]\npath = work\n")
    };
    world.file("../home/.gitconfig", settings("elsewhere"));
    assert_finds(&world, "", "three two");
    world.file("../home/.gitconfig", settings("workspace"));
    assert_finds(&world, "", "one three");
    world.git_args(&["config", "core.excludesFile", "~/no three"]);
    assert_finds(&world, "", "one two");
}

#[test]
fn a_tracked_file_is_never_ignored_whatever_the_form_of_the_index() {
    for (format, form) in
        [("sha1", "--index-version=2"), ("sha256", "--index-version=4"), ("sha1", "--split-index")]
    {
        let world = World::new();
        world.git(&format!("init -q --object-format={format}"));
        world.file(".gitignore", "*.log\nout/\n");
        let long = format!("{}.log", "a".repeat(200));
        needles(
            &world,
            ".",
            &format!("{long} b.log new.log out/deep/kept out/deep/made out/made planned.log"),
        );
        world.git(&format!("add -f {long} b.log out/deep/kept"));
        world.git("add -f --intent-to-add planned.log");
        world.git(&format!("update-index {form}"));
        assert_finds(&world, "", &format!("{long} b.log out/deep/kept planned.log"));
    }
}

#[test]
fn a_linked_worktree_has_its_own_index_and_shares_the_excludes() {
    let world = World::new();
    world.git("init -q");
    world.git("commit -q --allow-empty -m start");
    world.git("worktree add -q linked");
    world.file(".gitignore", "*\n");
    world.file(".git/info/exclude", "*.local\n");
    needles(&world, "linked", "added.local other.local plain");
    world.git("-C linked add -f added.local");
    assert_finds(&world, "linked", "added.local plain");
}

#[test]
fn outside_a_repository_only_the_workspace_has_a_say() {
    // The usual workspace lies inside this project's checkout.
    let (world, outside) = (World::new(), tempfile::tempdir().unwrap());
    let folder = format!("{}/project", outside.path().display());
    needles(&world, &folder, "plain x.log");
    world.file(&format!("{folder}/.gitignore"), "*.log\n");
    fs::write(outside.path().join(".gitignore"), "*\n").unwrap();
    assert_finds(&world, &folder, "plain");
}

/// A path that is too long to open is unreadable for root too.
#[test]
fn what_cannot_be_read_is_named() {
    let world = World::new();
    world.file("plain", "needle\n");
    let nest = "n=$(printf %0200d 0); mkdir deep; touch deep/f$n$(printf %050d 0)
        for i in $(seq 22); do mkdir up; touch up/f$n$(printf %050d 0); mv deep up/$n; mv up deep; done";
    assert!(world.command("sh").args(["-ec", nest]).status().unwrap().success());
    let [found, listed] = world
        .calls([call("grep", json!({ "pattern": "needle" })), call("glob", json!({ "pattern": "plain" }))]);
    found.has("plain\nLine 1").has("could not be read").has("/f000");
    listed.has("plain\n").has("could not be read").has("deep/000");
    world.workflow("return 1", &["--files", "**/plain"]).ok().stderr.has("cannot read deep/000");
}
