//! Keeping the context small: saving long results to files (spilling), pruning and compaction.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::support::*;

const TOO_LONG: &str = "This model's maximum context length is 9 tokens";

fn spill_path(result: &str) -> &str {
    result.split_once("stored at: ").expect("a path").1.split_once(" (use").unwrap().0
}

fn asks_for_summary(request: &Request) -> bool {
    request.user_text().contains("Write a summary")
}

fn size(request: &Request) -> usize {
    request.body["messages"].to_string().len()
}

fn events(world: &World, kind: &str) -> Vec<Value> {
    let events = world.session_log().into_iter().filter(|event| event["type"] == kind);
    events.map(|event| event["data"].clone()).collect()
}

fn last_request(world: &World) -> Request {
    world.model.requests().pop().unwrap()
}

fn continue_session(world: &World, task: &str) -> Run {
    world.run(&["headless", "--session-id", world.session_log()[0]["id"].as_str().unwrap(), task])
}

fn with_window(window: u32, output: u32) -> World {
    World::new().patch(&format!(
        "- id: llm-deepseek\n  config: {{ defaultContextWindow: {window}, maxTokens: {output} }}"
    ))
}

fn add_instructions_and_skill(world: &World) {
    world.file("AGENTS.md", "HOUSE-RULE");
    world
        .file(".agents/skills/deploy/SKILL.md", "---\nname: deploy\ndescription: SKILL-BLURB\n---\nShip it.");
}

/// The model takes `steps`, refuses messages of over `limit` bytes, and gives `summary` when asked for one.
fn script_model(world: &World, steps: Vec<Reply>, limit: usize, summary: Reply) {
    let taken = AtomicUsize::new(0);
    world.model.answers(move |request| match () {
        () if size(request) > limit => status(400, TOO_LONG),
        () if asks_for_summary(request) => summary.clone(),
        () => steps.get(taken.fetch_add(1, Ordering::Relaxed)).cloned().unwrap_or_else(done),
    });
}

/// Each gives about 1,000 tokens.
fn reads(world: &World, count: usize) -> Vec<Reply> {
    world.file("page.txt", format!("{}\n", "word ".repeat(200)).repeat(4));
    vec![read("page.txt"); count]
}

#[test]
fn a_commands_whole_output_can_be_read_back() {
    let world = World::new();
    let [result, again] = world.calls([bash("seq 400000; exit 3"), bash("seq 400000; exit 3")]);
    assert!(result.len() <= 50_000 && result == again, "{} bytes", result.len());
    result.has("1\n2\n").has("400000").has("[exit code: 3]");
    let path = spill_path(&result);
    let [same, page] = world.calls([bash(&format!("seq 400000 | cmp - {path} && echo same")), read(path)]);
    assert_eq!(same, "same");
    page.has("1000: 1000").lacks("stored at");
}

#[test]
fn any_result_spills_and_searches_save_what_they_do_not_list() {
    let world = World::new().patch("- id: spill-policy\n  config: { maxInlineBytes: 1000 }");
    world.file("wide.txt", format!("{}\n", "界".repeat(100)).repeat(20));
    let [wide] = world.calls([call("grep", json!({ "pattern": "界" }))]);
    assert!(wide.len() <= 1000, "{} bytes", wide.len());
    assert_eq!(world.text(spill_path(&wide)).matches('界').count(), 2000);

    let world = World::new();
    (0..300).for_each(|n| drop(world.file(&format!("f{n}.txt"), "needle")));
    let results = world
        .calls([call("grep", json!({ "pattern": "needle" })), call("glob", json!({ "pattern": "*.txt" }))]);
    for result in results {
        assert_eq!(world.text(spill_path(&result)).matches(".txt").count(), 300);
    }
}

#[test]
fn a_long_turn_is_compacted_keeps_its_context_and_reopens_the_same() {
    let world = with_window(20_000, 1000);
    add_instructions_and_skill(&world);
    script_model(&world, reads(&world, 35), usize::MAX, text("THE-GIST"));
    assert_eq!(world.headless().ok().stdout, "done\n");
    assert!(events(&world, "compaction/summary").len() >= 2);
    let (first, before) = (world.model.requests().remove(0), last_request(&world));
    assert!(before.user_text().starts_with(&first.user_text()));
    assert_eq!(before.user_text().has("HOUSE-RULE").has("SKILL-BLURB").matches("THE-GIST").count(), 1);

    continue_session(&world, "More.").ok();
    let sent = |request: &Request| request.body["messages"].as_array().unwrap().clone();
    let reopened = world.model.requests().remove(before.index + 1);
    assert!(sent(&reopened).starts_with(&sent(&before)));
    assert_eq!(last_request(&world).user_text().matches("HOUSE-RULE").count(), 1);
}

