//! The fuzz target for a hooks file, and for what a hook prints.

use serde_json::Value;

use super::event::{Event, Program};
use super::file;
use super::outcome::Outcome;
use crate::base::{SourceFile, Warnings};

/// A hook or an error names a line that exists, and broken JSON is never taken for an answer.
pub fn hooks(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    if text.starts_with('{') && Outcome::read(Event::PreToolUse, &text, &Value::Null).is_ok() {
        assert!(serde_json::from_str::<serde::de::IgnoredAny>(text.trim()).is_ok());
    }
    let lines = 1..=text.split('\n').count();
    match file::read(&SourceFile::embedded("input", &text), Program::ClaudeCode, &Warnings::new(|_| {})) {
        Ok(hooks) => {
            assert!(
                hooks.iter().all(|hook| lines.contains(&hook.at.line) && !hook.command.trim().is_empty())
            );
            true
        }
        Err(problem) => {
            assert!(problem.fix.is_some() && lines.contains(&problem.places[0].line), "{problem}");
            assert!(problem.to_string().starts_with("input:"));
            false
        }
    }
}
