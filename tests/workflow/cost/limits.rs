//! `--max-cost`, `--max-tokens` and `--max-failures`.

use std::fs;

use super::*;

/// Runs the command that `stopped` printed, once `show` has given the same.
#[track_caller]
fn go_on(world: &World, stopped: &Run) -> Run {
    let command = stopped.exits(1).stderr.split_once("to go on: ").unwrap().1.trim();
    let report = report(world);
    assert_eq!([&report["status"], &report["resume"]], ["stopped", command]);
    world.run(&["workflow", "show", "r"]).ok().stdout.has(command);
    world.run(&command.split(' ').skip(1).collect::<Vec<_>>())
}

#[test]
fn a_limit_holds_at_any_width_and_the_printed_command_finishes_the_run() {
    for (flag, limit, total) in [("--max-cost", 40.0, "/cost"), ("--max-tokens", 100_000.0, "/tokens/total")]
    {
        for width in ["1", "64"] {
            let world = priced(World::new());
            // The first replies are short, and so say nothing about the answers.
            world.model.steps([read("absent").usage(2000, 0, 10), done().usage(2000, 0, 2000)]);
            let stopped = run(&world, &fan_out(64), &["--concurrency", width, flag, &limit.to_string()]);
            stopped.stderr.has(&format!("raise {flag}")).lacks("failed");
            let totals = report(&world)["totals"].take();
            let share = totals.pointer(total).unwrap().as_f64().unwrap() / limit;
            assert!((0.9..1.1).contains(&share), "{share} of {flag} at width {width}");
            assert!(totals["failed"] == 0 && totals["completed"].as_u64() > Some(10), "{totals}");
            go_on(&world, &stopped).ok().stderr.has("in all attempts");
            assert_eq!(world.model.count(), 128);
        }
    }
}

#[test]
fn a_generous_limit_leaves_the_first_wave_its_width() {
    let (world, arrived) = (priced(World::new()), Counter::default());
    world.model.answers(move |_| {
        arrived.barrier(16);
        done()
    });
    run(&world, &fan_out(16), &["--max-cost", "1000", "--max-tokens", "1000000"]).ok();
    assert_eq!(world.model.peak(), 16);
}

#[test]
fn a_first_request_that_is_over_the_limit_is_not_sent() {
    let world = priced(World::new());
    let stopped = run(&world, &fan_out(1), &["--max-cost", "$0.001", "--max-tokens", "10"]);
    stopped.stderr.has("past its $0.001 and 10 tokens");
    assert_eq!(world.model.count(), 0);
    go_on(&world, &stopped).ok();
}

#[test]
fn requests_that_a_kill_cut_off_count_against_the_limit() {
    let world = priced(World::new());
    world.model.steps([done().silent()]);
    world.file("flow.js", "return agent('word '.repeat(40_000))");
    let running = world.spawn(&[&["workflow", "run", "flow.js", "--max-cost", "8"][..], &ON_DEAR].concat());
    wait_until("the request, of about $5, is sent", || world.model.count() == 1);
    running.signal(Signal::KILL);
    let _ = running.wait();
    assert_dollars(&world.run(&["workflow", "runs", "--json"]).ok().json()[0]["cost"], 0.0);
    world.model.steps([done()]);
    let stopped = world.run(&["workflow", "resume", "r"]);
    stopped.stderr.has("counting those that were cut off");
    assert_eq!(world.model.count(), 1);
    go_on(&world, &stopped).ok();
}

#[test]
fn requests_that_failed_do_not_count() {
    let world = priced(World::new());
    world.model.attempts([status(400, "no"), status(400, "no"), status(400, "no"), done()]);
    let script = "const ask = () => agent('word '.repeat(40_000)); return await ask() ?? ask()";
    run(&world, script, &["--max-cost", "8"]).exits(3);
    assert_eq!(world.run(&["workflow", "resume", "r"]).exits(3).json(), "done");
}

#[test]
fn a_model_with_no_price_is_refused_however_it_is_reached() {
    let cases = [
        (priced(World::new()), "gate/unpriced", "{}"),
        (priced(World::new()), "gate/dear", "{ model: 'unpriced' }"),
        (routed_to("unpriced"), "gate/dear", "{}"),
    ];
    for (world, model, options) in cases {
        let run =
            world.workflow(&format!("return agent('a', {options})"), &["--model", model, "--max-cost", "5"]);
        run.exits(1).stderr.has("gate/unpriced has no price");
        assert_eq!((world.model.count(), run.stdout.len()), (0, 0));
    }
}

