//! Each request is priced by the model that answered it.

use super::*;

#[test]
fn the_cost_counts_the_cache_and_is_in_every_report() {
    let world = priced(World::new());
    world.model.steps([done().usage(1000, 10_000, 100)]);
    run(&world, &fan_out(2), &[]).ok().stderr.has("200 out; $0.60; the cache saved $1.80");
    // The bill of a run does not follow later prices.
    world.file("../dsh/settings.yaml", "");
    let report = report(&world);
    assert_dollars(&report["totals"]["cost"], 0.6);
    assert_dollars(&report["totals"]["saved"]["cache"], 1.8);
    assert_dollars(&report["agents"][1]["cost"], 0.3);
    world.run(&["workflow", "show", "r"]).ok().stdout.has("$0.30").has("$0.60; the cache saved $1.80");
    world.run(&["workflow", "runs"]).ok().stdout.has("$0.60");
    assert_dollars(&world.run(&["workflow", "runs", "--json"]).ok().json()[0]["cost"], 0.6);
}

#[test]
fn small_and_large_sums_are_readable() {
    for (output, shown) in [(1, "; $0.0011\n"), (123, "; $0.123\n"), (1_234_500, "; $1,234.50\n")] {
        let world = priced(World::new());
        world.model.steps([done().usage(1, 0, output)]);
        run(&world, &fan_out(1), &[]).ok().stderr.has(shown);
    }
}

#[test]
fn a_routed_child_is_priced_and_reported_under_its_real_model() {
    let world = routed_to("cheap");
    world.model.steps([done().usage(1000, 0, 100)]);
    run(&world, &fan_out(1), &[]).ok();
    let report = report(&world);
    assert_eq!([&report["agents"][0]["model"], &report["totals"]["models"][0]["model"]], ["cheap"; 2]);
    assert_dollars(&report["totals"]["cost"], 0.02);
    world.run(&["workflow", "show", "r"]).ok().stdout.has("on gate/cheap").lacks("gate/dear");
    let dry = world.workflow(&fan_out(30), &["--model", "gate/dear", "--dry-run"]);
    dry.ok().stderr.has("tokens in ($0.").has(") on cheap\n");
}

#[test]
fn a_model_with_no_price_makes_the_total_unknown() {
    let world = priced(World::new());
    world.model.steps([done().usage(1000, 0, 100)]);
    let script = "return [await agent('a'), await agent('b', { model: 'unpriced' })]";
    run(&world, script, &[]).ok().stderr.lacks("$");
    let report = report(&world);
    assert_dollars(&report["agents"][0]["cost"], 0.2);
    assert!(report["agents"][1]["cost"].is_null() && report["totals"]["cost"].is_null());
    world.run(&["workflow", "show", "r"]).ok().stdout.has("gate/unpriced: 1,100 tokens, no price");
    world.workflow(script, &["--model", "gate/dear", "--dry-run"]).ok().stderr.has("unpriced has no price");
}

#[test]
fn a_child_pays_for_its_descendants_and_its_summaries() {
    let world = priced(World::new());
    world.file("long.txt", "some words\n".repeat(1000));
    world.model.answers(|request| {
        let reply = match request.index {
            0 => call("subagent", json!({ "description": "Help", "prompt": "help" })),
            2 | 3 => read("long.txt"),
            4 => status(400, "This model's maximum context length is 9 tokens"),
            _ => done(),
        };
        reply.usage(1000, 0, 100)
    });
    run(&world, &fan_out(1), &[]).ok();
    let requests = world.model.requests();
    assert_eq!(requests[1].prompt(), "help");
    requests[5].user_text().has("Write a summary");
    assert_dollars(&report(&world)["agents"][0]["cost"], 0.2 * (requests.len() - 1) as f64);
}

#[test]
fn reuse_says_what_it_saved_and_needs_no_budget() {
    let world = priced(World::new());
    world.model.steps([done().usage(1000, 0, 100)]);
    world.workflow(&fan_out(3), &["--model", "gate/dear"]).ok();
    let saved = "$0.00; reuse saved 3 requests and 3,300 tokens ($0.60)";
    run(&world, &fan_out(3), &["--reuse", "--max-cost", "0.01"]).ok().stderr.has(saved);
    world.run(&["workflow", "show", "r"]).ok().stdout.has(saved);
    assert_eq!(report(&world)["agents"][0]["model"], "dear");
}

#[test]
fn the_workflow_tool_tells_the_cost() {
    let world = priced(World::new());
    let meta = json!({ "name": "one", "description": "One child" });
    let start = call("workflow", json!({ "meta": meta, "script": fan_out(1) }));
    world.model.attempts([start, done().usage(1000, 0, 100), done()]);
    world.run(&["headless", "--model", "gate/dear", "Go."]).ok();
    world.results()[0].has("100 out; $0.20");
}
