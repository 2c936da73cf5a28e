//! The `compat` switches, by which a user corrects the quirks of an endpoint.

use anyhow::ensure;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::llm::{Caching, Dialect, Quirks, Retention, Thinking};

type Flag = fn(&mut Quirks) -> &mut bool;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Compat {
    max_tokens_field: Option<LimitField>,
    thinking_format: Option<ThinkingFormat>,
    supports_reasoning_effort: Option<bool>,
    supports_usage_in_streaming: Option<bool>,
    supports_finish_reason: Option<bool>,
    requires_reasoning_content_on_assistant_messages: Option<bool>,
    supports_temperature: Option<bool>,
    force_adaptive_thinking: Option<bool>,
    allow_empty_signature: Option<bool>,
    supports_long_cache_retention: Option<bool>,
    cache_control_format: Option<CacheFormat>,
    supports_store: Option<bool>,
    // Accepted with either value, since they allow features that qdsh's requests never use.
    #[serde(rename = "supportsDeveloperRole")]
    _developer_role: Option<bool>,
    #[serde(rename = "supportsStrictMode")]
    _strict_mode: Option<bool>,
    #[serde(rename = "supportsStrictTools")]
    _strict_tools: Option<bool>,
    #[serde(rename = "supportsEagerToolInputStreaming")]
    _eager_tool_input: Option<bool>,
    #[serde(rename = "supportsCacheControlOnTools")]
    _cache_control_on_tools: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum LimitField {
    MaxTokens,
    MaxCompletionTokens,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum ThinkingFormat {
    OpenAi,
    DeepSeek,
    Zai,
    OpenRouter,
    Qwen,
    #[serde(rename = "qwen-chat-template")]
    QwenChatTemplate,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum CacheFormat {
    Anthropic,
}

impl Compat {
    /// Turns on `cache_control` if it is asked for. `cacheRetention` applies to the result.
    pub(super) fn with_cache_format(&self, quirks: Quirks) -> Quirks {
        if self.cache_control_format.is_none() || quirks.caching == Caching::Markers {
            return quirks;
        }
        Quirks { caching: Caching::Markers, retention: Retention::Short, ..quirks }
    }

    pub(super) fn apply(&self, mut quirks: Quirks) -> anyhow::Result<Quirks> {
        let dialect = quirks.dialect;
        let fits = |name: &str, for_chat: bool| {
            let api = if for_chat { "openai-completions" } else { "anthropic-messages" };
            let applies = match dialect {
                Dialect::ChatCompletions => for_chat,
                Dialect::Messages | Dialect::Converse => !for_chat,
                Dialect::Responses => false,
            };
            ensure!(applies, "compat.{name} applies only to `api: {api}`; remove it");
            Ok(())
        };
        let completion_limit = self.max_tokens_field.map(|field| field == LimitField::MaxCompletionTokens);
        let replays = self.requires_reasoning_content_on_assistant_messages;
        let switches: [(_, _, _, Flag); _] = [
            ("maxTokensField", true, completion_limit, |it| &mut it.completion_limit),
            ("supportsReasoningEffort", true, self.supports_reasoning_effort, |it| &mut it.sends_effort),
            ("supportsUsageInStreaming", true, self.supports_usage_in_streaming, |it| &mut it.asks_usage),
            ("supportsFinishReason", true, self.supports_finish_reason, |it| &mut it.states_ending),
            ("requiresReasoningContentOnAssistantMessages", true, replays, |it| &mut it.replays_reasoning),
            ("supportsTemperature", false, self.supports_temperature, |it| &mut it.temperature),
            ("allowEmptySignature", false, self.allow_empty_signature, |it| &mut it.replays_reasoning),
        ];
        for (name, for_chat, value, quirk) in switches {
            if let Some(value) = value {
                fits(name, for_chat)?;
                *quirk(&mut quirks) = value;
            }
        }
        if let Some(format) = self.thinking_format {
            fits("thinkingFormat", true)?;
            quirks.thinking = match format {
                ThinkingFormat::OpenAi => Thinking::Effort,
                ThinkingFormat::DeepSeek | ThinkingFormat::Zai => Thinking::Switch,
                ThinkingFormat::OpenRouter => Thinking::Nested,
                ThinkingFormat::Qwen => Thinking::Flag,
                ThinkingFormat::QwenChatTemplate => Thinking::TemplateFlag,
            };
        }
        if let Some(adaptive) = self.force_adaptive_thinking {
            fits("forceAdaptiveThinking", false)?;
            quirks.thinking = if adaptive { Thinking::Effort } else { Thinking::Budget };
            // On Bedrock an ARN may hide the name, and only Claude has these kinds of thinking.
            quirks.is_claude |= dialect == Dialect::Converse;
        }
        if self.cache_control_format.is_some() {
            fits("cacheControlFormat", true)?;
            quirks = self.with_cache_format(quirks);
        }
        quirks.declines_storage = self.supports_store.unwrap_or(quirks.declines_storage);
        if self.supports_long_cache_retention == Some(false) && quirks.retention == Retention::Long {
            quirks.retention = Retention::Short;
        }
        Ok(quirks)
    }
}
