//! The rules of OpenAI's Responses API for a client that sends `store: false`.

use std::collections::HashSet;

use serde_json::Value;

use super::{Own, Verdict, check_schemas, items, require, string};

pub(super) fn check(body: &Value, own: &Own<'_>) -> Verdict {
    check_schemas(body, "/parameters")?;
    let input = items(&body["input"]);
    let current_turn = input.iter().rposition(|item| item["role"] == "user").unwrap_or(0);
    let mut unanswered = HashSet::new();
    let mut reasoning = &Value::Null;
    for (at, item) in input.iter().enumerate() {
        let call_id = string(&item["call_id"]);
        match string(&item["type"]) {
            "reasoning" => {
                reasoning = &item["encrypted_content"];
                require(own.by_signature(reasoning).is_some(), "encrypted content could not be verified")?;
                let is_followed = input
                    .get(at + 1)
                    .is_some_and(|next| next["type"] == "function_call" || next["role"] == "assistant");
                require(is_followed, "reasoning came without its following item")?;
            }
            "function_call" => {
                require((1..=64).contains(&call_id.len()), "a call id is empty or too long")?;
                require(unanswered.insert(call_id), "a call id is used twice")?;
                require(item["id"].is_null() || !reasoning.is_null(), "an item came without its reasoning")?;
                let issued = own.by_first_call(&item["call_id"], body).filter(|_| at > current_turn);
                let has_reasoning = issued.is_none_or(|it| *reasoning == it.stamp.signature());
                require(has_reasoning, "a call of this turn has lost its reasoning")?;
            }
            "function_call_output" => {
                require(unanswered.remove(call_id), "a tool result has no call")?;
                reasoning = &Value::Null;
            }
            _ if item["role"] == "user" => reasoning = &Value::Null,
            _ => {}
        }
    }
    require(unanswered.is_empty(), "a tool call has no result")
}
