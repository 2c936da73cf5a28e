//! Some models send an object or an array as a string that holds JSON.

use serde_json::Value;

use super::Agent;
use crate::base::parse_json;

/// The `arguments` of a call of `tool`, as its schema means them. Guards must see what the tool will get.
pub(super) fn decoded(agent: &Agent, tool: &str, mut arguments: Value) -> Value {
    if holds_json_text(&arguments)
        && let Some(tool) = agent.scope.tools().remove(tool)
    {
        let mut decoded = arguments.clone();
        decode(&mut decoded, &tool.schema().parameters);
        // Text inside nested values could otherwise get past the limit on nesting.
        arguments = parse_json(&decoded.to_string()).unwrap_or(arguments);
    }
    arguments
}

fn holds_json_text(value: &Value) -> bool {
    match value {
        Value::String(text) => text.trim_start().starts_with(['{', '[']),
        Value::Object(members) => members.values().any(holds_json_text),
        Value::Array(items) => items.iter().any(holds_json_text),
        _ => false,
    }
}

/// Parses each string in `value` that stands where `schema` wants an object or an array, and that holds one.
fn decode(value: &mut Value, schema: &Value) {
    if let Value::String(text) = value
        && text.trim_start().starts_with(['{', '['])
        && !allows(schema, "string")
        && let Ok(parsed) = parse_json(text)
        && allows(schema, if parsed.is_array() { "array" } else { "object" })
    {
        *value = parsed;
    }
    match value {
        Value::Object(members) => {
            for (key, member) in members {
                decode(member, &schema["properties"][key]);
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| decode(item, &schema["items"])),
        _ => {}
    }
}

fn allows(schema: &Value, kind: &str) -> bool {
    let options = |keyword: &str| schema[keyword].as_array().into_iter().flatten();
    schema["type"] == kind
        || options("type").any(|option| option == kind)
        || options("anyOf").chain(options("oneOf")).any(|option| allows(option, kind))
}
