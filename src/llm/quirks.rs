//! How endpoints differ, as data.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::{Code, Failure};

/// A wire format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    ChatCompletions,
    Messages,
}

/// How a request asks for thinking.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Thinking {
    /// The dialect's standard field for reasoning effort.
    Effort,
    /// The effort field, plus a `thinking` object that turns thinking on or off.
    Switch,
    /// `reasoning: { effort }`, in Chat Completions.
    Nested,
    /// `enable_thinking`, in Chat Completions.
    Flag,
    /// `enable_thinking` inside `chat_template_kwargs`, as local servers expect.
    TemplateFlag,
    /// A number of tokens, in Messages.
    Budget,
}

/// How long a prompt is cached by a provider that caches only when asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Retention {
    None,
    Short,
    Long,
}

/// The tokens of thinking for each effort.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Budgets {
    pub minimal: Option<u32>,
    pub low: Option<u32>,
    pub medium: Option<u32>,
    pub high: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Quirks {
    pub dialect: Dialect,
    /// Reasoning is sent back even without a signature. In Chat Completions, the field is sent even when empty.
    pub replays_reasoning: bool,
    pub thinking: Thinking,
    /// Maps each accepted effort name to the value that is sent. `None` asks for no thinking.
    pub efforts: &'static [(&'static str, Option<&'static str>)],
    /// `reasoning_effort` is accepted.
    pub sends_effort: bool,
    /// The output limit is called `max_completion_tokens`.
    pub completion_limit: bool,
    /// `stream_options` is accepted.
    pub asks_usage: bool,
    pub temperature: bool,
    /// What `cache_control` asks for, in Messages.
    pub retention: Retention,
    pub max_tools: usize,
    pub max_tool_name: usize,
}

impl Quirks {
    /// What any OpenAI-compatible server takes.
    pub(crate) const COMPATIBLE: Self = Self {
        dialect: Dialect::ChatCompletions,
        replays_reasoning: false,
        thinking: Thinking::Effort,
        efforts: &[
            ("off", None),
            ("minimal", Some("minimal")),
            ("low", Some("low")),
            ("medium", Some("medium")),
            ("high", Some("high")),
            ("xhigh", Some("xhigh")),
            ("max", Some("xhigh")),
        ],
        sends_effort: true,
        completion_limit: false,
        asks_usage: true,
        temperature: true,
        retention: Retention::None,
        max_tools: usize::MAX,
        max_tool_name: 64,
    };
    pub(crate) const OPENAI: Self = Self { completion_limit: true, max_tools: 128, ..Self::COMPATIBLE };
    pub(crate) const OPENROUTER: Self = Self { thinking: Thinking::Nested, ..Self::COMPATIBLE };
    pub(crate) const DEEPSEEK: Self = Self {
        replays_reasoning: true,
        thinking: Thinking::Switch,
        efforts: &[
            ("off", None),
            ("low", Some("low")),
            ("medium", Some("high")),
            ("high", Some("high")),
            ("xhigh", Some("max")),
            ("max", Some("max")),
        ],
        max_tools: 128,
        ..Self::COMPATIBLE
    };
    pub(crate) const DEEPSEEK_MESSAGES: Self = Self { dialect: Dialect::Messages, ..Self::DEEPSEEK };
    /// What any Messages server takes.
    pub(crate) const MESSAGES: Self = Self {
        dialect: Dialect::Messages,
        thinking: Thinking::Budget,
        retention: Retention::Short,
        ..Self::COMPATIBLE
    };
    pub(crate) const ANTHROPIC: Self = Self {
        thinking: Thinking::Effort,
        efforts: &[
            ("off", None),
            ("low", Some("low")),
            ("medium", Some("medium")),
            ("high", Some("high")),
            ("xhigh", Some("xhigh")),
            ("max", Some("max")),
        ],
        ..Self::MESSAGES
    };

    /// Rejects a tool list that the provider would reject: too many tools, or an invalid name.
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
        Err(Failure::new(Code::InvalidRequest, message))
    }
}

#[cfg(test)]
mod tests {
    use std::iter::repeat_n;

    use super::*;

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
