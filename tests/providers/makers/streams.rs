//! The streams that the fake model sends, read by the makers' clients.

use serde_json::{Value, json};

use super::python;
use crate::support::*;

/// What the clients make of each reply, which comes with its protocol.
fn read_by_clients(replies: Vec<(&str, Reply)>) -> Value {
    let world = World::new();
    let asks: Vec<_> =
        replies.iter().map(|it| json!({ "protocol": it.0, "url": world.model.url() })).collect();
    world.model.attempts(replies.into_iter().map(|(_, reply)| reply).collect::<Vec<_>>());
    python("streams_through_clients.py", &json!(asks))
}

#[test]
#[ignore = "needs Python and the packages that .ci/run installs"]
fn the_makers_clients_read_what_the_fake_model_means() {
    let (mut replies, mut expected) = (Vec::new(), Vec::new());
    let request = Request::read(&b"POST / HTTP/1.1\ncontent-length: 2\n\n{}"[..]).unwrap();
    for (protocol, rules, [stop, called, limit], finish) in [
        ("chat", Rules::DeepSeek, ["stop", "tool_calls", "length"], "length"),
        ("chat", Rules::Gemini, ["stop", "tool_calls", "length"], "length"),
        ("chat", Rules::OpenRouter, ["stop", "tool_calls", "length"], "length"),
        ("responses", Rules::OpenAi, ["completed", "completed", "incomplete"], "max_output_tokens"),
        ("messages", Rules::Anthropic, ["end_turn", "tool_use", "max_tokens"], "max_tokens"),
    ] {
        let calls = json!([["read", { "file_path": "a" }], ["read", { "file_path": "技能" }]]);
        let calling = text("技能 ok").and(read("a")).and(read("技能")).reasoning("Hm, well.");
        for (reply, calls, ending) in [
            (text("技能 ok"), json!([]), stop),
            (Providers::default().sign(rules, &request, calling), calls, called),
            (text("技能 ok").finish(finish), json!([]), limit),
        ] {
            replies.push((protocol, reply.usage(5, 6, 7)));
            expected.push(json!({ "text": "技能 ok", "calls": calls, "ending": ending, "output": 7 }));
        }
    }
    assert_eq!(read_by_clients(replies), json!(expected));
}

#[test]
#[ignore = "needs Python and the packages that .ci/run installs"]
fn the_makers_clients_refuse_an_event_that_lacks_a_field() {
    let events = [
        ("chat", r#"data: {"choices":[]}"#),
        ("responses", r#"data: {"type":"response.created","response":{}}"#),
        ("messages", "event: message_start\ndata: {\"type\":\"message_start\",\"message\":{}}"),
    ];
    let results =
        read_by_clients(events.map(|(protocol, event)| (protocol, Reply::raw([event.into()]))).into());
    for (result, field) in results.as_array().unwrap().iter().zip(["created", "created_at", "usage"]) {
        result["invalid"].to_string().has(&format!("{field:?}"));
    }
}