#[test]
fn a_run_whose_past_cost_is_unknown_takes_no_max_cost() {
    let world = priced(World::new());
    run(&world, "await agent('a', { model: 'unpriced' }); throw Error('oops')", &[]).exits(1);
    world.run(&["workflow", "resume", "r", "--max-cost", "5"]).exits(1).stderr.has("no price on record");
    world.run(&["workflow", "resume", "r"]).exits(1).stderr.has("oops");
}

#[test]
fn waiting_for_the_budget_does_not_use_up_a_timeout() {
    let world = priced(World::new());
    let (asked, journal) = (world.path("asked"), world.path("../dsh/qdsh/runs/r/journal.jsonl"));
    world.model.answers(move |request| {
        if request.prompt() == "quick" {
            return done();
        }
        fs::write(&asked, "").unwrap();
        wait_until("the second child starts", || {
            fs::read_to_string(&journal).is_ok_and(|text| text.contains(r#""prompt":"quick""#))
        });
        done().delay_ms(8500)
    });
    // The first child's reservation leaves no room, so the second waits for longer than it may work.
    let script = "const asked = agent({ run: 'until test -e asked; do sleep 0.02; done' })
        return Promise.all([agent('slow'), asked.then(() => agent('quick', { timeoutMs: 8000 }))])";
    assert_eq!(run(&world, script, &["--max-cost", "5"]).ok().json(), json!(["done", "done"]));
    assert_eq!(world.model.peak(), 1);
}

#[test]
fn max_failures_stops_a_run_and_the_printed_command_gets_further() {
    let world = priced(World::new());
    world.model.answers(|request| if request.prompt() < "item 3" { status(400, "no") } else { done() });
    let stopped = run(&world, &fan_out(10), &["--max-failures", "3", "--concurrency", "1"]);
    assert_eq!(world.model.count(), 3);
    assert_eq!(go_on(&world, &stopped).exits(3).json()[9], "done");
}

#[test]
fn items_that_fail_in_a_stage_count_as_failures() {
    let world = priced(World::new());
    let script = "return pipeline(Array.from({ length: 20 }, (_, n) => n), n => agent('item ' + n), answer => answer.no.such)";
    run(&world, script, &["--max-failures", "2", "--concurrency", "1"])
        .exits(1)
        .stderr
        .has("--max-failures 2");
    assert!(world.model.count() <= 3, "{} requests", world.model.count());
}

#[test]
fn a_child_cannot_answer_without_a_subagent_that_was_refused() {
    let world = priced(World::new());
    let delegate =
        call("subagent", json!({ "description": "Help", "prompt": "help", "run_in_background": false }));
    world.model.steps([delegate, done()]);
    let router = "ctx.on('agent/request', async ({ agent }, next) =>
        ({ ...await next(), ...(agent.session.header.delegationDepth > 1 && { model: 'unpriced' }) }))";
    let world = with_plugin(world, router);
    run(&world, &fan_out(1), &["--max-cost", "100"]).exits(1).stderr.has("gate/unpriced has no price");
    assert_eq!(world.model.count(), 1);
}

#[test]
fn the_page_resumes_under_new_limits() {
    let world = priced(World::new());
    run(&world, &fan_out(2), &["--max-cost", "0.001"]).exits(1);
    let page = Page::start(&world);
    page.try_call("POST /api/runs/r/resume", json!({ "maxCost": -1 })).unwrap_err().has("above 0");
    page.call("POST /api/runs/r/resume", json!({ "maxCost": 7.5, "maxFailures": 1 }));
    page.until("/api/runs/r", |line| line["report"]["status"] == "completed");
}

#[test]
fn a_senseless_limit_is_refused() {
    for amount in ["0", "-1", "NaN", "inf", "1,5", "", "five", "$", "$$5"] {
        World::new().workflow("return 1", &["--max-cost", amount]).exits(2).stderr.has("such as 5 or 0.25");
    }
}
