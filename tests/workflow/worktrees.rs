//! Children with `isolation: 'worktree'`.

use std::fs;

use serde_json::json;

use crate::support::*;

const EACH: &str = "return parallel(args.map(command => () => agent(command, { isolation: 'worktree' })))";

/// One commit, no identity, and children that run their prompt as a command and answer with its output.
fn repository() -> World {
    let world = World::new();
    world.git("init -b main");
    world.file("a.txt", "base\n");
    world.git("add .");
    world.git("commit -m base");
    world.model.answers(|request| match request.step() {
        0 => bash(request.prompt()),
        _ if request.prompt().ends_with("# fail") => status(400, "out of cheese"),
        _ => text(request.last_result()),
    });
    world
}

fn isolated(world: &World, commands: &[&str], flags: &[&str]) -> Run {
    world.workflow(EACH, &[&["--args", &json!(commands).to_string()], flags].concat())
}

fn branches(world: &World) -> Vec<String> {
    world.git("branch --list qdsh-* --format=%(refname:short)").lines().map(str::to_owned).collect()
}

#[track_caller]
fn on_the_branch(world: &World, file: &str) -> String {
    let [branch] = branches(world).try_into().expect("one branch");
    world.git(&format!("show {branch}:{file}"))
}

#[test]
fn sixteen_children_start_from_head_and_leave_a_dirty_checkout_alone() {
    let world = repository();
    world.git("checkout -b ahead");
    world.git("commit --allow-empty -m ahead");
    world.file("a.txt", "staged\n");
    world.git("add .");
    let state =
        || ["status -sb", "rev-parse HEAD", "stash list", "worktree list"].map(|line| world.git(line));
    let before = state();
    let commands: Vec<_> =
        (10..26).map(|n| format!("echo {n} >> a.txt; git stash; git commit -am x")).collect();
    let run = isolated(&world, &commands.iter().map(String::as_str).collect::<Vec<_>>(), &[]);
    run.ok();
    assert_eq!((state(), branches(&world).len()), (before, 16));
    for (n, branch) in (10..).zip(branches(&world)) {
        run.stderr.has(&branch);
        assert_eq!(world.git(&format!("show {branch}:a.txt")), format!("base\n{n}"));
        assert_eq!(world.git(&format!("rev-parse {branch}^")), world.git("rev-parse HEAD"));
    }
}

#[test]
fn a_child_can_read_with_git_and_cannot_write_outside_even_with_full_access() {
    let world = repository().env("DSH_PERMISSION_MODE", "danger-full-access");
    let command =
        format!("echo new > a.txt; git status -s; git diff; touch '{}'", world.path("out").display());
    isolated(&world, &[&command], &[]).ok().stdout.has(" M a.txt").has("+new");
    assert!(!world.exists("out"));
}

#[test]
fn a_read_only_child_changes_nothing_and_its_worktree_goes() {
    let world = repository().env("DSH_PERMISSION_MODE", "read-only");
    isolated(&world, &["cat a.txt; touch b"], &["--run-id", "r"]).ok().stdout.has("base").has("denied");
    assert!(branches(&world).is_empty());
    assert_eq!(fs::read_dir(world.path("../dsh/qdsh/runs/r/worktrees")).unwrap().count(), 0);
}

#[test]
fn hooks_do_not_run_and_filters_run_confined() {
    let world = repository();
    let script = format!("#!/bin/sh\ntouch '{}'\ntr a-z A-Z\n", world.path("out").display());
    let hook = world.file(".git/hooks/reference-transaction", script + "test $# = 0\n");
    set_mode(&hook, 0o755);
    for key in ["filter.loud.clean", "core.fsmonitor"] {
        world.git(&format!("config {key} {}", hook.display()));
    }
    isolated(&world, &["echo 'b filter=loud' > .gitattributes; echo hi > b; rm .git"], &[]).ok();
    assert!(!world.exists("out"));
    assert_eq!(on_the_branch(&world, "b"), "HI");
}

