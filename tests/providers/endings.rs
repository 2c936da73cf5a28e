//! How a reply ends, and the shapes in which servers stream it.

use std::collections::HashSet;

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{failure_of, impatient};
use crate::support::*;

/// One world that speaks Chat Completions, and one that speaks Messages.
fn both_dialects() -> [World; 2] {
    let messages = impatient();
    let url = format!("{}/anthropic", messages.model.url());
    [impatient(), messages.env("DEEPSEEK_BASE_URL", &url)]
}

fn chunk(delta: Value) -> Value {
    json!({ "choices": [{ "index": 0, "delta": delta }] })
}

fn finish(reason: &str) -> Value {
    json!({ "choices": [{ "index": 0, "delta": {}, "finish_reason": reason }] })
}

fn stream(events: &[Value]) -> Reply {
    Reply::raw(events.iter().map(|event| format!("data: {event}")).chain(["data: [DONE]".to_owned()]))
}

/// The answers of one child for each of `replies`. A child that asks again is told "second".
fn answers_to(world: &World, replies: Vec<Reply>) -> Vec<String> {
    let (count, asked) = (replies.len(), Mutex::new(HashSet::new()));
    world.model.answers(move |request| {
        let index: usize = request.prompt().parse().unwrap();
        if asked.lock().insert(index) { replies[index].clone() } else { text("second") }
    });
    let script = format!("return pipeline([...Array({count}).keys()], n => agent(String(n)))");
    serde_json::from_value(world.workflow(&script, &[]).ok().json()).unwrap()
}

#[test]
fn a_good_ending_is_an_answer_and_an_abandoned_reply_is_asked_for_again() {
    let good = ["stop", "STOP", "end_turn", "stop_sequence", "eos", "eos_token", "COMPLETE"];
    let bad = [
        "aborted",
        "abort",
        "repetition",
        "network_error",
        "error",
        "pause_turn",
        "OTHER",
        "function_call_filter: MALFORMED_FUNCTION_CALL",
        // These promise a call, and bring none.
        "tool_calls",
        "tool_use",
    ];
    for world in both_dialects() {
        let replies = good.iter().chain(&bad).map(|reason| text("first").finish(reason)).collect();
        assert_eq!(
            answers_to(&world, replies),
            [vec!["first"; good.len()], vec!["second"; bad.len()]].concat()
        );
    }
}

#[test]
fn other_endings_fail_by_name() {
    for (reason, code) in [
        ("refusal", "CONTENT_FILTER"),
        ("content_filter: RECITATION", "CONTENT_FILTER"),
        ("model_context_window_exceeded", "CONTEXT_WINDOW_EXCEEDED"),
        ("something_new", "INVALID_RESPONSE"),
    ] {
        for world in both_dialects() {
            world.model.answers(move |_| text("half").finish(reason));
            let run = world.headless();
            run.exits(1).stderr.has(reason);
            assert_eq!((&*run.stdout, &failure_of(&world)["code"]), ("", &json!(code)));
        }
    }
}

#[test]
fn a_failure_is_not_hidden_by_what_a_gateway_adds() {
    let half = || chunk(json!({ "content": "half" }));
    let upstream =
        json!({ "choices": [{ "finish_reason": "stop", "native_finish_reason": "MALFORMED_RESPONSE" }] });
    let replies = vec![
        stream(&[half()]),
        stream(&[half(), finish("abort"), finish("stop")]),
        stream(&[half(), finish("stop"), finish("error")]),
        stream(&[half(), upstream]),
        stream(&[half(), json!({ "choices": [{ "error": { "code": 502 } }] }), finish("stop")]),
        stream(&[half(), json!([{ "error": { "code": 503 } }]), finish("stop")]),
        stream(&[half(), json!({ "object": "error", "message": "engine died" }), finish("stop")]),
        Reply::raw([
            format!("data: {}", half()),
            "event: error\ndata: lost".into(),
            format!("data: {}", finish("stop")),
        ]),
    ];
    assert_eq!(answers_to(&impatient(), replies), ["second"; 8]);
}

#[test]
fn a_server_that_gives_no_reason_needs_a_setting() {
    let world = |compat: Value| {
        let world = World::new();
        world.model.answers(|_| stream(&[chunk(json!({ "content": "all" }))]));
        let local = json!({
            "api": "openai-completions", "baseURL": world.model.url(), "compat": compat, "retryPolicy": { "maxRetries": 0 },
        });
        world.file(
            "../dsh/settings.yaml",
            json!({ "llm-pi-ai": { "providers": { "local": local } } }).to_string(),
        );
        world.run(&["headless", "--model", "local/m", "Go."])
    };
    world(json!({})).exits(1).stderr.has("supportsFinishReason");
    assert_eq!(world(json!({ "supportsFinishReason": false })).ok().stdout, "all\n");
}

