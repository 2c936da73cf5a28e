//! `qdsh workflow land`, and the scripts of `examples/ci/` that lead up to it.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::*;

const NO_BAD_LINE: &str = "! grep BAD *.txt";

fn repository() -> World {
    let world = World::new();
    world.git("init -b main");
    world.file("a.txt", "base\n");
    world.git("add .");
    world.git("commit -m base");
    world
}

/// A branch from `main`, with a commit for each file and its new text, which is also the subject.
fn branch(world: &World, name: &str, changes: &[(&str, &str)]) {
    world.git(&format!("checkout -b {name} main"));
    for (file, text) in changes {
        world.file(file, format!("{text}\n"));
        world.git("add .");
        let message = format!("{text}\n\n# Why\n\n\tIt is naïve.  \n\nSigned-off-by: Grace\n");
        let author = ["--author", "Grace <grace@example.com>", "--date", "1500000000 +0530"];
        world.git_args(&[&["commit", "--cleanup=verbatim", "-m", &message][..], &author].concat());
    }
    world.git("checkout main");
}

fn start(world: &World, args: &[&str]) -> Running {
    world.spawn(&[&["workflow", "land", "--branch", "all"], args].concat())
}

fn subjects(world: &World) -> String {
    world.git("log --reverse --format=%s main..all").replace('\n', ", ")
}

fn column(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

#[test]
fn commits_land_in_order_with_their_authors_and_messages_and_need_no_key() {
    let world = repository().env("DEEPSEEK_API_KEY", "");
    branch(&world, "one", &[("a.txt", "first"), ("a.txt", "second")]);
    branch(&world, "two", &[("b.txt", "third")]);
    branch(&world, "idle", &[]);
    let flags = ["one", "idle", "two", "one", "--setup", "true", "--check", NO_BAD_LINE];
    let result = start(&world, &flags).wait().ok().json();

    assert_eq!(column(&result["landed"], "subject"), json!(["first", "second", "third"]));
    assert_eq!(result["tip"], world.git("rev-parse all"));
    let described = |commit: &str| world.git(&format!("log -1 --date=raw --format=%an%ae%ad%B. {commit}"));
    assert_eq!(["all~2", "all~", "all"].map(described), ["one~", "one", "two"].map(described));
    assert_eq!((world.git("status --porcelain"), world.model.count()), (String::new(), 0));
    assert_eq!(world.path("../dsh/qdsh/landings").read_dir().unwrap().count(), 0);
    world.git("fsck --strict");
}

#[test]
fn a_commit_that_conflicts_or_fails_the_check_is_left_out_and_named_each_time() {
    let world = repository();
    branch(&world, "one", &[("a.txt", "ours"), ("b.txt", "BAD"), ("c.txt", "fine")]);
    branch(&world, "two", &[("a.txt", "theirs"), ("c.txt", "fine"), ("d.txt", "last")]);
    for _ in 0..2 {
        let run = start(&world, &["one", "two", "--check", NO_BAD_LINE]).wait();
        assert_eq!(column(&run.exits(3).json()["leftOut"], "from"), json!(["one", "two"]));
        run.stderr.has("BAD: it fails the check").has("b.txt:BAD").has("theirs: it conflicts in a.txt");
        assert_eq!(subjects(&world), "ours, fine, last");
    }
}

#[test]
fn nothing_lands_twice_even_if_it_would_apply_again() {
    let world = repository();
    branch(&world, "one", &[("a.txt", "tried"), ("a.txt", "base")]);
    start(&world, &["one"]).wait().ok();
    let result = start(&world, &["one"]).wait().ok().json();
    assert_eq!(
        (&result["landed"], column(&result["present"], "subject")),
        (&json!([]), json!(["tried", "base"]))
    );
    assert_eq!(subjects(&world), "tried, base");

    // The copy of a copy still names the original.
    world.git("branch -m all half");
    for source in ["half", "one"] {
        start(&world, &[source]).wait().ok();
        assert_eq!(subjects(&world), "tried, base");
    }
}

#[test]
fn a_change_that_two_branches_made_and_one_undid_does_not_come_back() {
    let world = repository();
    branch(&world, "one", &[("b.txt", "own"), ("a.txt", "tried")]);
    branch(&world, "two", &[("a.txt", "tried"), ("a.txt", "base")]);
    for _ in 0..2 {
        start(&world, &["one", "two"]).wait().ok();
        assert_eq!(subjects(&world), "own, tried, base");
    }
}

#[test]
fn a_landing_that_is_killed_or_interrupted_goes_on_where_it_was() {
    for signal in [Signal::KILL, Signal::INT] {
        let world = repository();
        branch(&world, "one", &[("a.txt", "tried"), ("a.txt", "base"), ("b.txt", "BAD"), ("c.txt", "last")]);
        let hold = world.file("../hold", "");
        // It stalls once the bisection has moved the branch.
        let check = format!(
            "while test -e '{}' -a $(git rev-parse -q --verify all || git rev-parse main) != $(git rev-parse main); \
             do sleep 0.02; done; {NO_BAD_LINE}",
            hold.display()
        );
        let running = start(&world, &["one", "--check", &check]);
        wait_until("the branch moves", || {
            world.exists(".git/refs/heads/all") && !subjects(&world).is_empty()
        });
        running.signal(signal);
        assert_eq!(running.wait().stdout, "");
        world.wait_released();
        std::fs::remove_file(hold).unwrap();

        start(&world, &["one", "--check", &check]).wait().exits(3);
        assert_eq!(subjects(&world), "tried, base, last");
        assert_eq!(world.path("../dsh/qdsh/landings").read_dir().unwrap().count(), 0);
    }
}

#[test]
fn a_merge_lands_as_one_change_with_what_was_written_in_it() {
    let world = repository();
    branch(&world, "side", &[("b.txt", "side")]);
    branch(&world, "one", &[("c.txt", "own")]);
    for line in ["checkout one", "merge --no-commit side", "rm a.txt", "commit -m merge", "checkout main"] {
        world.git(line);
    }
    start(&world, &["one"]).wait().ok();
    assert_eq!((subjects(&world), world.git("diff one all")), ("own, merge".into(), String::new()));
}

#[test]
fn what_cannot_land_is_refused_before_the_branch_is_made() {
    let world = repository();
    branch(&world, "one", &[("b.txt", "fine")]);
    world.git("update-ref refs/remotes/origin/two one");
    let unrelated = world.git("commit-tree -m other main^{tree}");
    let run = start(&world, &["one", "two", "three", "^one", &unrelated]).wait();
    run.exits(2).stderr.has("`origin/two`?").has("no branch `three`").has("`^one`").has("shares no history");
    start(&world, &["one", "--setup", "true"]).wait().exits(2).stderr.has("--check");
    start(&world, &["one", "--check", "false"])
        .wait()
        .exits(1)
        .stderr
        .has("before any change")
        .lacks("resume");
    world.run(&["workflow", "land", "one", "--branch", "main"]).exits(2).stderr.has("checked out");
    assert_eq!(world.git("branch --list all"), "");
}

/// Runs a script of `examples/ci/` as a job would: in a new clone, with a home of its own.
#[track_caller]
fn job(world: &World, name: &str, script: &str, args: &[&str], code: i32) -> String {
    world.git(&format!("clone ../origin.git ../{name}"));
    let binaries = Path::new(env!("CARGO_BIN_EXE_qdsh")).parent().unwrap();
    let output =
        (world.command("sh").arg(format!("{}/examples/ci/{script}", env!("CARGO_MANIFEST_DIR"))).args(args))
            .current_dir(world.path("..").join(name))
            .env("PATH", format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap()))
            .env("DSH_HOME", world.path("../dsh").join(name))
            .output()
            .unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
    assert_eq!(output.status.code(), Some(code), "{stderr}");
    stderr
}

