//! What goes to Bedrock for each family of models, and how its replies end.

use serde_json::{Value, json};

use super::fake::*;
use crate::providers::failure_of;
use crate::support::*;

const NOVA: &str = "us.amazon.nova-2-lite-v1:0";

fn converse(model: &str, mut settings: Value) -> (World, Vec<Request>) {
    settings["defaultInput"] = json!(["text", "image"]);
    let bedrock = Bedrock::start(conversation());
    let world = bedrock.world_with_keys(model, settings);
    run_conversation(&world);
    (world, bedrock.requests())
}

/// The kinds of the blocks of each message.
fn outline(request: &Request) -> Vec<String> {
    let kinds = |message: &Value| {
        let blocks = message["content"].as_array().unwrap().iter();
        blocks.flat_map(|block| block.as_object().unwrap().keys().cloned()).collect::<Vec<_>>().join(" ")
    };
    request.body["messages"].as_array().unwrap().iter().map(kinds).collect()
}

#[test]
fn claude_gets_back_its_reasoning_with_results_images_and_cache_points() {
    let (world, requests) = converse(CLAUDE, json!({}));
    let last = &requests[2];
    assert_eq!(last.path, "/model/us.anthropic.claude-sonnet-4-5-20250929-v1%3A0/converse-stream");
    assert_eq!(last.body["inferenceConfig"], json!({ "maxTokens": 32_000 }));
    assert_eq!(
        last.body["messages"][1]["content"],
        json!([
            { "reasoningContent": { "reasoningText": { "text": "Let me 看看.", "signature": "c2lnbmVk" } } },
            { "reasoningContent": { "redactedContent": "YWJj" } },
            { "text": "Looking." },
            { "toolUse": { "toolUseId": "tooluse_read", "name": "read", "input": { "file_path": "a.txt" } } },
        ])
    );
    let result = |index: usize| last.body["messages"][index]["content"][0]["toolResult"].to_string();
    result(2).has("apple");
    result(4).has(r#"{"image":{"format":"gif","source":{"bytes":"R0lGODlh"#);
    assert_eq!([&outline(last)[2], &outline(last)[4]], ["toolResult cachePoint"; 2]);
    assert_eq!(last.body["system"][1], json!({ "cachePoint": { "type": "default" } }));
    json!(world.session_log())
        .to_string()
        .has(r#""inputTokens":11,"outputTokens":7,"cacheReadTokens":300,"cacheWriteTokens":50"#);
}

#[test]
fn other_models_get_images_after_the_results_and_llama_in_a_turn_of_their_own() {
    let (_, requests) = converse(NOVA, json!({}));
    assert_eq!(outline(&requests[2])[4..], ["toolResult image"]);
    let (_, requests) = converse("us.meta.llama4-scout-17b-instruct-v1:0", json!({}));
    let outline = outline(&requests[2]);
    outline[3].lacks("text");
    assert_eq!(outline[4..], ["toolResult", "text", "image"]);
}

#[test]
fn each_family_is_asked_to_think_and_to_cache_in_its_own_way() {
    let budget = json!({ "thinking": { "type": "enabled", "budget_tokens": 2048 } });
    let adaptive = json!({ "thinking": { "type": "adaptive" }, "output_config": { "effort": "low" } });
    let nova = json!({ "reasoningConfig": { "type": "enabled", "maxReasoningEffort": "low" } });
    let (short, long) = (json!({ "type": "default" }), json!({ "type": "default", "ttl": "1h" }));
    let hidden = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/abc";
    for (model, fields, cache_point) in [
        (CLAUDE, &budget, &long),
        ("anthropic.claude-opus-4-1-20250805-v1:0", &budget, &short),
        ("global.anthropic.claude-opus-5-5", &adaptive, &long),
        (hidden, &adaptive, &long),
        (NOVA, &nova, &short),
        ("global.openai.gpt-6-sol", &json!({ "reasoning": { "effort": "low" } }), &Value::Null),
        ("openai.gpt-oss-120b-1:0", &json!({ "reasoning_effort": "low" }), &Value::Null),
    ] {
        let overrides = json!({ hidden: { "compat": { "forceAdaptiveThinking": true } } });
        let settings = json!({ "reasoning": "low", "cacheRetention": "long", "modelOverrides": overrides });
        let bedrock = Bedrock::start([says("Done.")]);
        bedrock.world_with_keys(model, settings).headless().ok();
        let body = &bedrock.requests()[0].body;
        assert_eq!(&body["additionalModelRequestFields"], fields, "{model}");
        assert_eq!(&body["system"][1]["cachePoint"], cache_point, "{model}");
    }
}

#[test]
fn reasoning_does_not_follow_a_session_to_another_model() {
    let bedrock = Bedrock::start(conversation());
    let world = bedrock.world_with_keys(CLAUDE, json!({}));
    run_conversation(&world);
    let (id, model) = (world.session_log()[0]["id"].clone(), format!("amazon-bedrock/{NOVA}"));
    world.run(&["headless", "--session-id", id.as_str().unwrap(), "--model", &model, "Again."]).ok();
    bedrock.requests()[3].body.to_string().has("tooluse_read").lacks("reasoningContent");
}

#[test]
fn each_failure_has_its_code_and_the_cause_that_aws_gave() {
    let partial = || delta(0, json!({ "text": "Half" }));
    let ends = |reason| stream(&events(&[partial()], reason));
    let throws = |kind: &str, message: &str| stream(&[partial(), json!({ kind: { "message": message } })]);
    let mut damaged = says("Half");
    damaged.1[20] ^= 1;
    let mut cut = stream(&[partial(), partial()]);
    cut.1.pop();
    let huge = checksummed(&[0x7f, 0, 0, 0, 0, 0, 0, 0]);
    let unmodelled = frame(&[header(":error-code", "Oops"), header(":error-message", "broke")].concat(), b"");
    let on_demand = "Invocation of model ID x with on-demand throughput isn’t supported.";
    for (answer, code, cause) in [
        (error(403, "The security token included in the request is invalid."), "AUTH", "token included"),
        (error(400, "The provided model identifier is invalid."), "UNKNOWN_MODEL", "identifier is invalid"),
        (error(400, on_demand), "UNKNOWN_MODEL", "on-demand"),
        (
            error(404, "This model version has reached the end of its life."),
            "UNKNOWN_MODEL",
            "end of its life",
        ),
        (error(429, "Too many tokens, please wait before trying again."), "RATE_LIMIT", "Too many tokens"),
        (error(429, "Too many tokens per day, please wait before trying again."), "QUOTA", "per day"),
        (error(400, "Input is too long for requested model."), "CONTEXT_WINDOW_EXCEEDED", "too long"),
        (error(424, "The model failed."), "SERVER", "model failed"),
        (throws("throttlingException", "Too many tokens, please wait."), "RATE_LIMIT", "please wait"),
        (throws("validationException", "Input is too long."), "CONTEXT_WINDOW_EXCEEDED", "too long"),
        (throws("validationException", "Bad field."), "INVALID_REQUEST", "Bad field"),
        (throws("modelStreamErrorException", "It broke."), "SERVER", "It broke"),
        ((200, unmodelled), "SERVER", "broke"),
        (ends("guardrail_intervened"), "CONTENT_FILTER", "guardrail_intervened"),
        (ends("malformed_tool_use"), "MALFORMED_RESPONSE", "malformed_tool_use"),
        (ends("something_new"), "INVALID_RESPONSE", "something_new"),
        (damaged, "MALFORMED_RESPONSE", "checksum"),
        ((200, frame(&[9, b'a'], b"")), "MALFORMED_RESPONSE", "headers"),
        (cut, "STREAM_CLOSED", "ended before"),
        ((200, huge), "INVALID_RESPONSE", "16 MiB"),
    ] {
        let bedrock = Bedrock::start([answer]);
        let world = bedrock.world_with_keys(CLAUDE, json!({}));
        world.headless().fails().stderr.has(cause);
        assert_eq!(failure_of(&world)["code"], code, "{cause}");
    }
}

#[test]
fn a_throttled_stream_is_retried_and_unknown_headers_and_events_are_skipped() {
    let headers =
        [&[1, b'a', 0, 1, b'b', 4, 0, 0, 0, 9], &header(":event-type", "somethingNew")[..]].concat();
    let throttled = stream(&[delta(0, json!({ "text": "Half" })), json!({ "throttlingException": {} })]);
    let bedrock = Bedrock::start([throttled, (200, [frame(&headers, b""), says("Whole.").1].concat())]);
    assert_eq!(bedrock.world_with_keys(CLAUDE, json!({})).headless().ok().stdout, "Whole.\n");
}
