//! Rewrites a tool's schema into one that a provider accepts, since one bad schema fails every request.
//!
//! The result may allow more than the original. What it cannot express goes into a description for the model to
//! read, and arguments are still checked against the original.

use serde_json::{Map, Value, json};

use super::body::json;
use super::{Quirks, SchemaRules, ToolSchema};

type Object = Map<String, Value>;

const UNIONS: [&str; 3] = ["allOf", "anyOf", "oneOf"];
/// OpenAI refuses these at the top too.
const NOT_AT_TOP: [&str; 3] = ["not", "enum", "const"];
/// Keywords whose value is a schema or a list of schemas, and those whose value maps names to schemas.
const NESTED: [&str; 6] = ["items", "prefixItems", "additionalProperties", "allOf", "anyOf", "oneOf"];
const NAMED: [&str; 3] = ["properties", "$defs", "definitions"];
/// The subset of OpenAPI that Gemini's `Schema` type has.
const GEMINI_KEYWORDS: &str = "type title description nullable enum default properties required items anyOf \
    minimum maximum minItems maxItems minLength maxLength minProperties maxProperties pattern";
/// Limits on copying the targets of references, which may be cyclic or grow exponentially.
const MAX_COPIED_BYTES: usize = 256 << 10;
const MAX_REFERENCE_DEPTH: usize = 8;

impl ToolSchema {
    pub(super) fn parameters_for(&self, quirks: Quirks) -> Value {
        let mut schema = self.parameters.clone();
        if quirks.schemas == SchemaRules::Any {
            return schema;
        }
        let is_gemini = quirks.schemas == SchemaRules::Gemini;
        if is_gemini || ["$ref"].iter().chain(&UNIONS).any(|keyword| schema.get(keyword).is_some()) {
            References { root: &self.parameters, open: Vec::new(), left: MAX_COPIED_BYTES }
                .inline(&mut schema);
        }
        let Value::Object(mut top) = schema else { return json!({ "type": "object", "properties": {} }) };
        let refused = UNIONS.iter().chain(&NOT_AT_TOP).filter_map(|key| top.get_key_value(*key));
        let refused: Object = refused.map(|(key, value)| (key.clone(), value.clone())).collect();
        merge_branches(&mut top, &UNIONS);
        top.retain(|key, _| !NOT_AT_TOP.contains(&key.as_str()));
        describe(&mut top, refused);
        top.insert("type".to_owned(), "object".into());
        top.entry("properties").or_insert_with(|| json!({}));
        repair(&mut top, is_gemini);
        top.into()
    }
}

struct References<'a> {
    root: &'a Value,
    /// The references whose targets are being copied.
    open: Vec<String>,
    /// The bytes that may still be copied.
    left: usize,
}

impl References<'_> {
    /// Replaces each reference with its target. One that leads nowhere, or past a limit, allows any value.
    fn inline(&mut self, schema: &mut Value) {
        let Value::Object(object) = schema else { return };
        let depth = self.open.len();
        while let Some(Value::String(reference)) = object.shift_remove("$ref") {
            let target = reference.strip_prefix('#').and_then(|path| self.root.pointer(path)?.as_object());
            let may_copy =
                self.left > 0 && self.open.len() < MAX_REFERENCE_DEPTH && !self.open.contains(&reference);
            for (key, value) in target.into_iter().flatten().filter(|(key, _)| may_copy || *key == "type") {
                object.entry(key).or_insert_with(|| value.clone());
            }
            if may_copy {
                self.left = self.left.saturating_sub(json(&target).len());
            }
            self.open.push(reference);
        }
        object.retain(|key, _| !matches!(key.as_str(), "$defs" | "definitions"));
        children(object).into_iter().for_each(|child| self.inline(child));
        self.open.truncate(depth);
    }
}

fn children(schema: &mut Object) -> Vec<&mut Value> {
    let mut children = Vec::new();
    for (key, value) in schema {
        let (is_nested, is_named) = (NESTED.contains(&key.as_str()), NAMED.contains(&key.as_str()));
        if is_named {
            children.extend(value.as_object_mut().into_iter().flat_map(Object::values_mut));
        } else if is_nested {
            match value {
                Value::Array(list) => children.extend(list),
                single => children.push(single),
            }
        }
    }
    children
}

