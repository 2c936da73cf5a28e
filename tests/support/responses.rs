//! OpenAI's Responses protocol: a [`Reply`] as its events, and its input as messages.

use serde_json::{Value, json};

use super::reply::{Reply, Usage};
use super::wire::{Events, pieces_of};

#[derive(Default)]
struct Stream {
    events: Vec<String>,
    /// The items that are done.
    output: Vec<Value>,
}

/// A `finish` of the reply is the reason why the response is incomplete.
pub(super) fn events(reply: &Reply, step: usize) -> Events {
    let mut stream = Stream::default();
    let mut response = json!({
        "id": format!("resp_{step}"), "object": "response", "created_at": 1, "model": "m", "status": "in_progress",
        "output": [], "parallel_tool_calls": true, "tool_choice": "auto", "tools": [],
        "error": null, "incomplete_details": null, "usage": null,
    });
    stream.send("created", json!({ "response": response }));
    stream.send("in_progress", json!({ "response": response }));
    if !reply.reasoning.is_empty() {
        stream.reasoning(&reply.reasoning, &reply.signature_or(format!("encrypted_{step}")), step);
    }
    if !reply.text.is_empty() {
        stream.message(&reply.text, if reply.calls.is_empty() { "final_answer" } else { "commentary" }, step);
    }
    for (index, (name, arguments)) in reply.calls.iter().enumerate() {
        stream.call(name, arguments, &reply.call_id(step, index));
    }
    let Usage { missed, cached, output } = reply.usage;
    let status = if reply.finish.is_some() { "incomplete" } else { "completed" };
    response["status"] = status.into();
    if let Some(reason) = reply.finish {
        let reason = if reason == "length" { "max_output_tokens" } else { reason };
        response["incomplete_details"] = json!({ "reason": reason });
    }
    response["output"] = json!(stream.output);
    response["usage"] = json!({
        "input_tokens": missed + cached, "input_tokens_details": { "cached_tokens": cached, "cache_write_tokens": 0 },
        "output_tokens": output, "output_tokens_details": { "reasoning_tokens": 0 },
        "total_tokens": missed + cached + output,
    });
    stream.send(status, json!({ "response": response }));
    let ending = stream.events.split_off(stream.events.len() - 1);
    Events { content: stream.events, ending }
}

impl Stream {
    fn send(&mut self, kind: &str, mut data: Value) {
        data["type"] = format!("response.{kind}").into();
        data["sequence_number"] = self.events.len().into();
        self.events.push(format!("event: response.{kind}\ndata: {data}"));
    }

    /// Sends an item as it starts, the events of its content, and the item with its `last` members.
    fn item(&mut self, mut item: Value, content: Vec<(&str, Value)>, last: Value) {
        let index = self.output.len();
        self.send("output_item.added", json!({ "output_index": index, "item": item }));
        for (kind, mut data) in content {
            (data["output_index"], data["item_id"]) = (index.into(), item["id"].clone());
            self.send(kind, data);
        }
        item.as_object_mut().unwrap().extend(last.as_object().unwrap().clone());
        self.send("output_item.done", json!({ "output_index": index, "item": item }));
        self.output.push(item);
    }

    fn reasoning(&mut self, text: &str, encrypted: &str, step: usize) {
        let part = |text: &str| json!({ "type": "summary_text", "text": text });
        let mut content =
            vec![("reasoning_summary_part.added", json!({ "summary_index": 0, "part": part("") }))];
        let delta = |piece| ("reasoning_summary_text.delta", json!({ "summary_index": 0, "delta": piece }));
        content.extend(pieces_of(text).map(delta));
        content.push(("reasoning_summary_text.done", json!({ "summary_index": 0, "text": text })));
        content.push(("reasoning_summary_part.done", json!({ "summary_index": 0, "part": part(text) })));
        let item = json!({ "type": "reasoning", "id": format!("rs_{step}"), "summary": [] });
        self.item(item, content, json!({ "summary": [part(text)], "encrypted_content": encrypted }));
    }

    fn message(&mut self, text: &str, phase: &str, step: usize) {
        let part =
            |text: &str| json!({ "type": "output_text", "text": text, "annotations": [], "logprobs": [] });
        let mut content = vec![("content_part.added", json!({ "content_index": 0, "part": part("") }))];
        let delta =
            |piece| ("output_text.delta", json!({ "content_index": 0, "delta": piece, "logprobs": [] }));
        content.extend(pieces_of(text).map(delta));
        content.push(("output_text.done", json!({ "content_index": 0, "text": text, "logprobs": [] })));
        content.push(("content_part.done", json!({ "content_index": 0, "part": part(text) })));
        let item = json!({
            "type": "message", "id": format!("msg_{step}"), "role": "assistant", "phase": phase,
            "status": "in_progress", "content": [],
        });
        self.item(item, content, json!({ "status": "completed", "content": [part(text)] }));
    }

    fn call(&mut self, name: &str, arguments: &str, call_id: &str) {
        let delta = |piece| ("function_call_arguments.delta", json!({ "delta": piece }));
        let mut content: Vec<_> = pieces_of(arguments).map(delta).collect();
        content.push(("function_call_arguments.done", json!({ "arguments": arguments })));
        let item = json!({
            "type": "function_call", "id": call_id.replacen("call", "fc", 1), "call_id": call_id, "name": name,
            "status": "in_progress", "arguments": "",
        });
        self.item(item, content, json!({ "status": "completed", "arguments": arguments }));
    }
}

/// The instructions and input of a request, as the messages of Chat Completions. Reasoning is left out.
pub(super) fn as_messages(body: &Value) -> Vec<Value> {
    let instructions = body.get("instructions").map(|text| json!({ "role": "system", "content": text }));
    let mut messages: Vec<_> = instructions.into_iter().collect();
    for item in body["input"].as_array().into_iter().flatten() {
        match item["type"].as_str() {
            Some("reasoning") => {}
            Some("function_call") => {
                if messages.last().is_none_or(|last| last["role"] != "assistant") {
                    messages.push(json!({ "role": "assistant", "content": "", "tool_calls": [] }));
                }
                let function = json!({ "name": item["name"], "arguments": item["arguments"] });
                let calls = messages.last_mut().unwrap()["tool_calls"].as_array_mut().unwrap();
                calls.push(json!({ "id": item["call_id"], "function": function }));
            }
            Some("function_call_output") => {
                messages.push(
                    json!({ "role": "tool", "tool_call_id": item["call_id"], "content": item["output"] }),
                );
            }
            _ => {
                let role = if item["role"] == "developer" { json!("system") } else { item["role"].clone() };
                messages.push(json!({ "role": role, "content": item["content"], "tool_calls": [] }));
            }
        }
    }
    messages
}
