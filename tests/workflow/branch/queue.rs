//! Batches, bisection, and the run's check.

use super::*;

/// Holds the check of a first change until eight more wait. Gives the size and result of each later batch.
fn batches_of_eight(world: &World, bad: i32) -> Vec<(usize, bool)> {
    let script = format!(
        "return Promise.all([child('first', 'touch first'), ...[0, 1, 2, 3, 4, 5, 6, 7].map(n =>
           child(`c${{n}}`, `{}; echo ${{n === {bad} ? 'BAD' : n}} > ${{n}}.txt`, {{ tries: 1 }}))])",
        wait_for(world, "edit")
    );
    let check = format!("test ! -e first || {}; {NO_BAD_LINE}", wait_for(world, "pass"));
    let running = start_in(world, "", &script, &["--check", &check, "--concurrency", "3"]);
    wait_until("the first check runs", || world.exists("../dsh/qdsh/runs/r/worktrees/queue-0/tree/first"));
    world.file("../edit", "");
    wait_until("all the changes wait", || report(world)["branch"]["waiting"] == 9);
    let worktrees = fs::read_dir(world.path("../dsh/qdsh/runs/r/worktrees")).unwrap().count();
    assert!(worktrees <= 3 + 2, "{worktrees} worktrees");
    world.file("../pass", "");
    running.wait().stderr.has("landed on work");
    let batch =
        |batch: &Value| (batch["changes"].as_array().unwrap().len(), batch["check"]["passed"] == true);
    report(world)["branch"]["batches"].as_array().unwrap()[2..].iter().map(batch).collect()
}

#[test]
fn changes_that_wait_hold_no_place_and_share_one_check() {
    let world = repository();
    assert_eq!(batches_of_eight(&world, -1), [(8, true)]);
    assert_eq!((landed(&world).len(), world.git("reflog work").lines().count()), (9, 3));
}

#[test]
fn bisection_turns_down_the_bad_change_alone() {
    let world = repository();
    let batches = batches_of_eight(&world, 5);
    assert!(batches[0] == (8, false) && batches.len() <= 8, "{batches:?}");
    assert_eq!((landed(&world).len(), world.model.count()), (8, 18));
    assert_no_tip_had(&world, "BAD");
    assert_eq!(world.git(&format!("show {}:5.txt", kept_commit(&world, "c5"))), "BAD");
}

#[test]
fn a_change_that_fails_only_beside_another_is_mended_at_the_tip() {
    let world = repository();
    let script = "return Promise.all([child('one', 'touch one'), child('two', [late('touch two'), 'ls; mv two three'])])";
    let check = "if test -e one -a -e two; then echo clash$((6 * 7)); exit 3; fi";
    land(&world, script, &["--check", check]).ok().json()[1].as_str().unwrap().has("one\ntwo");
    told(&world).has("clash42");
    assert_eq!(
        (landed(&world), changed_paths(&world)),
        (vec!["one".into(), "two".into()], "one\nthree".into())
    );
    assert_eq!(agent(&world, "two")["tries"], 2);
}

#[test]
fn a_command_that_fails_the_check_is_null() {
    let world = repository();
    let run = land(
        &world,
        "return [await agent({ run: 'echo BAD > b.txt' }, { label: 'b' })]",
        &["--check", NO_BAD_LINE],
    );
    assert_eq!(run.fails().json(), serde_json::json!([null]));
    assert!(landed(&world).is_empty());
    kept_commit(&world, "b");
}

#[test]
fn the_next_call_sees_what_has_landed() {
    let world = repository();
    let script =
        "await child('b', 'echo new > b.txt'); return (await agent({ run: ['cat', 'b.txt'] })).stdout";
    land(&world, script, &[]).ok().stdout.has("new");
    assert_eq!(landed(&world), ["b"]);
}

#[test]
fn a_change_that_merges_to_nothing_succeeds_with_no_commit() {
    let world = repository();
    land(
        &world,
        "return Promise.all([child('one', 'echo x > a.txt'), child('two', late('echo x > a.txt'))])",
        &[],
    )
    .ok();
    assert_eq!(landed(&world), ["one"]);
    assert_eq!(agent(&world, "two")["commit"], Value::Null);
}

#[test]
fn a_base_that_fails_stops_the_run_before_any_request() {
    let world = repository();
    land(&world, "return child('b', 'touch b')", &["--check", "echo red$((6 * 7)); false"])
        .fails()
        .stderr
        .has("red42");
    assert_eq!((world.model.count(), world.git("branch --list work")), (0, String::new()));
}

#[test]
fn a_broken_check_blames_no_child_and_resume_takes_another() {
    let world = repository();
    let check = "test ! -e ran.ignored && touch ran.ignored";
    land(&world, "return child('b', 'touch b')", &["--check", check]).fails().stderr.has("--check");
    assert!(landed(&world).is_empty());
    assert_ne!(agent(&world, "b")["status"], "failed");
    resume(&world, &["--check", "true"]).ok();
    assert_eq!((landed(&world), world.model.count()), (vec!["b".into()], 2));
}

#[test]
fn a_check_that_hangs_is_stopped_and_the_child_is_told() {
    let world = repository();
    // The checks that pass must fit the limit too, even on a busy machine.
    let flags = ["--check", "test ! -e hang || sleep 600", "--check-timeout", "8"];
    land(&world, "return child('b', ['touch hang', 'mv hang b'])", &flags).ok();
    told(&world).has("time");
    assert_eq!(changed_paths(&world), "b");
}

#[test]
fn a_change_outside_writes_goes_back_before_the_childs_check() {
    let world = repository();
    let script = "return Promise.all([
        child('mends', ['touch [id].ts i.ts', 'rm i.ts'], { writes: ['[id].ts'], check: 'test ! -e i.ts' }),
        child('insists', 'rm a.txt', { writes: [], tries: 2 })])";
    land(&world, script, &[]).fails();
    told(&world).has("i.ts").has("a.txt").lacks("test ! -e");
    assert_eq!(changed_paths(&world), "[id].ts");
    kept_commit(&world, "insists");
}
