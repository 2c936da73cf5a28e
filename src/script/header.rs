//! The `export const meta = {...}` statement that may open a script file.

use serde_json::Value;

use super::literal::{Parser, SyntaxError};

const EXPORT: &str = "export";

/// Where the header lies in a script.
pub(super) struct Header {
    pub start: usize,
    after_name: usize,
}

impl Header {
    /// Finds the header, if it is the first statement.
    pub(super) fn find(source: &str) -> Option<Self> {
        let mut parser = Parser::new(source, 0);
        parser.skip_blanks();
        let start = parser.offset();
        let found = [EXPORT, "const", "meta"].iter().all(|word| parser.word() == *word);
        found.then(|| Self { start, after_name: parser.offset() })
    }

    /// Reads the header's object without running any code.
    pub(super) fn value(&self, source: &str) -> Result<Value, SyntaxError> {
        let mut parser = Parser::new(source, self.after_name);
        parser.expect('=')?;
        parser.expect('{')?;
        let value = parser.object(1)?;
        let end = parser.offset();
        parser.skip_blanks();
        let next = parser.offset();
        if next == source.len() || source[end..next].contains('\n') || parser.eat(';') {
            Ok(value)
        } else {
            Err(parser.expected("the end of the statement"))
        }
    }

    /// Overwrites `export` with spaces, which leaves a plain constant and keeps every offset.
    pub(super) fn make_local(&self, source: &mut String) {
        source.replace_range(self.start..self.start + EXPORT.len(), &" ".repeat(EXPORT.len()));
    }
}
