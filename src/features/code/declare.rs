//! Tools as TypeScript declarations.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use serde_json::Value;

use crate::agent::Tool;

pub(super) fn declarations(tools: &BTreeMap<String, Arc<dyn Tool>>) -> String {
    let mut text = "declare const tools: {\n".to_owned();
    for (name, tool) in tools {
        let (schema, returns) = (tool.schema(), tool.returns().unwrap_or("string"));
        let (about, arguments) = (comment(&schema.description), type_of(&schema.parameters));
        let _ = writeln!(text, "{about}\n{}(args: {arguments}): Promise<{returns}>", key(name));
    }
    text + "}\n"
}

fn comment(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("/** {} */ ", text.replace("*/", "* /")) }
}

fn key(name: &str) -> String {
    let is_identifier = name.starts_with(|c: char| c.is_alphabetic())
        && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    if is_identifier { name.to_owned() } else { Value::from(name).to_string() }
}

/// The TypeScript type for a JSON Schema, or `unknown` if it has no simple equivalent.
pub(crate) fn type_of(schema: &Value) -> String {
    let union = |options: Vec<String>| options.join(" | ");
    if let Some(constant) = schema.get("const") {
        constant.to_string()
    } else if let Some(values) = schema["enum"].as_array() {
        union(values.iter().map(Value::to_string).collect())
    } else if let Some(options) = schema["oneOf"].as_array().or(schema["anyOf"].as_array()) {
        union(options.iter().map(type_of).collect())
    } else if let Some(names) = schema["type"].as_array() {
        union(names.iter().map(|name| named_type(name, schema)).collect())
    } else {
        named_type(&schema["type"], schema)
    }
}

fn named_type(name: &Value, schema: &Value) -> String {
    match (name.as_str(), schema["properties"].as_object()) {
        (Some(name @ ("string" | "number" | "boolean" | "null")), _) => name.to_owned(),
        (Some("integer"), _) => "number".to_owned(),
        (Some("array"), _) => format!("Array<{}>", type_of(&schema["items"])),
        (Some("object"), Some(properties)) => {
            let member = |(name, member): (&String, &Value)| {
                let is_required = schema["required"]
                    .as_array()
                    .is_some_and(|names| names.iter().any(|other| other == name));
                let about = comment(member["description"].as_str().unwrap_or_default());
                format!("{about}{}{}: {}", key(name), if is_required { "" } else { "?" }, type_of(member))
            };
            format!("{{ {} }}", properties.iter().map(member).collect::<Vec<_>>().join("; "))
        }
        (Some("object"), None) => "Record<string, unknown>".to_owned(),
        _ => "unknown".to_owned(),
    }
}
