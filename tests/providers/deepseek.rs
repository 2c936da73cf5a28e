//! The DeepSeek provider: requests, retries, and the streams that real servers send.

use std::time::Duration;

use serde_json::{Value, json};

use super::impatient;
use crate::support::*;

/// On a busy machine a healthy reply may time out too, so retries have no limit. Do not count the requests.
fn with_short_timeouts() -> World {
    World::new().patch(
        "- id: llm-deepseek
  config: { streamIdleTimeoutMs: 500, retryPolicy: { mode: always, backoff: { initialDelayMs: 1 } } }",
    )
}

fn chunk(delta: Value, finish: Option<&str>) -> String {
    format!("data: {}", json!({ "choices": [{ "index": 0, "delta": delta, "finish_reason": finish }] }))
}

/// Streams these tool call deltas, and returns the results. `a.txt` and `b.txt` are there to read.
fn results_of(deltas: &[Value]) -> Vec<String> {
    let world = World::new();
    world.file("a.txt", "apple\n");
    world.file("b.txt", "berry\n");
    let calls = deltas.iter().map(|delta| chunk(json!({ "tool_calls": [delta] }), None));
    let ending = [chunk(json!({}), Some("tool_calls")), "data: [DONE]".to_owned()];
    world.turn([Reply::raw(calls.chain(ending)), done()]).ok();
    assert_eq!(world.model.requests()[1].messages("tool")[0]["tool_call_id"], "first");
    world.results()
}

#[test]
fn the_request_carries_the_key_and_asks_for_thinking_and_usage() {
    let world = World::new();
    world.headless().ok();
    let [request] = &world.model.requests()[..] else { panic!("expected one request") };
    assert_eq!(request.path, "/chat/completions");
    assert_eq!(request.headers["authorization"], format!("Bearer {API_KEY}"));
    assert_eq!(request.body["model"], "deepseek-flash");
    assert_eq!(request.body["thinking"]["type"], "enabled");
    assert_eq!(request.body["stream_options"]["include_usage"], true);
}

#[test]
fn the_model_flag_chooses_the_model() {
    for route in ["deepseek-v4-pro", "deepseek-official/deepseek-v4-pro"] {
        let world = World::new();
        world.run(&["headless", "--model", route, "Go."]).ok();
        assert_eq!(world.model.requests()[0].body["model"], "deepseek-v4-pro");
    }
}

#[test]
fn a_missing_key_is_named_before_any_request() {
    let world = World::new().env("DEEPSEEK_API_KEY", "");
    world.headless().fails().stderr.has("DEEPSEEK_API_KEY");
    assert!(world.model.requests().is_empty());
}

#[test]
fn transient_errors_are_retried_and_their_partial_text_dropped() {
    let world = impatient();
    let starved = text("starved").finish("insufficient_system_resource");
    world.model.attempts([
        status(503, "busy"),
        status(429, "slow down"),
        text("half").cut(),
        starved,
        done(),
    ]);
    assert_eq!(world.headless().ok().stdout, "done\n");
    let requests = world.model.requests();
    assert_eq!(requests[0].body, requests[4].body);
}

#[test]
fn retries_run_out() {
    let world = impatient();
    world.turn([status(500, "still broken")]).exits(1).stderr.has("still broken");
    assert_eq!(world.model.requests().len(), 6);
}

#[test]
fn permanent_errors_are_reported_without_a_retry() {
    for code in [400, 401, 402, 422] {
        let world = impatient();
        world.turn([status(code, "the server's reason")]).exits(1).stderr.has("the server's reason");
        assert_eq!(world.model.requests().len(), 1, "status {code}");
    }
}

#[test]
fn a_retry_does_not_come_before_retry_after() {
    let world = impatient();
    world.model.attempts([status(429, "later").retry_after(1), done()]);
    world.headless().ok();
    let requests = world.model.requests();
    assert!(requests[1].arrived - requests[0].arrived >= Duration::from_secs(1));
}

#[test]
fn a_stream_that_goes_silent_is_retried() {
    let world = with_short_timeouts();
    world.model.answers(|request| match request.index {
        0 => text("lost").reasoning("Let me").silent(),
        _ => done(),
    });
    assert_eq!(world.headless().ok().stdout, "done\n");
    assert_eq!(world.model.requests()[1].step(), 0);
}

#[test]
fn characters_that_are_split_between_chunks_arrive_whole() {
    // The fake model splits every reply that is not ASCII inside one of its characters.
    let (world, words) = (World::new(), "é技能😀".repeat(20));
    assert_eq!(world.turn([write("a", &words), text(&words)]).ok().stdout, format!("{words}\n"));
    assert_eq!(world.text("a"), words);
}

#[test]
fn keep_alive_comments_are_skipped() {
    let answer = chunk(json!({ "content": "here" }), Some("stop"));
    let reply = Reply::raw([": keep-alive".to_owned(), answer, "data: [DONE]".to_owned()]);
    assert_eq!(World::new().turn([reply]).ok().stdout, "here\n");
}

