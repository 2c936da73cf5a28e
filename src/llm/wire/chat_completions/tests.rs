use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::{Assembly, encode};
use crate::base::{Code, Failure};
use crate::llm::body::RequestOptions;
use crate::llm::events::Assembler;
use crate::llm::*;

fn assemble(events: impl IntoIterator<Item = Value>) -> Result<Reply, Failure> {
    let mut assembly = Assembly::default();
    for event in events {
        assembly.push(&event.as_str().map_or_else(|| event.to_string(), str::to_owned), &|_| {})?;
    }
    assembly.finish()
}

fn delta(delta: Value) -> Value {
    json!({ "choices": [{ "delta": delta, "finish_reason": null }], "usage": null })
}

fn finish(reason: &str) -> Value {
    json!({ "choices": [{ "finish_reason": reason }] })
}

/// An event from `[index, id, name, arguments]`.
fn piece(row: &Value) -> Value {
    delta(
        json!({ "tool_calls": [{ "index": row[0], "id": row[1], "function": { "name": row[2], "arguments": row[3] } }] }),
    )
}

/// Checks that the rows, ended by `stop`, give the expected `name arguments`, and returns the ids.
#[track_caller]
fn expect_calls(rows: Value, expected: &[&str]) -> Vec<String> {
    let reply = assemble(rows.as_array().unwrap().iter().map(piece).chain([finish("stop")])).unwrap();
    let message = Message::new(Role::Assistant, reply.content, Source::new("model"));
    let calls: Vec<_> =
        message.tool_calls().map(|call| format!("{} {}", call.name, call.arguments)).collect();
    assert_eq!(calls, expected);
    message.tool_calls().map(|call| call.id.clone()).collect()
}

fn body(
    messages: Vec<Arc<Message>>,
    tools: Vec<Arc<ToolSchema>>,
    system: &str,
    effort: Option<&str>,
) -> Value {
    let route = Route { model: "m".into(), ..Route::default() };
    let request = Request { route, system: system.into(), tools, messages };
    serde_json::from_slice(&encode(
        &request,
        RequestOptions { budgets: Default::default(), quirks: Quirks::DEEPSEEK, effort, max_tokens: Some(9) },
    ))
    .unwrap()
}

#[test]
fn every_assistant_message_carries_reasoning_and_content() {
    let assistant = |block| Arc::new(Message::new(Role::Assistant, vec![block], Source::new("model")));
    let messages = vec![
        Message::user("hi"),
        assistant(Block::ToolCall(ToolCall { id: "a".into(), name: "f".into(), arguments: "{".into() })),
        Message::tool_result("a", vec![], false),
        Arc::new(Message::new(
            Role::Assistant,
            vec![Block::Reasoning { text: "hm".into(), signature: None }, Block::text("so")],
            Source::new("model"),
        )),
    ];
    let expected = json!({
        "model": "m", "stream": true, "stream_options": { "include_usage": true }, "max_tokens": 9,
        "thinking": { "type": "enabled" }, "reasoning_effort": "high",
        "messages": [
            { "role": "system", "content": "be \"brief\"" },
            { "role": "user", "content": "hi" },
            { "role": "assistant", "content": "", "reasoning_content": "", "tool_calls": [
                { "type": "function", "id": "a", "function": { "name": "f", "arguments": "{}" } },
            ] },
            { "role": "tool", "tool_call_id": "a", "content": "(no output)" },
            { "role": "assistant", "content": "so", "reasoning_content": "hm" },
        ],
        "tools": [{ "type": "function", "function": { "name": "f", "description": "d", "parameters": {} } }],
    });
    assert_eq!(
        body(messages, vec![ToolSchema::new("f", "d", json!({}))], "be \"brief\"", Some("high")),
        expected
    );
}

#[test]
fn what_is_not_wanted_is_left_out() {
    let body = body(vec![Message::user("hi")], vec![], "", None);
    assert_eq!(body["thinking"]["type"], "disabled");
    assert_eq!(body["messages"], json!([{ "role": "user", "content": "hi" }]));
    assert_eq!((body.get("tools"), body.get("reasoning_effort")), (None, None));
}

#[test]
fn later_pieces_never_replace_the_id_or_the_name() {
    for (id, name) in [
        (json!(null), json!(null)),
        (json!(""), json!("")),
        (json!("a"), json!("f")),
        (json!("b"), json!(null)),
    ] {
        let rows = json!([[0, "a", "f", "{"], [0, id, name, "}"], [0, id, name, ""]]);
        assert_eq!(expect_calls(rows, &["f {}"]), ["a"]);
    }
}

