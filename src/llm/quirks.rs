//! How endpoints differ, as data.

use super::{Failure, code};

/// A wire format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    ChatCompletions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Quirks {
    pub dialect: Dialect,
    /// Every assistant message must carry its reasoning, even when there was none.
    pub replays_reasoning: bool,
    /// Thinking is turned on and off by a `thinking` object.
    pub thinking_switch: bool,
    /// Each effort that may be asked for, and what is sent for it. `None` turns thinking off.
    pub efforts: &'static [(&'static str, Option<&'static str>)],
    /// The effort of a request when neither the route nor the endpoint names one.
    pub usual_effort: Option<&'static str>,
    pub max_tools: usize,
    pub max_tool_name: usize,
}

impl Quirks {
    pub(crate) const DEEPSEEK: Self = Self {
        dialect: Dialect::ChatCompletions,
        replays_reasoning: true,
        thinking_switch: true,
        efforts: &[
            ("off", None),
            ("low", Some("low")),
            ("medium", Some("high")),
            ("high", Some("high")),
            ("xhigh", Some("max")),
            ("max", Some("max")),
        ],
        usual_effort: Some("high"),
        max_tools: 128,
        max_tool_name: 64,
    };

    /// The effort to send when `asked` is wanted, or `None` for no thinking.
    pub(super) fn effort(&self, asked: Option<&str>) -> Result<Option<&'static str>, Failure> {
        let Some(asked) = asked else { return Ok(self.usual_effort) };
        let found = self.efforts.iter().find(|(name, _)| name.eq_ignore_ascii_case(asked));
        found.map(|&(_, sent)| sent).ok_or_else(|| {
            let names = self.efforts.iter().map(|&(name, _)| name).collect::<Vec<_>>().join(", ");
            let message = format!("the provider has no reasoning effort {asked:?}; use one of {names}");
            Failure::new(code::UNSUPPORTED_REASONING_EFFORT, message)
        })
    }

    /// Refuses tools that the provider would.
    pub(super) fn check_tools<'a>(
        &self,
        mut names: impl ExactSizeIterator<Item = &'a str>,
    ) -> Result<(), Failure> {
        let Self { max_tools, max_tool_name, .. } = *self;
        let is_valid = |name: &str| {
            (1..=max_tool_name).contains(&name.len())
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'))
        };
        let message = if names.len() > max_tools {
            format!("{} tools are enabled and the provider takes {max_tools}; disable some", names.len())
        } else if let Some(name) = names.find(|name| !is_valid(name)) {
            format!("rename the tool {name:?}: a name is 1 to {max_tool_name} ASCII letters, digits, _ or -")
        } else {
            return Ok(());
        };
        Err(Failure::new(code::INVALID_REQUEST, message))
    }
}

#[cfg(test)]
mod tests {
    use std::iter::repeat_n;

    use super::*;

    #[test]
    fn efforts_map_to_those_that_deepseek_has() {
        let effort = |asked| Quirks::DEEPSEEK.effort(asked);
        assert_eq!(effort(None), Ok(Some("high")));
        assert_eq!(effort(Some("off")), Ok(None));
        assert_eq!(effort(Some("Medium")), Ok(Some("high")));
        assert_eq!(effort(Some("xhigh")), Ok(Some("max")));
        assert_eq!(effort(Some("huge")).unwrap_err().code, code::UNSUPPORTED_REASONING_EFFORT);
    }

    #[test]
    fn too_many_tools_and_bad_names_are_refused() {
        let check = |name: &str, count| Quirks::DEEPSEEK.check_tools(repeat_n(name, count));
        assert_eq!(check(&"a".repeat(64), 128), Ok(()));
        assert!(check("a", 129).unwrap_err().message.contains("129 tools"));
        for name in ["", "a.b", "é", &"a".repeat(65)] {
            assert!(check(name, 1).unwrap_err().message.contains(&format!("{name:?}")));
        }
    }
}