#[test]
fn raw_tool_markup_is_no_answer_but_talk_of_it_is() {
    let markup =
        "<｜DSML｜tool_calls>\n<｜DSML｜invoke name=\"bash\">\n</｜DSML｜invoke>\n</｜DSML｜tool_calls>";
    let leaks = [
        markup.to_owned(),
        format!("Let me look.{markup}"),
        format!("Let me look. {}", markup.replace('\n', "")),
        format!("```sh\nls\n```\n{}\nDone.", markup.replace('｜', "｜｜")),
        "< | DSML | invoke name=\"bash\">ls".to_owned(),
        "Now.<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>ls<｜tool▁call▁end｜>".to_owned(),
    ];
    let talk = [
        format!("It looks like this:\n```xml\n{markup}\n```"),
        format!("It said:\n> {}", markup.replace('\n', "\n> ")),
        "A call starts with `<｜DSML｜invoke name=\"x\">`".to_owned(),
        "<｜DSML｜tool_calls> opens the block, and DSML is its name.".to_owned(),
        "It ends with </｜DSML｜tool_calls>".to_owned(),
    ];
    for world in both_dialects() {
        let replies = talk.iter().chain(&leaks).map(text).chain([text("").reasoning(markup)]).collect();
        let answers = answers_to(&world, replies);
        assert_eq!(answers[..talk.len()], talk);
        assert_eq!(answers[talk.len()..], ["second"; 7]);
    }
}

#[test]
fn content_and_calls_come_in_several_shapes() {
    let world = World::new();
    world.file("a.txt", "apple\n");
    let function = json!({ "name": "read", "arguments": { "file_path": "a.txt" } });
    let thinking = json!({ "type": "thinking", "thinking": [{ "type": "text", "text": "one " }] });
    let first = stream(&[
        chunk(json!({ "content": [thinking, { "type": "text", "text": "Reading." }] })),
        chunk(json!({ "reasoning": "two ", "reasoning_content": "two " })),
        chunk(json!({ "reasoning_text": "three" })),
        chunk(json!({ "tool_calls": [{ "id": "a", "function": function }] })),
        finish("TOOL_CALLS"),
    ]);
    let second = stream(&[chunk(json!({ "function_call": function })), finish("function_call")]);
    world.turn([first, second, done()]).ok();
    let request = world.model.requests().remove(2);
    let sent = request.messages("assistant")[0];
    assert_eq!([&sent["content"], &sent["reasoning_content"]], ["Reading.", "one two three"]);
    assert_eq!(request.results().iter().filter(|result| result.contains("apple")).count(), 2);
}

#[test]
fn a_streamed_refusal_is_quoted() {
    let refusal = stream(&[
        chunk(json!({ "refusal": "I cannot " })),
        chunk(json!({ "refusal": "help" })),
        finish("stop"),
    ]);
    World::new().turn([refusal]).exits(1).stderr.has("I cannot help");
}

#[test]
fn usage_is_found_under_each_name() {
    let counts = |key: &str, value: Value| json!({ "prompt_tokens": 10, "completion_tokens": 5, key: value });
    let details = json!({ "cached_tokens": 4, "cache_write_tokens": 3 });
    for (event, expected) in [
        (json!({ "choices": [{ "usage": counts("cached_tokens", json!(4)) }] }), [6, 4, 0, 5]),
        (json!({ "x_groq": { "usage": counts("prompt_tokens_details", details) } }), [3, 4, 3, 5]),
        (json!({ "usage": counts("total_tokens", json!(22)) }), [10, 0, 0, 12]),
    ] {
        let world = World::new();
        let zero = json!({ "usage": { "prompt_tokens": 0 } });
        world.turn([stream(&[chunk(json!({ "content": "a" })), finish("stop"), event, zero])]).ok();
        let log = world.session_log();
        let usage = &log.iter().find(|line| line["type"] == "assistant/message").unwrap()["data"]["usage"];
        let keys = ["inputTokens", "cacheReadTokens", "cacheWriteTokens", "outputTokens"];
        assert_eq!(keys.map(|key| usage[key].as_u64().unwrap_or(0)), expected);
    }
}

#[test]
fn events_are_read_as_the_html_standard_says() {
    let (a, b, stop) = (chunk(json!({ "content": "a" })), chunk(json!({ "content": "b" })), finish("stop"));
    let split = b.to_string().replacen(':', ":\ndata:", 1);
    let body = format!(
        "\u{feff}data:{a}\n\nx-trace: 1\nbare\nid: 1\nid: 2\nretry: soon\nevent: a\nevent: message\ndata: {split}\n\n\
         event: ping\ndata: 12:00\n\ndata: {stop}\n\n"
    );
    let replies = ["\n", "\r", "\r\n"].map(|end| Reply::raw([body.replace('\n', end)]));
    assert_eq!(answers_to(&impatient(), replies.into()), ["ab"; 3]);
}
