//! What goes back to a provider: its payloads while they are valid, and a history and schemas that it accepts.

use serde_json::{Value, json};

use super::gateways::*;
use crate::support::*;

const STALE: &str = "messages.1.content.0: Invalid `signature` in `thinking` block.";

/// For each kind of payload: a provider, a reply that reads a file, and a text that must come back.
fn payloads() -> [(&'static str, Reply, &'static str); 4] {
    let mut signed = read_delta("c");
    signed["tool_calls"][0]["extra_content"] = json!({ "google": { "thought_signature": "U0lHTkVE" } });
    let details = json!({ "reasoning_details": [{ "type": "reasoning.encrypted", "data": "U0VBTEVE" }] });
    [
        ("messages", read("a.txt").reasoning("Hm."), "\"signature\""),
        ("responses", read("a.txt").reasoning("Hm."), "encrypted_0"),
        ("chat", deltas(&[signed]), "U0lHTkVE"),
        ("chat", deltas(&[details, read_delta("c")]), "U0VBTEVE"),
    ]
}

fn plugin(world: World, source: &str) -> World {
    let path = world.file("../plugin.mjs", source);
    world.patch(&json!([{ "insert": [{ "id": "mine", "name": path }] }]).to_string())
}

fn thoughts(turn: &Turn) -> Vec<&str> {
    let blocks =
        turn.body()["messages"].as_array().unwrap().iter().flat_map(|it| it["content"].as_array().unwrap());
    blocks.filter_map(|block| block["thinking"].as_str()).collect()
}

#[test]
fn a_payload_outlasts_a_resume_and_a_fork_and_returns_only_to_its_model() {
    for (provider, reply, payload) in payloads() {
        let (world, model) = (world(), format!("{provider}/m"));
        let first = turn(&world, &model, &[], [reply, done()]);
        first.sent().has(payload);
        let fork = world.run(&["session", "fork", &first.session()]).ok().stdout.trim().to_owned();
        turn(&world, &model, &["--session-id", &fork], [done()]).sent().has(payload);
        for other in [format!("{provider}2/m"), format!("{provider}/other")] {
            first.then(&world, &other, [done()]).sent().has("apple").lacks(payload);
        }
        first.then(&world, &model, [done()]).sent().has(payload);
    }
}

#[test]
fn a_payload_passes_through_a_plugin_and_a_reused_reply() {
    for (provider, reply, payload) in payloads() {
        let world = plugin(
            world(),
            "export function apply(ctx) { ctx.on('llm/stream', async function* (_, next) { yield* next() }) }",
        );
        world.model.answers(move |request| if request.step() == 0 { reply.clone() } else { done() });
        let script = format!("return agent('Go.', {{ provider: '{provider}', model: 'm' }})");
        world.workflow(&script, &[]).ok();
        world.file("a.txt", "changed");
        world.workflow(&script, &["--reuse"]).ok();
        let requests = world.model.requests();
        assert_eq!(requests.len(), 3);
        requests[2].body.to_string().has("changed").has(payload);
    }
}

#[test]
fn a_signature_in_a_log_without_tags_returns_only_to_its_provider() {
    let world = world();
    let first = turn(&world, "messages/m", &[], [done().reasoning("Hm.")]);
    let mut log = world.session_log();
    let source = log.iter_mut().find_map(|event| event.pointer_mut("/data/message/source")?.as_object_mut());
    assert!(source.unwrap().remove("providerPayload").is_some());
    let lines: Vec<_> = log.iter().map(|event| event.to_string() + "\n").collect();
    world.file(&format!("../dsh/qdsh/sessions/{}/session.jsonl", first.session()), lines.concat());
    assert!(thoughts(&first.then(&world, "messages2/m", [done()])).is_empty());
    assert_eq!(thoughts(&first.then(&world, "messages/m", [done()])), ["Hm."]);
}

