//! Generates sample values from a JSON Schema. They may not match it, so the caller validates them.

use serde_json::{Map, Value, json};

use super::pattern;

/// How many choices among `oneOf`, `anyOf` and `enum` are tried.
const VARIANTS: usize = 8;
/// These limit the work on a recursive or very large schema.
const MAX_DEPTH: usize = 48;
const MAX_VALUES: usize = 20_000;
const MAX_CHARS: u64 = 10_000;

const FORMATS: [(&str, &str); 9] = [
    ("date-time", "2000-01-01T00:00:00Z"),
    ("date", "2000-01-01"),
    ("time", "00:00:00Z"),
    ("duration", "P1D"),
    ("email", "someone@example.com"),
    ("hostname", "example.com"),
    ("ipv4", "192.0.2.1"),
    ("uri", "https://example.com/"),
    ("uuid", "00000000-0000-4000-8000-000000000000"),
];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Fill {
    /// An item in each list, `true`, 1, and the first of an enum.
    Full,
    /// Empty lists, `false`, 0, and the last of an enum.
    Empty,
}

/// Candidate values, likeliest first: those with every property, then those with only the required ones.
pub(super) fn candidates(root: &Value, fill: Fill) -> impl Iterator<Item = Value> {
    (0..2 * VARIANTS).map(move |attempt| {
        let mut sampler =
            Sampler { root, fill, variant: attempt % VARIANTS, open: Vec::new(), left: MAX_VALUES };
        sampler.value(root, Place { name: "answer", index: 0, depth: 0, is_minimal: attempt >= VARIANTS })
    })
}

struct Sampler<'a> {
    root: &'a Value,
    fill: Fill,
    variant: usize,
    /// The stack of `$ref`s being expanded, for detecting recursion.
    open: Vec<String>,
    left: usize,
}

#[derive(Clone, Copy)]
struct Place<'a> {
    /// The nearest property, which a string is named after.
    name: &'a str,
    /// The index in the enclosing array, used to make its items differ.
    index: usize,
    depth: usize,
    /// Generate only what the schema requires, so that recursion ends.
    is_minimal: bool,
}

impl Sampler<'_> {
    fn value(&mut self, schema: &Value, mut at: Place<'_>) -> Value {
        at.depth += 1;
        if at.depth > MAX_DEPTH || self.left == 0 {
            return Value::Null;
        }
        self.left -= 1;
        let mut rest = schema.as_object().cloned().unwrap_or_default();
        if let Some(Value::String(target)) = rest.remove("$ref") {
            merge(&mut rest, target.strip_prefix('#').and_then(|path| self.root.pointer(path)));
            at.is_minimal |= self.open.contains(&target);
            self.open.push(target);
            let value = self.value(&rest.into(), at);
            self.open.pop();
            return value;
        }
        if let Some(Value::Array(mut parts)) = rest.remove("allOf") {
            // One at a time, since each part may have a reference or a choice of its own.
            let part = parts.pop();
            merge(&mut rest, part.as_ref());
            merge(&mut rest, (!parts.is_empty()).then(|| json!({ "allOf": parts })).as_ref());
            return self.value(&rest.into(), at);
        }
        if let Some(Value::Array(mut branches)) = rest.remove("oneOf").or_else(|| rest.remove("anyOf")) {
            branches.sort_by_key(|branch| (branch["type"] == "null") != at.is_minimal);
            merge(&mut rest, branches.iter().cycle().nth(self.variant));
            return self.value(&rest.into(), at);
        }
        self.plain(schema, at)
    }

    fn plain(&mut self, schema: &Value, at: Place<'_>) -> Value {
        if let Some(value) = schema.get("const") {
            return value.clone();
        }
        if let Some(options) = schema["enum"].as_array() {
            let nth = self.variant + at.index;
            let chosen = match self.fill {
                Fill::Full => options.iter().cycle().nth(nth),
                Fill::Empty => options.iter().rev().cycle().nth(nth),
            };
            return chosen.cloned().unwrap_or_default();
        }
        match kind(schema, at.is_minimal) {
            "object" => self.object(schema, at),
            "array" => self.array(schema, at),
            "integer" => self.number(schema, at, true),
            "number" => self.number(schema, at, false),
            "boolean" => ((self.fill == Fill::Full) == at.index.is_multiple_of(2)).into(),
            "null" => Value::Null,
            _ => string(schema, at).into(),
        }
    }

    fn object(&mut self, schema: &Value, at: Place<'_>) -> Value {
        let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let declared = schema["properties"].as_object().into_iter().flatten();
        let optional =
            declared.filter(|(_, schema)| !at.is_minimal && **schema != false).map(|(name, _)| name.as_str());
        let mut members = Map::new();
        for name in optional.chain(required) {
            if !members.contains_key(name) {
                let member = schema["properties"].get(name).unwrap_or(&schema["additionalProperties"]);
                members.insert(name.to_owned(), self.value(member, Place { name, ..at }));
            }
        }
        for index in members.len()..count(&schema["minProperties"]).unwrap_or(0).min(self.left) {
            members.insert(format!("key{index}"), self.value(&schema["additionalProperties"], at));
        }
        members.into()
    }

    fn array(&mut self, schema: &Value, at: Place<'_>) -> Value {
        let tuple =
            schema["prefixItems"].as_array().or(schema["items"].as_array()).map_or(&[][..], Vec::as_slice);
        let wanted = tuple.len().max(usize::from(self.fill == Fill::Full && !at.is_minimal));
        let length = wanted.max(count(&schema["minItems"]).unwrap_or(0));
        let length = length.min(count(&schema["maxItems"]).unwrap_or(usize::MAX)).min(self.left);
        let item = schema.get("items").unwrap_or(&schema["contains"]);
        let items = (0..length).map(|index| {
            self.value(tuple.get(index).unwrap_or(item), Place { index: at.index + index, ..at })
        });
        items.collect()
    }

    fn number(&self, schema: &Value, at: Place<'_>, is_whole: bool) -> Value {
        let bound = |key: &str, default| schema[key].as_f64().unwrap_or(default);
        let (least, above) = (bound("minimum", f64::MIN), bound("exclusiveMinimum", f64::MIN));
        let (most, below) = (bound("maximum", f64::MAX), bound("exclusiveMaximum", f64::MAX));
        let (low, high, step) = (least.max(above), most.min(below), bound("multipleOf", 1.0));
        let near = f64::from(self.fill == Fill::Full).max(low).min(high);
        let first = (near / step).ceil();
        let multiples = [at.index as f64 + f64::from(near == above), -(at.index as f64), 1.0, -1.0];
        let fits = |n: &f64| {
            (least..=most).contains(n) && above < *n && *n < below && (!is_whole || n.fract() == 0.0)
        };
        let number = multiples
            .into_iter()
            .map(|offset| (first + offset) * step)
            .find(fits)
            .unwrap_or(low.midpoint(high));
        if number == (number as i64) as f64 { (number as i64).into() } else { number.into() }
    }
}

