//! The rules of Anthropic's Messages API, and of DeepSeek's `/anthropic`.

use std::collections::HashSet;

use serde_json::Value;

use super::{Own, Rules, Verdict, check_binding, check_breakpoints, check_schemas, items, require, string};

pub(super) fn check(rules: Rules, body: &Value, own: &Own<'_>) -> Verdict {
    let turns = items(&body["messages"]);
    check_calls(turns)?;
    for turn in turns {
        let content = &turn["content"];
        require(!items(content).is_empty() || !string(content).is_empty(), "a message has no content")?;
        let is_blank = blocks(turn, "text").any(|block| string(&block["text"]).trim().is_empty());
        require(!is_blank, "a text block is blank")?;
    }
    if rules == Rules::DeepSeek {
        let lacks_thinking =
            |turn| blocks(turn, "tool_use").next().is_some() && blocks(turn, "thinking").next().is_none();
        let thinks = body["thinking"]["type"] != "disabled";
        return require(!thinks || !turns.iter().any(lacks_thinking), "a turn with a call has no thinking");
    }
    check_schemas(body, "/input_schema")?;
    check_breakpoints(body)?;
    require(turns.last().is_some_and(|turn| turn["role"] == "user"), "the last message is not the user's")?;
    for (at, turn) in turns.iter().enumerate() {
        let ends_in_thinking =
            items(&turn["content"]).last().is_some_and(|block| block["type"] == "thinking");
        require(!ends_in_thinking, "a turn ends in thinking")?;
        for block in blocks(turn, "thinking") {
            let issued = own.by_signature(&block["signature"]);
            require(issued.is_none_or(|it| block["thinking"] == it.reasoning), "thinking was modified")?;
        }
        // The thinking that led to a call comes back with the call's result, unless it is no longer valid.
        let issued = blocks(turn, "tool_use").next().and_then(|call| own.by_first_call(&call["id"], body));
        if at + 2 == turns.len() && issued.is_some_and(|it| it.has_prefix(body, at)) {
            require(turn["content"][0]["type"] == "thinking", "the last call has lost its thinking")?;
        }
    }
    check_binding(body, own, signatures)
}

fn blocks<'a>(turn: &'a Value, kind: &'static str) -> impl Iterator<Item = &'a Value> {
    items(&turn["content"]).iter().filter(move |block| block["type"] == kind)
}

fn signatures(body: &Value) -> Vec<(usize, &Value)> {
    let turns = items(&body["messages"]).iter().enumerate();
    turns.flat_map(|(at, turn)| blocks(turn, "thinking").map(move |it| (at, &it["signature"]))).collect()
}

/// The results of a turn's calls open the next message.
fn check_calls(turns: &[Value]) -> Verdict {
    let (mut seen, mut unanswered) = (HashSet::new(), HashSet::new());
    for turn in turns {
        for (at, block) in items(&turn["content"]).iter().enumerate() {
            if block["type"] == "tool_result" {
                require(unanswered.remove(string(&block["tool_use_id"])), "a tool result has no call")?;
                require(at == 0 || turn["content"][at - 1]["type"] == "tool_result", "results come first")?;
            }
        }
        require(unanswered.is_empty(), "a tool call has no result")?;
        for id in blocks(turn, "tool_use").map(|call| string(&call["id"])) {
            let is_valid = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
            require(is_valid && !id.is_empty(), "a call id does not match ^[a-zA-Z0-9_-]+$")?;
            require(seen.insert(id), "a call id is used twice")?;
            unanswered.insert(id);
        }
    }
    require(unanswered.is_empty(), "a tool call has no result")
}
