//! The commits and refs that a run leaves, and the checkout that it leaves alone.

use super::*;

#[test]
fn a_commit_has_the_label_the_answer_the_ids_and_the_users_identity() {
    let world = repository();
    world.file("../home/.gitconfig", "[user]\nname = Grace\nemail = grace@example.com\n");
    land(&world, "return child('Add b\\n$(id)', 'touch b; echo I added it.')", &[])
        .ok()
        .stderr
        .has("git log");
    let (show, child) =
        (|format| world.git(&format!("log -1 --format={format} work")), &report(&world)["agents"][0]);
    assert_eq!([show("%s"), show("%an/%ce")], ["Add b $(id)", "Grace/grace@example.com"]);
    show("%b").has("I added it.");
    show("%(trailers)").has("Qdsh-Run: r\n").has(&format!("Qdsh-Call: {}", child["id"].as_str().unwrap()));
    assert_eq!(child["commit"], show("%H"));
    assert_eq!(world.git("for-each-ref --format=%(refname)"), "refs/heads/main\nrefs/heads/work");
}

#[test]
fn a_dirty_checkout_is_warned_of_and_left_alone() {
    let world = repository();
    world.file("a.txt", "staged\n");
    world.git("add .");
    world.file("new.txt", "untracked\n");
    let state = || ["status -sb", "diff HEAD", "stash list", "worktree list"].map(|line| world.git(line));
    let before = state();
    let run = land(&world, "return child('b', 'cp a.txt b')", &["--files", "*.txt"]);
    run.ok().stderr.has("uncommitted").has("lacks these files: new.txt");
    assert_eq!((state(), world.git("show work:b")), (before, "base".into()));
}

#[test]
fn a_landed_call_replays_after_an_earlier_child_is_retried() {
    let world = repository();
    let script =
        "await child('one', 'echo BAD > b.txt', { tries: 1 }); return child('two', 'echo two >> a.txt')";
    land(&world, script, &["--check", NO_BAD_LINE]).fails();
    resume(&world, &["--check", "true"]).ok();
    assert_eq!(landed(&world), ["two", "one"]);
    assert_eq!((world.git("show work:a.txt"), world.model.count()), ("base\ntwo".into(), 6));
}

#[test]
fn remove_takes_the_runs_own_refs_and_leaves_the_branch() {
    let world = repository();
    let script =
        "await child('good', 'touch b'); return child('bad', 'touch c', { check: 'false', tries: 1 })";
    land(&world, script, &[]).fails().stderr.has("bad");
    let commit = kept_commit(&world, "bad");
    world.git(&format!("update-ref refs/qdsh/r2/{commit} {commit}"));
    world.run(&["workflow", "remove", "r"]).ok();
    let left = format!("refs/heads/main\nrefs/heads/work\nrefs/qdsh/r2/{commit}");
    assert_eq!((world.git("for-each-ref --format=%(refname)"), landed(&world)), (left, vec!["good".into()]));
}