#[test]
fn pieces_with_neither_index_nor_id_join_the_open_call() {
    expect_calls(json!([[0, "a", "f"], [null, null, null, "{"], [null, null, null, "}"]]), &["f {}"]);
}

#[test]
fn calls_that_share_an_index_are_told_apart() {
    let rows = json!([[0, "a", "f", "{"], [0, "b", "f", "{ "], [0, "a", null, "}"], [0, "b", null, "}"]]);
    assert_eq!(expect_calls(rows, &["f {}", "f { }"]), ["a", "b"]);
}

#[test]
fn missing_and_repeated_ids_are_replaced() {
    for id in [json!(null), json!("a")] {
        for rows in [
            json!([[0, id, "f", "{}"], [1, id, "f", "{ }"]]),
            json!([[0, id, "f", "{}"], [0, id, "f", "{ }"]]),
            json!([[0, id, "f", "{}"], [0, id, "f", ""], [0, null, null, "{ }"]]),
        ] {
            let ids = expect_calls(rows, &["f {}", "f { }"]);
            assert!(ids[0] != ids[1] && ids.iter().all(|id| !id.is_empty()));
        }
    }
}

#[test]
fn usage_may_follow_the_finish() {
    let usage = json!({ "usage": {
        "prompt_tokens": 10, "prompt_cache_hit_tokens": 7, "completion_tokens": 5,
        "completion_tokens_details": { "reasoning_tokens": 2 },
    } });
    let reply = assemble([delta(json!({ "content": "a" })), finish("length"), usage]).unwrap();
    let expected = Usage {
        input_tokens: 3,
        output_tokens: 5,
        cache_read_tokens: 7,
        cache_write_tokens: 0,
        reasoning_tokens: 2,
        estimated: false,
    };
    assert_eq!((reply.usage, reply.truncated), (expected, true));
}

#[test]
fn a_broken_stream_is_a_failure_that_is_retried() {
    let text = || delta(json!({ "content": "a" }));
    for (events, expected) in [
        (vec![text()], Code::StreamClosed),
        (vec![text(), json!("{oops")], Code::MalformedResponse),
        (vec![piece(&json!([0, "a", null, "{}"])), finish("stop")], Code::MalformedResponse),
        (vec![text(), json!({ "error": { "message": "busy" } })], Code::Server),
        (vec![text(), finish("insufficient_system_resource")], Code::Server),
        (vec![finish("stop"), json!("[DONE]")], Code::EmptyResponse),
    ] {
        let failure = assemble(events).unwrap_err();
        assert_eq!(failure.code, expected);
        assert!(RetryPolicy::default().delay(&failure, 0, 0.5).is_some());
    }
}

#[test]
fn an_endless_reply_is_refused() {
    let event = Value::String(delta(json!({ "content": "a".repeat(1 << 20) })).to_string());
    assert!(assemble(std::iter::repeat(event)).unwrap_err().message.contains("16 MiB"));
    let calls = (0..).map(|index| piece(&json!([index, null, "f"])));
    assert!(assemble(calls).unwrap_err().message.contains("1024 tool calls"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_split_gives_the_same_reply(
        text in r#"[a{}"\\\n中😀]{1,20}"#,
        sizes in prop::collection::vec(1..6_usize, 1..9),
        repeats_header: bool,
    ) {
        let split = |text: &str| {
            let mut chars = text.chars();
            let parts = sizes.iter().cycle().map(|&size| chars.by_ref().take(size).collect::<String>());
            parts.take_while(|part| !part.is_empty()).collect::<Vec<_>>()
        };
        let arguments = json!({ "a": { "b": text }, "c": {} }).to_string();
        let mut events: Vec<_> = split(&text).iter().map(|part| delta(json!({ "reasoning_content": part }))).collect();
        events.extend(split(&text).iter().map(|part| delta(json!({ "content": part }))));
        let mut expected = vec![Block::Reasoning { text: text.clone(), signature: None }, Block::text(&text)];
        for id in ["x", "y"] {
            for (n, part) in split(&arguments).iter().enumerate() {
                let header = n == 0 || repeats_header;
                events.push(piece(&json!([0, header.then_some(id), header.then_some("f"), part])));
            }
            expected.push(Block::ToolCall(ToolCall { id: id.into(), name: "f".into(), arguments: arguments.clone() }));
        }
        events.push(finish("tool_calls"));
        prop_assert_eq!(assemble(events).unwrap().content, expected);
    }
}