/// Removes the `unions`, and gives `schema` the properties of their branches.
fn merge_branches(schema: &mut Object, unions: &[&str]) {
    for &union in unions {
        let Some(Value::Array(mut branches)) = schema.shift_remove(union) else { continue };
        let mut shapes = indexmap::IndexMap::<String, Vec<Value>>::new();
        let mut required: Option<Vec<Value>> = None;
        for branch in branches.iter_mut().filter_map(Value::as_object_mut) {
            merge_branches(branch, unions);
            for (name, shape) in branch.get("properties").and_then(Value::as_object).into_iter().flatten() {
                let known = shapes.entry(name.clone()).or_default();
                if !known.contains(shape) {
                    known.push(shape.clone());
                }
            }
            let names = required_of(branch);
            match &mut required {
                None => required = Some(names),
                Some(so_far) if union == "allOf" => so_far.extend(names),
                Some(so_far) => so_far.retain(|name| names.contains(name)),
            }
            if union == "allOf" {
                for (key, value) in
                    branch.iter().filter(|(key, _)| ["type", "enum", "items"].contains(&key.as_str()))
                {
                    schema.entry(key).or_insert_with(|| value.clone());
                }
            }
        }
        for (name, mut shapes) in shapes {
            let shape = if shapes.len() == 1 { shapes.remove(0) } else { json!({ "anyOf": shapes }) };
            if let Value::Object(properties) = schema.entry("properties").or_insert_with(|| json!({})) {
                properties.entry(name).or_insert(shape);
            }
        }
        let mut names = required_of(schema);
        for name in required.into_iter().flatten() {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        if !names.is_empty() {
            schema.insert("required".to_owned(), names.into());
        }
    }
}

fn required_of(schema: &Object) -> Vec<Value> {
    schema.get("required").and_then(Value::as_array).cloned().unwrap_or_default()
}

/// Adds rules that `schema` can no longer hold to its description.
fn describe(schema: &mut Object, rules: Object) {
    if !rules.is_empty() {
        let before = schema.get("description").and_then(Value::as_str).unwrap_or_default();
        let text = format!("{before} Must also match this JSON Schema: {}", Value::from(rules));
        schema.insert("description".to_owned(), text.trim_start().into());
    }
}

fn repair(schema: &mut Object, is_gemini: bool) {
    if is_gemini {
        narrow_for_gemini(schema);
    }
    // OpenAI and Gemini refuse an array that does not say what it holds.
    if schema.get("type").is_some_and(|kind| kind == "array") {
        schema.entry("items").or_insert_with(|| json!({}));
    }
    for child in children(schema) {
        match child {
            Value::Object(child) => repair(child, is_gemini),
            _ if is_gemini => *child = json!({}),
            _ => {}
        }
    }
}

fn narrow_for_gemini(schema: &mut Object) {
    merge_branches(schema, &["allOf"]);
    if let Some(branches) = schema.shift_remove("oneOf") {
        schema.entry("anyOf").or_insert(branches);
    }
    if let Some(value) = schema.shift_remove("const") {
        schema.insert("enum".to_owned(), json!([value]));
    }
    if let Some(mut kinds) = schema.get("type").and_then(Value::as_array).cloned() {
        schema.shift_remove("type");
        if kinds.iter().any(|kind| kind == "null") {
            kinds.retain(|kind| kind != "null");
            schema.insert("nullable".to_owned(), true.into());
        }
        if let [kind] = &kinds[..] {
            schema.insert("type".to_owned(), kind.clone());
        } else if !kinds.is_empty() {
            schema
                .entry("anyOf")
                .or_insert_with(|| kinds.iter().map(|kind| json!({ "type": kind })).collect());
        }
    }
    let properties = schema.get("properties").cloned().unwrap_or_default();
    let mut rules = Object::new();
    schema.retain(|key, value| {
        let mut items = value.as_array().into_iter().flatten();
        let fits = match key.as_str() {
            "enum" => items.all(Value::is_string),
            "required" => items.all(|name| name.as_str().is_some_and(|name| properties.get(name).is_some())),
            "items" => value.is_object(),
            key => GEMINI_KEYWORDS.split(' ').any(|keyword| keyword == key),
        };
        let says_little = key.starts_with('$') || (key == "additionalProperties" && value.is_boolean());
        if !fits && !says_little {
            rules.insert(key.clone(), value.take());
        }
        fits
    });
    if schema.contains_key("enum") {
        schema.entry("type").or_insert_with(|| "string".into());
    }
    describe(schema, rules);
}
