//! Fuzz checks for a script's `meta` header, and for the measure of nesting.

use std::path::Path;

pub(crate) use super::typescript::fuzz::typescript;
use super::{Nesting, Script};

/// Parsing keeps the number of lines, and an error names a line that exists.
pub fn header(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let lines = |text: &str| text.split('\n').count();
    match Script::from_file("input", text.to_string()) {
        Ok(script) => {
            assert_eq!(lines(&script.source), lines(&text));
            let Some(meta) = script.meta else { return false };
            let written = format!("export const meta = {}", serde_json::to_string(&meta).unwrap());
            assert_eq!(Script::from_file("output", written).unwrap().meta, Some(meta));
            true
        }
        Err(fault) => {
            assert!(fault.line.is_none_or(|line| (1..=lines(&text)).contains(&(line as usize))));
            false
        }
    }
}

/// Checks that a refusal names a line that exists.
pub(crate) fn nesting(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let Err(fault) = Nesting::measure(Path::new("input"), &text) else { return true };
    assert!((1..=text.split('\n').count()).contains(&(fault.line.unwrap() as usize)));
    false
}
