//! A group's `matcher`: the tools, or other subjects, for which its hooks run.

use fancy_regex::Regex;

use super::event::Program;

#[derive(Clone)]
pub(super) enum Matcher {
    All,
    Names(Vec<String>),
    /// It may match anywhere in a name.
    Pattern(Regex),
}

impl Matcher {
    pub(super) fn new(text: &str, program: Program) -> Result<Self, String> {
        let text = text.trim();
        let is_list = text.chars().all(|c| c.is_ascii_alphanumeric() || "_|, ".contains(c));
        Ok(if matches!(text, "" | "*") {
            Self::All
        } else if is_list && program == Program::ClaudeCode {
            let names = text.split(['|', ',', ' ']).filter(|name| !name.is_empty());
            Self::Names(names.map(str::to_owned).collect())
        } else {
            Self::Pattern(Regex::new(text).map_err(|error| error.to_string())?)
        })
    }

    pub(super) fn selects(&self, name: &str) -> bool {
        match self {
            Self::All => true,
            Self::Names(names) => names.iter().any(|listed| listed == name),
            // A pattern that backtracks past its limit must not turn a guard off.
            Self::Pattern(pattern) => pattern.is_match(name).unwrap_or(true),
        }
    }
}