#[test]
fn compaction_reserves_tokens_for_the_output() {
    for (output, summaries) in [(1000, 0), (40_000, 1)] {
        let world = with_window(100_000, output);
        let mut steps = reads(&world, 12);
        steps.push(read("page.txt").usage(65_000, 0, 10));
        script_model(&world, steps, usize::MAX, text("THE-GIST"));
        world.headless().ok();
        assert_eq!(events(&world, "compaction/summary").len(), summaries);
    }
}

#[test]
fn pruning_comes_first_and_spares_what_the_model_has_not_read() {
    let world = with_window(20_000, 1000);
    let [old, new] = world.calls([bash("seq 7000"), bash("seq 7000")]);
    old.has("1\n2\n").has("[... tool result middle pruned ...]").has("7000");
    new.lacks("pruned");
    assert_eq!((events(&world, "compaction/prune").len(), events(&world, "compaction/start").len()), (1, 0));
}

#[test]
fn an_overflow_is_summarised_in_pieces_and_retried_with_its_context() {
    let world = World::new();
    add_instructions_and_skill(&world);
    let mut steps = reads(&world, 6);
    steps.push(reads(&world, 12).into_iter().reduce(Reply::and).unwrap());
    script_model(&world, steps, 40_000, text("THE-GIST"));
    assert_eq!(world.headless().ok().stdout, "done\n");
    let requests = world.model.requests();
    assert!(requests.iter().any(|request| asks_for_summary(request) && size(request) > 40_000));
    last_request(&world).user_text().has("HOUSE-RULE").has("SKILL-BLURB").has("Do the task.").has("THE-GIST");
}

#[test]
fn an_overflow_that_compaction_cannot_fix_is_reported() {
    let world = World::new();
    script_model(&world, Vec::new(), 0, done());
    world.headless().exits(1).stderr.has(TOO_LONG);
    assert_eq!(world.model.requests().len(), 1);
}

#[test]
fn a_failed_summary_loses_nothing() {
    for summary in [status(400, "no summaries today"), text("half").finish("length"), bash("touch late")] {
        let world = with_window(20_000, 1000);
        script_model(&world, reads(&world, 17), usize::MAX, summary);
        world.headless().ok().stderr.has("cannot compact");
        assert_eq!(world.results().len(), 17);
        assert!(events(&world, "compaction/end")[0]["error"].is_string() && !world.exists("late"));
    }
}

#[test]
fn a_child_is_compacted() {
    let world = with_window(20_000, 1000);
    script_model(&world, reads(&world, 20), usize::MAX, text("THE-GIST"));
    assert_eq!(world.workflow("return agent('CHILD-TASK')", &[]).ok().json(), "done");
    last_request(&world).user_text().has("CHILD-TASK").has("THE-GIST");
}

#[test]
fn the_command_compacts_on_the_chosen_model_and_the_session_reopens_to_the_summary() {
    let world = World::new().patch(
        "- id: compaction-basic
  config: { auto: false, summarizationProvider: deepseek-official, summarizationModel: cheap, maxTokens: 99 }",
    );
    add_instructions_and_skill(&world);
    script_model(&world, reads(&world, 2), usize::MAX, text("THE-GIST"));
    world.headless().ok();
    continue_session(&world, "/compact the ports").ok().stdout.has("Compacted 6 messages");
    let asked = last_request(&world);
    assert_eq!((&asked.body["model"], &asked.body["max_tokens"]), (&json!("cheap"), &json!(99)));
    asked.user_text().has("the ports");
    continue_session(&world, "/compact").ok().stdout.has("Nothing to compact");
    continue_session(&world, "More.").ok();
    assert_eq!(last_request(&world).step(), 0);
    assert_eq!(last_request(&world).user_text().has("THE-GIST").matches("HOUSE-RULE").count(), 1);
}

#[test]
fn an_invalid_config_fails_at_startup() {
    for (id, config, cause) in [
        ("compaction-basic", "retainRatio: 0.1, retainTokens: 5", "not both"),
        ("compaction-basic", "thresholdRatio: 0.1", "less than thresholdRatio"),
        ("compaction-basic", "summarizationModel: m", "together"),
        ("compaction-basic", "modelPolicies: [{ model: m }]", "modelPolicies[0]"),
        ("tool-result-pruner", "thresholdChars: 100", "thresholdChars"),
    ] {
        World::new()
            .patch(&format!("- id: {id}\n  config: {{ {config} }}"))
            .headless()
            .exits(2)
            .stderr
            .has(cause);
    }
}