#[test]
fn shards_in_separate_clones_end_as_one_pushed_branch() {
    let world = repository();
    for name in ["b.txt", "c.txt"] {
        world.file(name, "base\n");
    }
    // Maintenance after a push would go on in the background, while the next job copies the objects.
    for line in ["add .", "commit -m more", "clone --bare -c receive.autoGc=false . ../origin.git"] {
        world.git(line);
    }
    world.model.answers(|request| if request.step() == 0 { bash(request.prompt()) } else { done() });
    let flow = "return pipeline(args.files, file => agent(`echo new >> ${file}`, { label: file }))";
    let flow = world.file("../flow.js", flow);
    // With three files, at least one shard of four has none.
    let shard = |k: &str| {
        let args = ["all", k, "4", flow.to_str().unwrap(), "--files", "*.txt", "--check", NO_BAD_LINE];
        job(&world, &format!("shard-{k}"), "shard.sh", &args, 0);
    };
    let land = |name, code| job(&world, name, "land.sh", &["all", "4", "--check", NO_BAD_LINE], code);
    ["1", "2", "3"].into_iter().for_each(shard);
    land("early", 2).has("no branch `origin/all-shard-4`");
    shard("4");
    let requests = world.model.count();
    land("land", 0).has("3 commits landed");
    land("again", 0).has("3 already there");

    world.git("fetch ../origin.git all:all");
    assert_eq!(world.git("diff --numstat main all"), "1\t0\ta.txt\n1\t0\tb.txt\n1\t0\tc.txt");
    assert_eq!((world.git("rev-list --count main..all"), world.model.count()), ("3".into(), requests));
}