#[test]
fn thinking_is_dropped_once_what_it_followed_has_changed() {
    let new_tool = "export const inject = ['tools']; export const apply = ctx => void ctx.tools.register({ name: 'new', description: 'd', \
        parameters: { type: 'object' }, output: { schema: { type: 'string' }, render: () => [] }, execute: async () => '' })";
    let new_prompt = "export const inject = ['systemPrompt']; export const apply = ctx => void ctx.systemPrompt.section({ name: 'new', order: 1, text: 'New.' })";
    for change in [new_tool, new_prompt] {
        let world = world();
        let first = turn(&world, "messages/m", &[], [done().reasoning("old")]);
        let world = plugin(world, change);
        assert_eq!(
            thoughts(&first.then(&world, "messages/m", [read("a.txt").reasoning("new"), done()])),
            ["new"]
        );
    }
}

#[test]
fn thinking_before_a_changed_message_is_kept() {
    let world = world();
    let first =
        turn(&world, "messages/m", &[], [read("a.txt").reasoning("before"), done().reasoning("after")]);
    let log = format!("../dsh/qdsh/sessions/{}/session.jsonl", first.session());
    world.file(&log, world.text(&log).replace("apple", "pruned"));
    let next = first.then(&world, "messages/m", [read("a.txt").reasoning("new"), done()]);
    assert_eq!(thoughts(&next), ["before", "new"]);
}

#[test]
fn a_refused_payload_is_left_out_from_then_on() {
    for (provider, reply, payload) in payloads() {
        let (world, model) = (world(), format!("{provider}/m"));
        let first = turn(&world, &model, &[], [reply, status(400, STALE), done()]);
        first.sent().lacks(payload);
        first.then(&world, &model, [done()]).sent().lacks(payload);
    }
    let replies = [read("a.txt").reasoning("Hm."), status(400, STALE), status(400, STALE), done()];
    turn(&world(), "messages/m", &[], replies).run.fails().stdout.has("Invalid `signature`");
}

#[test]
fn a_turn_that_must_have_begun_with_thinking_goes_on_without_it() {
    let refusal = status(400, "Expected `thinking` or `redacted_thinking`, but found `tool_use`.");
    let turn =
        turn(&world_with(json!({ "reasoning": "low" })), "messages/m", &[], [read("a.txt"), refusal, done()]);
    assert_eq!((turn.requests[1].body["thinking"].is_object(), turn.body().get("thinking")), (true, None));
}

#[test]
fn a_cut_off_call_leaves_neither_an_empty_message_nor_a_last_thought() {
    for (model, finish) in [("chat/m", "length"), ("messages/m", "max_tokens"), ("responses/m", "length")] {
        let world = world();
        let first = turn(&world, model, &[], [read("a.txt").reasoning("Pondering.").finish(finish)]);
        let next = first.then(&world, model, [done()]);
        next.sent().lacks("Pondering.");
        assert_eq!(next.requests[0].step(), 0);
    }
    let start = |index: u8, block: Value| json!({ "type": "content_block_start", "index": index, "content_block": block });
    let thought = |text: &str| json!({ "type": "thinking", "thinking": text, "signature": "s" });
    let events = json!([
        start(0, thought("first")), start(1, json!({ "type": "text", "text": "So." })), start(2, thought("last")),
        { "type": "message_delta", "delta": { "stop_reason": "max_tokens" } }, { "type": "message_stop" },
    ]);
    let world = world();
    assert_eq!(
        thoughts(&turn(&world, "messages/m", &[], [raw(events)]).then(&world, "messages/m", [done()])),
        ["first"]
    );
}

#[test]
fn deepseek_gets_thinking_before_every_call_in_messages() {
    let world = World::new();
    let base = format!("{}/anthropic", world.model.url());
    let world = world.env("DEEPSEEK_BASE_URL", &base);
    world.calls([read("a.txt")]);
    assert_eq!(world.model.requests()[1].messages("assistant")[0]["content"][0]["type"], "thinking");
}

#[test]
fn streamed_reasoning_details_are_joined() {
    let piece = |member: &str, text: &str| json!({ "reasoning_details": [{ "type": "reasoning.text", "index": 0, member: text }] });
    let pieces = [
        piece("text", "a"),
        piece("text", "b"),
        piece("signature", "s"),
        piece("text", "c"),
        read_delta("c"),
    ];
    let turn = turn(&world(), "openrouter/m", &[], [deltas(&pieces), done()]);
    let expected = json!([
        { "type": "reasoning.text", "index": 0, "text": "ab", "signature": "s" },
        { "type": "reasoning.text", "index": 0, "text": "c" },
    ]);
    assert_eq!(turn.requests[1].messages("assistant")[0]["reasoning_details"], expected);
}

