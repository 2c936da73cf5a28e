//! What other people and other runs do to the branch.

use super::*;

/// Lands `one`, and returns while the check of `two` is held.
fn held(world: &World) -> Running {
    let check = format!("test ! -e two || {}", wait_for(world, "pass"));
    let script = "await child('one', 'touch one'); return child('two', 'touch two')";
    let running = start_in(world, "", script, &["--check", &format!("{check}; {NO_BAD_LINE}")]);
    wait_until("the check runs", || world.exists("../dsh/qdsh/runs/r/worktrees/queue-0/tree/two"));
    running
}

fn release(world: &World, running: Running) -> Run {
    world.file("../pass", "");
    running.wait()
}

fn add_to_the_branch(world: &World, content: &str) {
    world.git("checkout work");
    commit(world, &[("theirs.txt", content)]);
    world.git("checkout main");
}

#[test]
fn the_run_builds_on_a_commit_that_someone_adds() {
    let world = repository();
    let running = held(&world);
    add_to_the_branch(&world, "good");
    release(&world, running).ok();
    assert_eq!(landed(&world), ["one", "base", "two"]);
}

#[test]
fn no_child_is_blamed_for_someone_elses_bad_commit() {
    let world = repository();
    let running = held(&world);
    add_to_the_branch(&world, "BAD");
    release(&world, running).fails();
    assert_eq!((landed(&world), world.model.count()), (vec!["one".into(), "base".into()], 4));
}

#[test]
fn a_rewind_stops_the_run_and_resume_names_the_commit_that_left() {
    let world = repository();
    let running = held(&world);
    let tip = world.git("rev-parse work");
    world.git("branch -f work main");
    release(&world, running).fails().stderr.has("moved");
    resume(&world, &[]).fails().stderr.has(&tip[..12]).has("has left the branch");
    assert!(landed(&world).is_empty());
    world.git(&format!("branch -f work {tip}"));
    resume(&world, &[]).ok();
    assert_eq!((landed(&world), world.model.count()), (vec!["one".into(), "two".into()], 4));
}

#[test]
fn a_branch_that_is_checked_out_meanwhile_does_not_move() {
    let world = repository();
    let running = held(&world);
    world.git("worktree add ../look work");
    release(&world, running).fails().stderr.has("checked out in").has("look");
    assert_eq!(landed(&world), ["one"]);
    world.git("worktree remove ../look");
    resume(&world, &[]).ok();
    assert_eq!((landed(&world).len(), world.model.count()), (2, 4));
}

#[test]
fn a_branch_that_is_checked_out_is_refused_at_the_start() {
    let world = repository();
    world.git("checkout -b work");
    land(&world, "return child('b', 'touch b')", &[]).fails().stderr.has("checked out");
    assert_eq!(world.model.count(), 0);
}

#[test]
fn a_second_run_is_refused_until_the_first_ends_and_then_goes_on() {
    let world = repository();
    let running = held(&world);
    let second = || world.workflow("return agent('touch three', { label: 'three' })", &["--branch", "work"]);
    second().fails().stderr.has("another run");
    release(&world, running).ok();
    second().ok();
    assert_eq!(landed(&world), ["one", "two", "three"]);
}
