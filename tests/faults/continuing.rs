//! Children that had not finished go on from their logs.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use super::*;

fn repository() -> World {
    let world = World::new();
    world.git("init -b main");
    world.git("commit --allow-empty -m base");
    world
}

/// Each child appends three lines to its own file, and its answer hangs while the flag is set.
fn three_steps(world: &World, script: &str) -> Arc<AtomicBool> {
    let hangs = Arc::new(AtomicBool::new(true));
    world.file("flow.js", script);
    let hanging = hangs.clone();
    world.model.answers(move |request| match request.step() {
        step @ 0..3 => bash(&format!("echo {step} >> {}.txt", request.prompt())).usage(100, 0, 1),
        _ if hanging.load(SeqCst) => done().silent(),
        _ => answer(request).usage(100, 0, 1),
    });
    hangs
}

/// Stops a run of two such children at their last step, and resumes it.
fn stop_and_resume(world: World, script: &str, flags: &[&str], signal: Signal) -> (World, Value) {
    let hangs = three_steps(&world, script);
    let running = world.spawn(&[&RUN[..], flags].concat());
    wait_until("both wait for their last reply", || world.model.count() == 8);
    running.signal(signal);
    drop(running.wait());
    hangs.store(false, SeqCst);
    assert_eq!(world.run(&RESUME).ok().json(), answers(2));
    assert_eq!(world.model.count(), 10);
    let report = world.run(&["workflow", "show", "r", "--json"]).json();
    assert_eq!(
        json!([report["totals"]["tokens"]["total"], report["agents"][0]["tokens"]["total"]]),
        json!([808, 404])
    );
    (world, report)
}

#[test]
fn in_place_no_reply_is_paid_for_twice_and_no_command_runs_twice() {
    for signal in [Signal::INT, Signal::KILL] {
        let (world, _) = stop_and_resume(World::new(), &fan_out(2), &[], signal);
        assert_eq!([world.text("0.txt"), world.text("1.txt")], ["0\n1\n2\n"; 2]);
    }
}

#[test]
fn on_a_branch_each_goes_on_in_its_worktree() {
    let (world, _) = stop_and_resume(repository(), &fan_out(2), &["--branch", "work"], Signal::KILL);
    assert_eq!(["0", "1"].map(|name| world.git(&format!("show work:{name}.txt"))), ["0\n1\n2"; 2]);
}

#[test]
fn an_isolated_child_goes_on_in_its_worktree() {
    let script = fan_out(2).replace("String(n)", "String(n), { isolation: 'worktree' }");
    let (world, report) = stop_and_resume(repository(), &script, &[], Signal::KILL);
    assert_eq!(
        world.git(&format!("show {}:1.txt", report["agents"][1]["branch"].as_str().unwrap())),
        "0\n1\n2"
    );
}

#[test]
fn an_answer_that_reached_only_the_log_is_not_asked_for_again_and_gets_no_second_branch() {
    let world = repository();
    // The second child stops the run, which then keeps its worktrees.
    world.file(
        "flow.js",
        "return [await agent('0', { isolation: 'worktree', schema: { type: 'number' } }), await agent('1')]",
    );
    world.model.attempts([
        write("a", "x"),
        call("structured_output", json!({ "value": 7 })),
        status(402, "pay"),
        done(),
    ]);
    world.run(&RUN).exits(1);
    let journal = world.text("../dsh/qdsh/runs/r/journal.jsonl");
    let before_answer =
        journal.split_inclusive('\n').take_while(|line| !line.contains(r#""type":"finished""#));
    world.file("../dsh/qdsh/runs/r/journal.jsonl", before_answer.collect::<String>());
    assert_eq!(world.run(&RESUME).ok().json(), json!([7, "done"]));
    assert_eq!((world.model.count(), world.git("branch --list qdsh-*").lines().count()), (4, 1));
}

#[test]
fn a_child_starts_again_if_a_retried_child_has_changed_what_it_read() {
    let world = World::new();
    world.file("flow.js", "await agent('fix'); return agent('judge')");
    let first = [status(400, "no"), read("a"), status(402, "pay")];
    world.model.attempts([&first[..], &[write("a", "fixed"), done(), read("a"), echo()]].concat());
    world.run(&RUN).exits(1);
    world.run(&RESUME).ok().stdout.has("fixed");
    assert_eq!(world.model.requests()[5].step(), 0);
}

#[test]
fn long_answers_and_prompts_are_replayed_and_shown_whole() {
    let (world, long) = (World::new(), "<é>".repeat(5000));
    world.file("flow.js", "return agent(await agent('first'))");
    world.model.steps([text(&long)]);
    world.run(&RUN).ok();
    assert_eq!((world.run(&RESUME).ok().json(), world.model.count()), (json!(long), 2));
    let second = &world.run(&["workflow", "show", "r", "--json"]).json()["agents"][1];
    assert_eq!(json!([second["prompt"], second["answer"]]), json!([long, long]));
    world.run(&["workflow", "show", "r", "--html"]).ok().stdout.has(&long.replace('<', r"\u003c"));
}

#[test]
fn a_wait_is_shown_with_its_cause_and_length_and_is_in_the_report() {
    let world = World::new();
    world.file("flow.js", fan_out(1));
    world.model.attempts([status(429, "slow down").retry_after(1), done()]);
    world.run(&RUN).ok().stderr.has("waiting 1.").has("slow down");
    let waits = &world.run(&["workflow", "show", "r", "--json"]).json()["waits"];
    assert!(
        waits[0]["cause"].as_str().unwrap().contains("slow down")
            && waits[0]["longestMs"].as_u64() >= Some(1000)
    );
}

#[test]
fn a_worktree_has_the_ignored_instructions_and_skills_and_commits_neither() {
    let world = World::new();
    world.git("init -b main");
    world.file(".gitignore", "AGENTS.local.md\n.dsh/\n");
    world.git("add .");
    world.git("commit -m base");
    world.file("AGENTS.local.md", "Mind the gap.");
    world.file(".dsh/skills/tidy-up/SKILL.md", "---\ndescription: Tidies.\n---\nTidy.");
    world.model.steps([bash("rm .gitignore"), done()]);
    world.workflow("return agent('go')", &["--branch", "work"]).ok();
    world.model.requests()[0].user_text().has("Mind the gap.").has("tidy-up");
    assert_eq!(world.git("diff --name-only main work"), ".gitignore");
}