#[test]
fn calls_are_made_acceptable_to_the_next_provider() {
    let world = world();
    let long = format!("functions.read:{}", "0".repeat(70));
    let [odd, same] = [&*long, "same"].map(|id| deltas(&[read_delta(id)]));
    let first = turn(&world, "chat/m", &[], [odd, same.clone(), same, done()]);
    first.sent().has(&long);
    let found = regex::Regex::new(r#""(?:id|call_id|tool_call_id|tool_use_id)":"([^"]*)""#).unwrap();
    for (model, pattern) in [
        ("chat2/m", r"^[\w-]{1,40}$"),
        ("messages/m", r"^[\w-]{1,64}$"),
        ("responses/m", r"^[\w-]{1,64}$"),
        ("chat2/devstral", "^[[:alnum:]]{9}$"),
    ] {
        let sent = first.then(&world, model, [done()]).sent();
        let ids: Vec<_> = found.captures_iter(&sent).map(|found| found[1].to_owned()).collect();
        let pattern = regex::Regex::new(pattern).unwrap();
        assert!(
            ids.len() == 6 && ids.chunks(2).all(|pair| pair[0] == pair[1] && pattern.is_match(&pair[0])),
            "{ids:?}"
        );
        assert_ne!(ids[2], ids[4]);
    }
    first.then(&world, "chat2/gemini-3-pro", [done()]).sent().has("skip_thought_signature_validator");
}

/// The schema of `structured_output` as it is sent. The model first gives an answer that only the real one refuses.
fn sent_schema(provider: &str, model: &str, schema: &Value) -> Value {
    let world = world();
    world.model.steps([json!({}), json!({ "id": 1 })].map(|answer| call("structured_output", answer)));
    let options = json!({ "provider": provider, "model": model, "schema": schema });
    assert_eq!(
        world.workflow(&format!("return agent('Go.', {options})"), &[]).ok().json(),
        json!({ "id": 1 })
    );
    let body = world.model.requests().remove(0).body;
    let mut tools = body["tools"].as_array().unwrap().iter().map(|tool| tool.get("function").unwrap_or(tool));
    let tool = tools.find(|tool| tool["name"] == "structured_output").unwrap();
    tool.get("parameters").unwrap_or(&tool["input_schema"]).clone()
}

#[test]
fn a_union_at_the_top_of_a_schema_is_merged_and_still_checked() {
    let by_id = json!({ "properties": { "id": { "type": "integer" } }, "required": ["id"] });
    let by_tags = json!({ "properties": { "tags": { "type": "array" } }, "required": ["tags"] });
    let schema =
        json!({ "type": "object", "oneOf": [{ "$ref": "#/$defs/id" }, by_tags], "$defs": { "id": by_id } });
    for provider in ["chat", "messages", "responses"] {
        let mut sent = sent_schema(provider, "m", &schema);
        sent.as_object_mut().unwrap().remove("description").unwrap().as_str().unwrap().has("oneOf");
        let properties = json!({ "id": { "type": "integer" }, "tags": { "type": "array", "items": {} } });
        assert_eq!(sent, json!({ "type": "object", "properties": properties }));
    }
}

#[test]
fn gemini_gets_only_the_keywords_that_it_has() {
    let schema = json!({
        "type": "object", "additionalProperties": false, "required": ["id"],
        "properties": { "id": { "type": ["integer", "null"], "exclusiveMinimum": 0 }, "const": { "const": "a" }, "next": { "$ref": "#" } },
    });
    let sent = sent_schema("chat", "gemini-3-pro", &schema);
    sent.to_string().lacks("$ref").lacks("additionalProperties");
    let description = r#"Must also match this JSON Schema: {"exclusiveMinimum":0}"#;
    assert_eq!(
        sent["properties"]["id"],
        json!({ "type": "integer", "nullable": true, "description": description })
    );
    assert_eq!(sent["properties"]["const"], json!({ "type": "string", "enum": ["a"] }));
    assert_eq!(sent["properties"]["next"]["properties"]["next"], json!({ "type": "object" }));
}