#[test]
fn null_or_empty_ids_in_later_deltas_do_not_replace_the_first() {
    for blank in [json!(null), json!("")] {
        let results = results_of(&[
            json!({ "index": 0, "id": "first", "function": { "name": "read", "arguments": "{\"file_path\":" } }),
            json!({ "index": 0, "id": blank, "function": { "name": blank, "arguments": "\"a.txt\"}" } }),
        ]);
        results[0].has("apple");
    }
}

#[test]
fn deltas_with_neither_index_nor_id_join_the_open_call() {
    let results = results_of(&[
        json!({ "id": "first", "function": { "name": "read" } }),
        json!({ "function": { "arguments": "{\"file_path\":" } }),
        json!({ "function": { "arguments": "\"a.txt\"}" } }),
    ]);
    assert_eq!(results.len(), 1);
    results[0].has("apple");
}

#[test]
fn calls_that_share_an_index_are_told_apart_by_id() {
    let results = results_of(&[("first", "a.txt"), ("second", "b.txt")].map(|(id, file)| {
        let arguments = json!({ "file_path": file }).to_string();
        json!({ "index": 0, "id": id, "function": { "name": "read", "arguments": arguments } })
    }));
    results[0].has("apple");
    results[1].has("berry");
}

#[test]
fn a_call_runs_even_if_the_finish_reason_is_stop() {
    World::new().turn([bash("echo it ran").finish("stop"), echo()]).ok().stdout.has("it ran");
}

#[test]
fn reasoning_goes_back_unchanged_and_empty_where_there_was_none() {
    let world = World::new();
    world.calls([bash("true").reasoning(" Think.\n思考 "), bash("true")]);
    let requests = world.model.requests();
    let sent = requests[2].messages("assistant");
    assert_eq!(sent[0]["reasoning_content"], " Think.\n思考 ");
    assert_eq!((&sent[1]["reasoning_content"], &sent[1]["content"]), (&json!(""), &json!("")));
}

/// Continues the only session, and returns the request that this makes.
fn resume(world: &World) -> Request {
    world.model.answers(|_| done());
    world.run(&["headless", "--session-id", world.session_log()[0]["id"].as_str().unwrap(), "More."]).ok();
    world.model.requests().pop().unwrap()
}

#[test]
fn a_text_answer_keeps_its_reasoning_over_a_restart() {
    let world = World::new();
    world.turn([bash("true").reasoning("first"), done().reasoning("second")]).ok();
    let request = resume(&world);
    let sent: Vec<_> =
        request.messages("assistant").iter().map(|message| &message["reasoning_content"]).collect();
    assert_eq!(sent, ["first", "second"]);
}

#[test]
fn a_session_killed_during_reasoning_can_be_resumed() {
    let world = World::new();
    world.model.steps([text("").reasoning("Let me").silent()]);
    let running = world.spawn(&["headless", "Go."]);
    wait_until("the model is asked", || !world.model.requests().is_empty());
    running.signal(Signal::KILL);
    drop(running);
    resume(&world).user_text().has("Go.").has("More.");
}

#[test]
fn a_reply_of_reasoning_alone_does_not_go_back() {
    let world = World::new();
    world.turn([text("").reasoning("Let me").finish("length")]).exits(1);
    assert_eq!(resume(&world).step(), 0);
}

#[test]
fn a_call_streamed_with_empty_ids_reloads_from_the_log() {
    let world = World::new();
    let calls = [("first", "glob", "{\"pattern\":"), ("", "", "\"*\"}")].map(|(id, name, arguments)| {
        let delta = json!({ "index": 0, "id": id, "function": { "name": name, "arguments": arguments } });
        chunk(json!({ "tool_calls": [delta] }), None)
    });
    let ending = [chunk(json!({}), Some("tool_calls")), "data: [DONE]".to_owned()];
    world.turn([Reply::raw(calls.into_iter().chain(ending)), done()]).ok();
    assert_eq!(resume(&world).messages("tool")[0]["tool_call_id"], "first");
}

#[test]
fn a_command_may_take_longer_than_a_stream_may_be_silent() {
    let world = with_short_timeouts();
    world.turn([bash("echo once >> ran; sleep 0.7"), done()]).ok();
    assert_eq!(world.text("ran"), "once\n");
}

#[test]
fn the_log_holds_a_reply_once_however_many_pieces_it_came_in() {
    let world = World::new();
    let pieces = std::iter::repeat_n(chunk(json!({ "content": "x" }), None), 20_000);
    let ending = [chunk(json!({}), Some("stop")), "data: [DONE]".to_owned()];
    assert_eq!(world.turn([Reply::raw(pieces.chain(ending))]).ok().stdout.len(), 20_001);
    assert!(world.session_log().len() < 20);
}
