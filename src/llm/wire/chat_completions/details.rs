//! Joins the streamed pieces of OpenRouter's `reasoning_details` into the entries that it wants back.

use serde_json::Value;

/// The members that arrive in pieces. Encrypted entries arrive whole.
const STREAMED: [&str; 2] = ["text", "summary"];

pub(super) fn add(entries: &mut Vec<Value>, piece: Value) {
    let Value::Object(members) = &piece else { return };
    let Some(entry) = entries.last_mut().filter(|entry| continues(entry, &piece)) else {
        entries.push(piece);
        return;
    };
    for (key, value) in members {
        match (&mut entry[key], value) {
            (Value::String(text), Value::String(more)) if STREAMED.contains(&key.as_str()) => {
                text.push_str(more)
            }
            (known, _) => {
                if is_blank(known) {
                    *known = value.clone();
                }
            }
        }
    }
}

/// The bytes that a piece adds, without the members that every piece of text repeats.
pub(super) fn size(piece: &Value) -> usize {
    let text = STREAMED.iter().find_map(|key| piece[key].as_str()).filter(|text| !text.is_empty());
    text.map_or_else(|| piece.to_string().len(), str::len)
}

/// A signature ends its entry.
fn continues(entry: &Value, piece: &Value) -> bool {
    let agrees = |key: &str| is_blank(&entry[key]) || is_blank(&piece[key]) || entry[key] == piece[key];
    matches!(piece["type"].as_str(), Some("reasoning.text" | "reasoning.summary"))
        && ["type", "index", "id", "signature"].into_iter().all(agrees)
        && (is_blank(&entry["signature"]) || is_blank(&piece["text"]))
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || value.as_str() == Some("")
}
