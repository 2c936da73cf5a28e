//! The rules of the providers that speak Chat Completions. `Request::refusal` has those that apply to every test.

use serde_json::Value;

use super::{Own, Rules, Verdict, check_binding, check_breakpoints, check_schemas, items, require, string};

/// What Gemini takes in place of a signature, on a call that it did not make.
const GEMINI_PLACEHOLDERS: [&str; 2] =
    ["skip_thought_signature_validator", "context_engineering_is_the_way_to_go"];

pub(super) fn check(rules: Rules, body: &Value, own: &Own<'_>) -> Verdict {
    let turns = items(&body["messages"]);
    let replies = || turns.iter().enumerate().filter(|(_, turn)| turn["role"] == "assistant");
    let current_turn = turns.iter().rposition(|turn| turn["role"] == "user").unwrap_or(0);
    for (at, reply) in replies() {
        let (calls, content) = (items(&reply["tool_calls"]), &reply["content"]);
        let is_empty = calls.is_empty() && string(content).is_empty() && items(content).is_empty();
        require(!is_empty, "an assistant message has neither content nor calls")?;
        let first_call = &reply["tool_calls"][0];
        let issued = own.by_first_call(&first_call["id"], body);
        match rules {
            Rules::DeepSeek => require(
                issued.is_none_or(|it| reply["reasoning_content"] == it.reasoning),
                "reasoning_content was not passed back",
            )?,
            Rules::Gemini if at > current_turn && !calls.is_empty() => {
                let signature = &first_call["extra_content"]["google"]["thought_signature"];
                let is_valid = match issued {
                    Some(issued) => *signature == issued.stamp.signature(),
                    None => {
                        own.by_signature(signature).is_some()
                            || GEMINI_PLACEHOLDERS.contains(&string(signature))
                    }
                };
                require(is_valid, "a function call is missing its thought_signature")?;
            }
            Rules::OpenAi => {
                require(calls.iter().all(|call| string(&call["id"]).len() <= 40), "a call id is too long")?;
            }
            Rules::OpenRouter if at > current_turn => {
                let Some(issued) = issued.filter(|it| it.has_prefix(body, at)) else { continue };
                // Claude checks the signature against the whole text, so the streamed pieces must be joined.
                let is_whole = items(&reply["reasoning_details"]).iter().any(|detail| {
                    detail["text"] == issued.reasoning && detail["signature"] == issued.stamp.signature()
                });
                require(is_whole, "reasoning_details were not passed back")?;
            }
            _ => {}
        }
    }
    match rules {
        Rules::OpenAi => check_schemas(body, "/function/parameters"),
        // OpenRouter passes the request on, so Anthropic's rules apply to Claude there too.
        Rules::OpenRouter if string(&body["model"]).starts_with("anthropic/") => {
            check_schemas(body, "/function/parameters")?;
            check_breakpoints(body)?;
            check_binding(body, own, signatures)
        }
        _ => Ok(()),
    }
}

fn signatures(body: &Value) -> Vec<(usize, &Value)> {
    let turns = items(&body["messages"]).iter().enumerate();
    let details =
        turns.flat_map(|(at, turn)| items(&turn["reasoning_details"]).iter().map(move |it| (at, it)));
    details.map(|(at, detail)| (at, &detail["signature"])).collect()
}
