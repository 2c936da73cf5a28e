//! How endpoints differ, as data.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::{Code, Failure};

/// A wire format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    ChatCompletions,
    Messages,
    Responses,
    Converse,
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

/// How Chat Completions and Responses ask for caching. Messages always uses markers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Caching {
    /// The provider needs no asking, or has no cache.
    Unasked,
    /// Anthropic's `cache_control` on content parts.
    Markers,
    /// `prompt_cache_key`.
    Key,
    /// The key, and `prompt_cache_breakpoint` for the models that have it.
    Breakpoints,
    /// Whichever of these the model's maker needs.
    ByFamily,
}

/// Which tool schemas a provider takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SchemaRules {
    Any,
    /// An object with no union at its top.
    PlainTop,
    /// As `PlainTop`, in a subset of OpenAPI.
    Gemini,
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
    /// A whole reply has a `finish_reason`.
    pub states_ending: bool,
    pub temperature: bool,
    pub caching: Caching,
    pub retention: Retention,
    pub schemas: SchemaRules,
    /// The model is Claude, whichever dialect reaches it.
    pub is_claude: bool,
    /// The first tool call of each reply must have a thought signature, in Chat Completions.
    pub signs_calls: bool,
    /// The id of a tool call must be nine letters or digits.
    pub short_call_ids: bool,
    /// `store: false` is sent, in Responses.
    pub declines_storage: bool,
    /// A turn with a tool call or a result may hold no text, in Converse.
    pub isolates_tool_blocks: bool,
    /// Encrypted reasoning is asked for, in Responses.
    pub asks_reasoning: bool,
    /// `max_output_tokens` is accepted, in Responses.
    pub limits_output: bool,
    /// The system prompt goes in `instructions`, in Responses. Otherwise it is a message from `system_role`.
    pub instructions: bool,
    pub system_role: &'static str,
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
        states_ending: true,
        temperature: true,
        caching: Caching::Unasked,
        retention: Retention::None,
        schemas: SchemaRules::PlainTop,
        is_claude: false,
        signs_calls: false,
        short_call_ids: false,
        declines_storage: true,
        isolates_tool_blocks: false,
        asks_reasoning: true,
        limits_output: true,
        instructions: false,
        system_role: "system",
        max_tools: usize::MAX,
        max_tool_name: 64,
    };
    pub(crate) const OPENAI: Self =
        Self { completion_limit: true, caching: Caching::Key, max_tools: 128, ..Self::COMPATIBLE };
    pub(crate) const OPENROUTER: Self = Self {
        thinking: Thinking::Nested,
        caching: Caching::ByFamily,
        retention: Retention::Short,
        ..Self::COMPATIBLE
    };
    /// Gemini's OpenAI-compatible endpoint.
    pub(crate) const GEMINI: Self = Self {
        efforts: &[
            ("off", None),
            ("minimal", Some("minimal")),
            ("low", Some("low")),
            ("medium", Some("medium")),
            ("high", Some("high")),
            ("xhigh", Some("high")),
            ("max", Some("high")),
        ],
        schemas: SchemaRules::Gemini,
        signs_calls: true,
        ..Self::COMPATIBLE
    };
    /// What any Responses server takes.
    pub(crate) const RESPONSES: Self = Self {
        dialect: Dialect::Responses,
        efforts: &[
            ("off", None),
            ("minimal", Some("minimal")),
            ("low", Some("low")),
            ("medium", Some("medium")),
            ("high", Some("high")),
            ("xhigh", Some("xhigh")),
            ("max", Some("max")),
        ],
        caching: Caching::Key,
        retention: Retention::Short,
        ..Self::COMPATIBLE
    };
    pub(crate) const OPENAI_RESPONSES: Self = Self { caching: Caching::Breakpoints, ..Self::RESPONSES };
    /// The backend that a ChatGPT subscription reaches.
    pub(crate) const CODEX: Self = Self {
        temperature: false,
        limits_output: false,
        instructions: true,
        system_role: "developer",
        ..Self::RESPONSES
    };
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
        schemas: SchemaRules::Any,
        max_tools: 128,
        ..Self::COMPATIBLE
    };
    pub(crate) const DEEPSEEK_MESSAGES: Self =
        Self { dialect: Dialect::Messages, schemas: SchemaRules::PlainTop, ..Self::DEEPSEEK };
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
    /// What any Converse server takes. The name of the model decides the rest.
    pub(crate) const BEDROCK: Self = Self { dialect: Dialect::Converse, ..Self::ANTHROPIC };

    /// Whether signed reasoning is valid only after the same system prompt, tools and messages.
    pub(super) fn binds_reasoning(&self) -> bool {
        self.is_claude || (self.dialect == Dialect::Messages && !self.replays_reasoning)
    }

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
