//! OpenAI's Responses protocol.

use serde_json::{Value, json};

use super::gateways::*;
use crate::support::*;

fn after_task(body: &Value) -> &[Value] {
    let input = body["input"].as_array().unwrap();
    &input[input.iter().position(|item| item["content"][0]["text"] == "Go.").unwrap() + 1..]
}

#[test]
fn reasoning_ids_and_phases_go_back_and_nothing_is_stored() {
    let world = world_with(json!({ "reasoning": "max", "modelOverrides": { "m": { "maxTokens": 99 } } }));
    let first = text("Looking.").reasoning("Hm.").and(read("a.txt")).usage(7, 5, 3);
    let turn = turn(&world, "openai/m", &[], [first, done()]);
    let (body, request) = (turn.body(), &turn.requests[1]);
    assert_eq!((&*request.path, &*request.headers["authorization"]), ("/responses", "Bearer openai-key"));
    assert_eq!((&body["store"], &body["include"]), (&json!(false), &json!(["reasoning.encrypted_content"])));
    assert_eq!((&body["reasoning"]["effort"], &body["max_output_tokens"]), (&json!("max"), &json!(99)));
    assert_eq!(body["tools"][0]["strict"], false);
    let expected = json!([
        { "type": "reasoning", "id": "rs_0", "summary": [{ "type": "summary_text", "text": "Hm." }], "encrypted_content": "encrypted_0" },
        { "type": "message", "role": "assistant", "id": "msg_0", "phase": "commentary", "status": "completed",
          "content": [{ "type": "output_text", "text": "Looking.", "annotations": [] }] },
        { "type": "function_call", "id": "fc_0_0", "call_id": "call_0_0", "name": "read", "arguments": r#"{"file_path":"a.txt"}"# },
    ]);
    assert_eq!(json!(after_task(body)[..3]), expected);
    request.last_result().has("apple");
    let log = world.session_log();
    let usage = &log.iter().find(|event| event["type"] == "assistant/message").unwrap()["data"]["usage"];
    assert_eq!([&usage["inputTokens"], &usage["cacheReadTokens"], &usage["outputTokens"]], [7, 5, 3]);
}

#[test]
fn an_image_goes_in_its_tool_result() {
    let world = world_with(json!({ "defaultInput": ["text", "image"] }));
    world.file("a.gif", b"GIF89a\x03\0\x02\0\0\0\0;");
    let turn =
        turn(&world, "responses/m", &[], [call("read_image", json!({ "file_path": "a.gif" })), done()]);
    let parts = after_task(turn.body())[1]["output"].as_array().unwrap();
    let image = parts.iter().find(|part| part["type"] == "input_image").unwrap();
    image["image_url"].as_str().unwrap().has("data:image/gif;base64,");
}

#[test]
fn only_a_completed_response_is_an_answer() {
    let half = json!({ "type": "response.output_text.delta", "output_index": 0, "delta": "half" });
    let ends = |event: Value| raw(json!([half, event]));
    let failed = |code: &str| {
        let error = json!({ "code": code, "message": "its cause" });
        ends(json!({ "type": "response.failed", "response": { "status": "failed", "error": error } }))
    };
    let completed = json!({ "type": "response.completed", "response": { "status": "completed" } });
    for (reply, attempts, expected) in [
        (text("half").cut(), 2, "STREAM_CLOSED"),
        (text("").reasoning("Hm."), 2, "EMPTY_RESPONSE"),
        (text("half").finish("max_messages"), 2, "max_messages"),
        (
            ends(json!({ "type": "response.completed", "response": { "status": "cancelled" } })),
            2,
            "cancelled",
        ),
        (ends(json!({ "type": "error", "code": "server_error", "message": "its cause" })), 2, "its cause"),
        (failed("server_error"), 2, "its cause"),
        (failed("invalid_prompt"), 1, "its cause"),
        (text("half").finish("content_filter"), 1, "CONTENT_FILTER"),
        (raw(json!([{ "type": "response.refusal.delta", "delta": "Not that." }, completed])), 1, "Not that."),
    ] {
        let turn = turn(&world(), "responses/m", &[], [reply.clone(), reply]);
        turn.run.fails().stdout.has(expected);
        assert_eq!(turn.requests.len(), attempts, "{expected}");
    }
}

#[test]
fn items_that_only_the_last_event_has_are_kept() {
    let reasoning = json!({ "type": "reasoning", "id": "rs", "summary": [] });
    let call = json!({ "type": "function_call", "id": "fc", "call_id": "c", "name": "read", "arguments": r#"{"file_path":"a.txt"}"# });
    for encrypted in [json!("sealed"), Value::Null] {
        let mut last = reasoning.clone();
        last["encrypted_content"] = encrypted.clone();
        let events = json!([
            { "type": "response.output_item.done", "output_index": 0, "item": reasoning },
            { "type": "response.completed", "response": { "status": "completed", "output": [last, call] } },
        ]);
        let turn = turn(&world(), "responses/m", &[], [raw(events), done()]);
        turn.requests[1].last_result().has("apple");
        // An id would refer to reasoning that the server does not have.
        let ids: Vec<_> = after_task(turn.body()).iter().filter_map(|item| item["id"].as_str()).collect();
        assert_eq!(ids, if encrypted.is_null() { vec![] } else { vec!["rs", "fc"] });
    }
}

#[test]
fn a_model_that_does_not_reason_is_not_asked_for_reasoning() {
    assert_eq!(turn(&world(), "responses/gpt-4.1", &[], [done()]).body().get("include"), None);
}