#[test]
fn the_workspace_may_be_a_subfolder_of_a_linked_worktree() {
    let world = repository();
    world.git("worktree add ../linked");
    let flow = world.file("../linked/sub/flow.js", "return agent('echo hi > b', { isolation: 'worktree' })");
    world.spawn_in("../linked/sub", &["workflow", "run", flow.to_str().unwrap()]).wait().ok();
    assert_eq!(on_the_branch(&world, "sub/b"), "hi");
}

#[test]
fn a_missing_repository_or_commit_and_an_unknown_isolation_are_fatal() {
    let world = World::new().env("GIT_CEILING_DIRECTORIES", env!("CARGO_TARGET_TMPDIR"));
    isolated(&world, &["true"], &[]).exits(1).stderr.has("a git checkout");
    world.git("init");
    isolated(&world, &["true"], &[]).exits(1).stderr.has("make a commit first");
    world.workflow("return agent('x', { isolation: 'remote' })", &[]).exits(1).stderr.has("worktree");
    assert!(world.model.requests().is_empty());
}

#[test]
fn a_failed_childs_changes_are_kept_and_a_retry_moves_no_branch() {
    let world = repository();
    isolated(&world, &["echo half > b # fail"], &["--run-id", "r"]).fails();
    assert_eq!(on_the_branch(&world, "b"), "half");
    world.run(&["workflow", "resume", "r"]).fails();
    assert_eq!(branches(&world).len(), 2);
}

#[test]
fn a_killed_child_keeps_its_base() {
    let world = repository();
    let command = format!("echo once >> a.txt; test -e '{}' || sleep 60", world.path("go").display());
    let flow = world.file("../flow.js", EACH);
    let args = json!([command]).to_string();
    let running = world.spawn(&["workflow", "run", flow.to_str().unwrap(), "--run-id", "r", "--args", &args]);
    wait_until("the child has written", || {
        let mut trees =
            fs::read_dir(world.path("../dsh/qdsh/runs/r/worktrees")).into_iter().flatten().flatten();
        trees.any(|tree| fs::read(tree.path().join("tree/a.txt")).is_ok_and(|text| text.ends_with(b"once\n")))
    });
    running.signal(Signal::KILL);
    drop(running);
    world.wait_released();
    world.file("go", "");
    world.file("a.txt", "later\n");
    world.git("commit -am later");
    world.run(&["workflow", "resume", "r"]).ok();
    assert_eq!(on_the_branch(&world, "a.txt"), "base\nonce");
}

#[test]
fn reuse_makes_no_request_and_still_creates_the_branch() {
    let world = repository();
    world.file("AGENTS.md", "Be brief.");
    world.git("add .");
    world.git("commit -m rules");
    world.model.steps([write("b", "hi"), read("a.txt"), bash("git status -s"), done()]);
    for _ in 0..2 {
        isolated(&world, &["Go."], &["--reuse"]).ok();
    }
    assert_eq!((world.model.requests().len(), branches(&world).len()), (4, 2));
}

#[test]
fn removing_a_run_takes_its_worktrees_and_leaves_its_branches() {
    let world = repository();
    let command = format!("mkdir d; echo hi > d/b; chmod 500 d; ln -s '{}' link", world.path("").display());
    isolated(&world, &[&command], &["--run-id", "r"]).ok();
    world.run(&["workflow", "remove", "r"]).ok();
    assert!(!world.exists("../dsh/qdsh/runs/r") && world.exists("a.txt"));
    assert_eq!(on_the_branch(&world, "d/b"), "hi");
}

#[test]
fn the_workspace_may_be_a_submodule() {
    let world = repository();
    world.git("clone . ../origin");
    world.git("-c protocol.file.allow=always submodule add ../origin sub");
    let flow = world.file("../flow.js", "return agent('cat a.txt > b', { isolation: 'worktree' })");
    world.spawn_in("sub", &["workflow", "run", flow.to_str().unwrap()]).wait().ok();
    let branch = world.git("-C sub branch --list qdsh-* --format=%(refname:short)");
    assert_eq!(world.git(&format!("-C sub show {branch}:b")), "base");
}
