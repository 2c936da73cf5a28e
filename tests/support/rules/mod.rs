//! The rules that providers document for a request's history. They follow the providers' docs, not qdsh's encoders.

mod chat;
mod messages;
mod responses;

use serde_json::Value;

use super::{Reply, Request};

/// Whose rules an endpoint enforces, and how it signs its reasoning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rules {
    Anthropic,
    DeepSeek,
    Gemini,
    OpenAi,
    OpenRouter,
    /// A server with no rules of its own, whose call ids are too long or too odd for the others.
    Gateway,
}

/// Makes the signature and the call ids of one reply unique.
#[derive(Clone, Copy)]
pub(super) struct Stamp {
    pub rules: Rules,
    serial: usize,
}

impl Stamp {
    /// Valid base64, and never a part of another signature.
    pub(super) fn signature(self) -> String {
        format!("signed{:06}", self.serial)
    }

    pub(super) fn call_id(self, index: usize) -> String {
        match self.rules {
            Rules::Gateway => format!("functions.{}:{}.{index}", "tool".repeat(16), self.serial),
            _ => format!("call_{}_{index}", self.serial),
        }
    }
}

/// A reply that was given, with the request that it answered.
struct Issued {
    stamp: Stamp,
    request: Request,
    reasoning: String,
}

/// Several providers behind one fake model. The first segment of a request's path names the provider.
#[derive(Default)]
pub struct Providers {
    issued: Vec<Issued>,
}

type Verdict = Result<(), &'static str>;

impl Providers {
    pub fn sign(&mut self, rules: Rules, request: &Request, reply: Reply) -> Reply {
        let stamp = Stamp { rules, serial: request.index };
        self.issued.push(Issued { stamp, request: request.clone(), reasoning: reply.reasoning.clone() });
        Reply { stamp: Some(stamp), ..reply }
    }

    /// Says why the provider would answer 400, if it would.
    pub fn check(&self, rules: Rules, request: &Request) -> Verdict {
        let (own, foreign): (Vec<_>, Vec<_>) =
            self.issued.iter().partition(|each| each.request.provider() == request.provider());
        let body = request.body.to_string();
        require(
            !foreign.iter().any(|each| body.contains(&each.stamp.signature())),
            "the request holds another provider's signature",
        )?;
        let own = Own(own);
        match request.path.rsplit('/').next() {
            Some("messages") => messages::check(rules, &request.body, &own),
            Some("responses") => responses::check(&request.body, &own),
            _ => chat::check(rules, &request.body, &own),
        }
    }
}

/// What one provider has issued.
struct Own<'a>(Vec<&'a Issued>);

impl Own<'_> {
    fn by_signature(&self, signature: &Value) -> Option<&Issued> {
        self.0.iter().copied().find(|each| *signature == each.stamp.signature())
    }

    /// The reply whose first call has this id, if it came from the model that `body` asks for.
    fn by_first_call(&self, id: &Value, body: &Value) -> Option<&Issued> {
        let found = self.0.iter().copied().find(|each| *id == each.stamp.call_id(0));
        found.filter(|each| each.request.body["model"] == body["model"])
    }
}

fn require(holds: bool, otherwise: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(otherwise) }
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Anthropic and OpenAI take only a plain object at the top of a tool's schema.
fn check_schemas(body: &Value, pointer: &str) -> Verdict {
    for tool in items(&body["tools"]) {
        let schema = tool.pointer(pointer).ok_or("a tool has no schema")?;
        require(schema["type"] == "object", "a tool's schema is not an object")?;
        let has_union = ["oneOf", "anyOf", "allOf"].iter().any(|word| schema.get(word).is_some());
        require(!has_union, "a tool's schema has a union at its top")?;
    }
    Ok(())
}

fn check_breakpoints(body: &Value) -> Verdict {
    let count = body.to_string().matches(r#""cache_control":"#).count();
    require(count <= 4, "there are more than 4 cache breakpoints")
}

/// What Claude binds a thinking block to: the system prompt, the tools, and the messages before `end`. Cache
/// breakpoints and earlier thinking are no part of it.
fn prefix(body: &Value, end: usize) -> Value {
    fn clean(value: &mut Value) {
        match value {
            Value::Array(list) => {
                list.retain(|block| block["type"] != "thinking");
                list.iter_mut().for_each(clean);
            }
            Value::Object(object) => {
                object
                    .retain(|key, _| !["cache_control", "reasoning", "reasoning_details"].contains(&&**key));
                // A string is short for one text block.
                if let Some(content) = object.get_mut("content").filter(|content| content.is_string()) {
                    *content = serde_json::json!([{ "type": "text", "text": content.take() }]);
                }
                object.values_mut().for_each(clean);
            }
            _ => {}
        }
    }
    let mut prefix = serde_json::json!([body["system"], body["tools"], items(&body["messages"])[..end]]);
    clean(&mut prefix);
    prefix
}

impl Issued {
    fn has_prefix(&self, body: &Value, end: usize) -> bool {
        let then = &self.request.body;
        prefix(then, items(&then["messages"]).len()) == prefix(body, end)
    }
}

/// Claude's "preserved thinking". `signatures` lists each signature of a body with the index of its message.
/// Blocks may be removed from the start or the end of the history, but not from its middle.
fn check_binding(body: &Value, own: &Own<'_>, signatures: fn(&Value) -> Vec<(usize, &Value)>) -> Verdict {
    let mut previous = None;
    for (at, signature) in signatures(body) {
        let issued = own.by_signature(signature).ok_or("a thinking block has an invalid signature")?;
        let previous_then = signatures(&issued.request.body).pop().map(|(_, signature)| signature);
        require(issued.has_prefix(body, at), "a thinking block is bound to a different conversation")?;
        require(
            previous.is_none() || previous == previous_then,
            "a thinking block between others is missing",
        )?;
        previous = Some(signature);
    }
    Ok(())
}
