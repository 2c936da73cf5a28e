//! Renders a [`Reply`] as server-sent events. Text and arguments go in pieces, as real streams split them.

use serde_json::{Value, json};

use super::Rules;
use super::reply::{Reply, Usage};

const LONGEST_PIECE: usize = 256;

pub(super) struct Events {
    pub content: Vec<String>,
    pub ending: Vec<String>,
}

pub(super) fn chat_completions(reply: &Reply, step: usize) -> Events {
    let event = |choices: Value, usage: Value| {
        let data = json!({
            "id": "completion", "object": "chat.completion.chunk", "created": 1, "model": "m",
            "choices": choices, "usage": usage,
        });
        format!("data: {data}")
    };
    let chunk = |delta: Value, finish: Option<&str>| {
        event(json!([{ "index": 0, "delta": delta, "finish_reason": finish }]), Value::Null)
    };
    let mut deltas = vec![json!({ "role": "assistant", "content": null })];
    deltas.extend(reasoning_deltas(reply));
    deltas.extend(pieces_of(&reply.text).map(|piece| json!({ "content": piece })));
    for (index, (name, arguments)) in reply.calls.iter().enumerate() {
        let id = reply.call_id(step, index);
        let function = json!({ "name": name, "arguments": "" });
        let mut head = json!({ "index": index, "id": id, "type": "function", "function": function });
        if let Some(stamp) = reply.stamp.filter(|stamp| stamp.rules == Rules::Gemini && index == 0) {
            head["extra_content"] = json!({ "google": { "thought_signature": stamp.signature() } });
        }
        let rest =
            pieces_of(arguments).map(|piece| json!({ "index": index, "function": { "arguments": piece } }));
        deltas.extend([head].into_iter().chain(rest).map(|call| json!({ "tool_calls": [call] })));
    }
    let Usage { missed, cached, output } = reply.usage;
    let usage = json!({
        "prompt_tokens": missed + cached,
        "prompt_cache_hit_tokens": cached,
        "prompt_cache_miss_tokens": missed,
        "completion_tokens": output,
        "total_tokens": u64::from(missed + cached) + u64::from(output),
    });
    let finish = reply.finish.unwrap_or(if reply.calls.is_empty() { "stop" } else { "tool_calls" });
    Events {
        content: deltas.into_iter().map(|delta| chunk(delta, None)).collect(),
        ending: vec![chunk(json!({}), Some(finish)), event(json!([]), usage), "data: [DONE]".to_owned()],
    }
}

fn reasoning_deltas(reply: &Reply) -> Vec<Value> {
    let pieces = pieces_of(&reply.reasoning);
    match reply.stamp.map(|stamp| (stamp.rules, stamp.signature())) {
        Some((Rules::Gemini | Rules::OpenAi, _)) => Vec::new(),
        Some((Rules::OpenRouter, signature)) => {
            let details = |key: &str, value: &str| json!([{ "type": "reasoning.text", key: value, "format": "anthropic-claude-v1", "index": 0 }]);
            let text = pieces.map(|it| json!({ "reasoning": it, "reasoning_details": details("text", it) }));
            text.chain([json!({ "reasoning_details": details("signature", &signature) })]).collect()
        }
        _ => pieces.map(|piece| json!({ "reasoning_content": piece })).collect(),
    }
}

pub(super) fn anthropic_messages(reply: &Reply, step: usize) -> Events {
    let event = |kind: &str, mut data: Value| {
        data["type"] = kind.into();
        format!("event: {kind}\ndata: {data}")
    };
    let deltas = |kind: &str, key: &str, text: &str| -> Vec<Value> {
        pieces_of(text).map(|piece| json!({ "type": kind, key: piece })).collect()
    };
    let mut blocks = Vec::new();
    if !reply.reasoning.is_empty() {
        let mut pieces = deltas("thinking_delta", "thinking", &reply.reasoning);
        let signature = reply.signature_or(format!("signature_{step}"));
        pieces.push(json!({ "type": "signature_delta", "signature": signature }));
        blocks.push((json!({ "type": "thinking", "thinking": "", "signature": "" }), pieces));
    }
    if !reply.text.is_empty() {
        blocks.push((json!({ "type": "text", "text": "" }), deltas("text_delta", "text", &reply.text)));
    }
    for (index, (name, arguments)) in reply.calls.iter().enumerate() {
        let block =
            json!({ "type": "tool_use", "id": reply.call_id(step, index), "name": name, "input": {} });
        blocks.push((block, deltas("input_json_delta", "partial_json", arguments)));
    }
    let Usage { missed, cached, output } = reply.usage;
    let usage = json!({ "input_tokens": missed, "cache_read_input_tokens": cached, "output_tokens": 0 });
    let message = json!({
        "id": "message", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage,
    });
    let mut content = vec![event("message_start", json!({ "message": message }))];
    for (index, (block, pieces)) in blocks.into_iter().enumerate() {
        content.push(event("content_block_start", json!({ "index": index, "content_block": block })));
        content.extend(
            pieces.iter().map(|d| event("content_block_delta", json!({ "index": index, "delta": d }))),
        );
        content.push(event("content_block_stop", json!({ "index": index })));
    }
    let stop = reply.finish.unwrap_or(if reply.calls.is_empty() { "end_turn" } else { "tool_use" });
    let last = json!({ "delta": { "stop_reason": stop }, "usage": { "output_tokens": output } });
    Events { content, ending: vec![event("message_delta", last), event("message_stop", json!({}))] }
}

pub(super) fn pieces_of(mut text: &str) -> impl Iterator<Item = &str> {
    let size = text.len().div_ceil(2).min(LONGEST_PIECE);
    std::iter::from_fn(move || {
        let piece;
        (piece, text) = text.split_at(text.ceil_char_boundary(size.min(text.len())));
        (!piece.is_empty()).then_some(piece)
    })
}
