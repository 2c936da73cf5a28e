use std::sync::Arc;

use serde_json::{Value, json};

use super::{Assembly, encode};
use crate::base::{Code, Failure};
use crate::llm::body::RequestOptions;
use crate::llm::events::Assembler;
use crate::llm::*;

fn assemble(events: &[Value]) -> Result<Reply, Failure> {
    let mut assembly = Assembly::default();
    events.iter().try_for_each(|event| assembly.push(&event.to_string(), &|_| {}))?;
    assembly.finish()
}

fn stop(reason: &str) -> Value {
    json!({ "type": "message_delta", "delta": { "stop_reason": reason }, "usage": { "output_tokens": 5 } })
}

#[test]
fn turns_alternate_and_results_come_first() {
    let assistant = |block| Arc::new(Message::new(Role::Assistant, vec![block], Source::new("model")));
    let messages = vec![
        Message::user("a"),
        assistant(Block::Reasoning { text: "unsigned".into(), signature: None }),
        Message::user("b"),
        assistant(Block::ToolCall(ToolCall { id: "f_0".into(), name: "f".into(), arguments: "{".into() })),
        Message::user("c"),
        Message::tool_result("f_0", vec![], true),
    ];
    let request = Request { route: Route::default(), system: "".into(), tools: vec![], messages };
    let options = RequestOptions {
        budgets: Default::default(),
        quirks: Quirks::MESSAGES,
        effort: Some("high"),
        max_tokens: Some(4000),
    };
    let body: Value = serde_json::from_slice(&encode(&request, options).unwrap()).unwrap();
    let marked = |text| json!({ "type": "text", "text": text, "cache_control": { "type": "ephemeral" } });
    let expected = json!([
        { "role": "user", "content": [{ "type": "text", "text": "a" }, marked("b")] },
        { "role": "assistant", "content": [{ "type": "tool_use", "id": "f_0", "name": "f", "input": {} }] },
        { "role": "user", "content": [
            { "type": "tool_result", "tool_use_id": "f_0", "content": "(no output)", "is_error": true },
            marked("c"),
        ] },
    ]);
    assert_eq!(body["messages"], expected);
    assert_eq!(body["thinking"]["budget_tokens"], 3000);
}

#[test]
fn usage_comes_from_both_ends_of_the_stream() {
    let usage = json!({ "input_tokens": 1, "cache_read_input_tokens": 2, "cache_creation_input_tokens": 3 });
    let start = json!({ "type": "message_start", "message": { "usage": usage } });
    let Reply { usage, truncated, .. } = assemble(&[start, stop("max_tokens")]).unwrap();
    assert_eq!((usage.prompt(), usage.cache_write_tokens, usage.output_tokens, truncated), (6, 3, 5, true));
}

#[test]
fn blocks_that_repeat_an_index_or_an_id_are_all_kept() {
    let block = json!({ "type": "tool_use", "id": "a", "name": "f" });
    let start = json!({ "type": "content_block_start", "index": 0, "content_block": block });
    let content = assemble(&[start.clone(), start, stop("tool_use")]).unwrap().content;
    assert!(matches!(&content[..], [Block::ToolCall(a), Block::ToolCall(b)] if a.id == "a" && b.id != "a"));
}

#[test]
fn each_way_to_fail_has_its_code() {
    let error = |kind, message| json!({ "type": "error", "error": { "type": kind, "message": message } });
    for (event, expected) in [
        (json!({ "type": "ping" }), Code::StreamClosed),
        (error("overloaded_error", "Overloaded"), Code::Server),
        (error("rate_limit_error", ""), Code::RateLimit),
        (error("invalid_request_error", "prompt is too long"), Code::ContextWindowExceeded),
        (stop("refusal"), Code::ContentFilter),
        (stop("end_turn"), Code::EmptyResponse),
    ] {
        assert_eq!(assemble(&[event]).unwrap_err().code, expected);
    }
}
