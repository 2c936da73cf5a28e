//! Kinds of repository, path and git.

use super::*;

const TOUCH: &str = "return child('b', 'touch b')";

#[test]
fn commands_and_writes_start_in_a_subfolder_with_any_name() {
    let world = repository();
    commit(&world, &[("mój kod/文 件.txt", "old\n")]);
    let script = r#"return child('odd', `echo new | tee '文 件.txt' ./-n ':x'`, { writes: ['文 件.txt', '-n', ':x'], check: 'test -e :x' })"#;
    let flags = ["--check", "test -e '文 件.txt'", "--setup", "test ! -e a.txt"];
    start_in(&world, "mój kod", script, &flags).wait().ok();
    assert_eq!(changed_paths(&world), "mój kod/-n\nmój kod/:x\nmój kod/文 件.txt");
}

#[test]
fn a_shallow_clone_merges() {
    let world = repository();
    commit(&world, &[("a.txt", "later\n")]);
    world.git_args(&["clone", "--depth=1", &format!("file://{}", world.path("").display()), "../shallow"]);
    let script = "return Promise.all([child('b', 'touch b'), child('c', late('touch c'))])";
    start_in(&world, "../shallow", script, &[]).wait().ok();
    assert_eq!(world.git("-C ../shallow diff --name-only main work"), "b\nc");
}

#[test]
fn a_sparse_checkout_loses_no_file_and_stays_sparse() {
    let world = repository();
    commit(&world, &[("in/x", "x\n"), ("out/y", "y\n")]);
    world.git("sparse-checkout set --sparse-index in");
    land(&world, "return child('y', 'echo more >> out/y')", &[]).ok().stderr.lacks("uncommitted");
    assert_eq!((changed_paths(&world), world.git("show work:out/y")), ("out/y".into(), "y\nmore".into()));
    assert!(!world.exists("out"));
}

#[cfg(unix)]
#[test]
fn a_repository_that_cannot_be_written_stops_the_run_before_any_request() {
    let world = repository();
    let objects = world.path(".git/objects");
    let chmod =
        |mode| assert!(world.command("chmod").args(["-R", mode]).arg(&objects).status().unwrap().success());
    chmod("a-w");
    let run = land(&world, TOUCH, &[]);
    chmod("u+w");
    run.exits(1).stderr.has("cannot write to the repository");
    assert_eq!(world.model.count(), 0);
    resume(&world, &[]).ok();
    assert_eq!(landed(&world), ["b"]);
}

#[test]
fn a_repository_with_no_commit_is_refused() {
    let world = World::new();
    world.git("init");
    land(&world, TOUCH, &[]).fails().stderr.has("make a commit first");
    assert_eq!(world.model.count(), 0);
}

#[cfg(unix)]
#[test]
fn an_old_git_is_refused_by_name() {
    let world =
        with_git(repository(), r#"case "$*" in *version) echo git version 2.37.1;; *) exec git "$@";; esac"#);
    land(&world, TOUCH, &[]).fails().stderr.has("2.38").has("2.37.1");
    assert_eq!(world.model.count(), 0);
}

#[test]
fn a_name_that_git_cannot_use_and_a_check_with_no_branch_are_refused() {
    let world = repository();
    for flag in
        ["--branch=a b", "--branch=HEAD", "--branch=-x", "--branch=", "--branch=main/x", "--check=true"]
    {
        world.workflow("return agent('true')", &[flag]).fails().stderr.has("branch");
    }
    assert_eq!(world.model.count(), 0);
}

#[test]
fn work_in_a_submodule_is_saved_and_both_the_child_and_the_user_are_told() {
    let world = repository();
    world.git("clone . ../origin");
    world.git("-c protocol.file.allow=always submodule add ../origin sub");
    world.git("commit -m sub");
    land(&world, "return child('b', 'touch b; echo precious > sub/new')", &[]).ok().stderr.has("sub/new");
    told(&world).has("submodule").has("sub/new");
    assert_eq!(changed_paths(&world), "b");
    let note = agent(&world, "b")["notes"][0].as_str().unwrap().to_owned();
    assert_eq!(world.text(&format!("{}/sub/new", note.split_once("see ").unwrap().1)), "precious\n");
}

#[test]
fn the_files_of_a_nested_repository_land() {
    let world = repository();
    land(&world, "return child('b', 'git init -q lib; echo hi > lib/b')", &[]).ok().stderr.has("lib/");
    assert_eq!(world.git("show work:lib/b"), "hi");
}
