//! Fuzz target for the search of sessions.

use grep_searcher::{Searcher, sinks};
use serde_json::json;

use super::{Words, text};

/// JSON as programs write it that escape all they can.
fn in_ascii(json: &str) -> String {
    let spell = |unit: u16| match u8::try_from(unit) {
        Ok(b'/') => r"\/".to_owned(),
        Ok(byte) if byte.is_ascii() && !b"<>&'".contains(&byte) => char::from(byte).to_string(),
        _ => format!(r"\u{unit:04X}"),
    };
    json.encode_utf16().map(spell).collect()
}

/// Checks that any text is found by the words of its first line, however a log spells it.
pub fn search(bytes: &[u8]) -> bool {
    drop(text::of_line(bytes));
    let said = String::from_utf8_lossy(bytes);
    let Ok(words) = Words::new(&said.lines().next().unwrap_or_default().to_ascii_uppercase()) else {
        return false;
    };
    let arguments = json!({ "text": said }).to_string();
    for (kind, data) in [
        ("user/message", json!({ "content": [{ "type": "text", "text": said }] })),
        ("tool/call", json!({ "name": "write", "arguments": in_ascii(&arguments) })),
        ("tool/call", json!({ "name": "write", "arguments": arguments })),
    ] {
        let line = json!({ "type": kind, "seq": 0, "time": 0, "data": data }).to_string();
        for line in [in_ascii(&line), line] {
            let mut is_found = false;
            let sink = sinks::Bytes(|_, line: &[u8]| {
                is_found = words.may_be_in(line);
                Ok(false)
            });
            Searcher::new().search_slice(&words.longest_in_log, line.as_bytes(), sink).unwrap();
            let (_, text) = text::of_line(line.as_bytes()).unwrap().unwrap();
            assert!(is_found && words.phrases_in(&text) > Some(0), "{line}");
            assert!(words.snippet(&text, 9).chars().count() <= 9);
        }
    }
    true
}