fn kind(schema: &Value, is_minimal: bool) -> &str {
    let has = |keys: &[&str]| keys.iter().any(|key| schema.get(key).is_some());
    match &schema["type"] {
        Value::String(kind) => kind,
        Value::Array(kinds) => kinds
            .iter()
            .filter_map(Value::as_str)
            .min_by_key(|&kind| (kind == "null") != is_minimal)
            .unwrap_or("null"),
        _ if has(&["properties", "required"]) => "object",
        _ if has(&["items", "prefixItems"]) => "array",
        _ if has(&["minimum", "maximum"]) => "number",
        _ => "string",
    }
}

fn string(schema: &Value, at: Place<'_>) -> String {
    let least = schema["minLength"].as_u64().unwrap_or(0).min(MAX_CHARS) as usize;
    let most = count(&schema["maxLength"]).unwrap_or(usize::MAX);
    let matching = schema["pattern"].as_str().and_then(|source| {
        let mut texts = [1 + at.index, least / 2, least, 0]
            .into_iter()
            .filter_map(|repeats| pattern::example(source, repeats as u32));
        texts.find(|text| (least..=most).contains(&text.chars().count()))
    });
    let formatted =
        FORMATS.iter().find(|(name, _)| schema["format"] == *name).map(|&(_, text)| text.to_owned());
    matching.or(formatted).unwrap_or_else(|| {
        let number = if at.index == 0 { String::new() } else { format!("{}-", at.index + 1) };
        format!("{:x<least$}", format!("{number}example-{}", at.name)).chars().take(most).collect()
    })
}

fn count(value: &Value) -> Option<usize> {
    value.as_u64()?.try_into().ok()
}

/// Adds the constraints of `other` to `schema`.
fn merge(schema: &mut Map<String, Value>, other: Option<&Value>) {
    for (key, value) in other.and_then(Value::as_object).into_iter().flatten() {
        match (schema.get_mut(key), value) {
            (Some(Value::Object(ours)), Value::Object(_)) => merge(ours, Some(value)),
            (Some(Value::Array(ours)), Value::Array(theirs)) if key == "required" || key == "allOf" => {
                ours.extend_from_slice(theirs);
            }
            _ => drop(schema.insert(key.clone(), value.clone())),
        }
    }
}
