//! Provider-independent conversation types. Their JSON shapes match dsh's, because logs and plugins expose them.

use std::ops::AddAssign;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::cache::WireCache;
use super::{Image, Payload, estimate_tokens};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Role {
    User,
    Assistant,
    Tool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub(crate) enum Block {
    Text {
        text: String,
    },
    Reasoning {
        text: String,
        /// What a Messages provider needs in order to accept the block back. The message's [`Payload`] tags it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        signature: Option<String>,
    },
    /// In a user's message or a tool's result.
    Image {
        attachment: Arc<Image>,
    },
    ToolCall(ToolCall),
}

impl Block {
    pub(crate) fn text(text: impl Into<String>) -> Self {
        Self::Text { text: text.into() }
    }
}

/// The text blocks of `content`, joined by newlines.
pub(crate) fn text_of(content: &[Block]) -> String {
    let texts = content.iter().filter_map(|block| match block {
        Block::Text { text } => Some(text.as_str()),
        _ => None,
    });
    texts.collect::<Vec<_>>().join("\n")
}

/// The estimated token count of the text, reasoning and tool calls in `content`.
pub(super) fn tokens_of(content: &[Block]) -> u64 {
    let tokens = content.iter().map(|block| match block {
        Block::Text { text } | Block::Reasoning { text, .. } => estimate_tokens(text),
        Block::ToolCall(call) => estimate_tokens(&call.name) + estimate_tokens(&call.arguments),
        Block::Image { .. } => 0,
    });
    tokens.sum::<usize>() as u64
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ToolCall {
    pub id: String,
    pub name: String,
    /// JSON text as the model wrote it, which may not parse.
    pub arguments: String,
}

/// Who produced a message. Plugins name kinds and add details of their own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Source {
    pub kind: String,
    #[serde(rename = "providerPayload", default, skip_serializing_if = "Option::is_none")]
    pub payload: Option<Box<Payload>>,
    #[serde(flatten)]
    pub details: Map<String, Value>,
}

const LEADS: &str = "leads";

impl Source {
    pub(crate) fn new(kind: &str) -> Self {
        Self { kind: kind.to_owned(), payload: None, details: Map::new() }
    }

    pub(crate) fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.details.insert(key.to_owned(), value.into());
        self
    }

    /// The detail of that name, if it is text. There are so few that a scan is quicker than a hash.
    pub(super) fn detail(&self, name: &str) -> Option<&str> {
        self.details.iter().find(|(key, _)| *key == name)?.1.as_str()
    }

    /// Marks context that is sent before the other messages of its step, so that sibling agents share a cacheable
    /// prefix. It is logged after the task, since plugins treat the first `user/message` as the task.
    pub(crate) fn leading(kind: &str) -> Self {
        Self::new(kind).with(LEADS, true)
    }

    pub(crate) fn leads(&self) -> bool {
        self.details.contains_key(LEADS)
    }

    pub(crate) fn is_user(&self) -> bool {
        self.kind == "user"
    }
}

/// One entry of a conversation. It is shared and never changed, so its wire form is made once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Message {
    #[serde(default = "new_id")]
    pub id: String,
    pub role: Role,
    pub content: Vec<Block>,
    pub source: Source,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool_call_id: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_error: bool,
    #[serde(skip)]
    pub(super) wire: WireCache,
}

fn new_id() -> String {
    uuid::Builder::from_random_bytes(fastrand::u128(..).to_le_bytes()).into_uuid().to_string()
}

impl Message {
    pub(crate) fn new(role: Role, content: Vec<Block>, source: Source) -> Self {
        Self {
            id: new_id(),
            role,
            content,
            source,
            tool_call_id: None,
            is_error: false,
            wire: WireCache::default(),
        }
    }

    /// A message from the user, or from a script acting as the user.
    pub(crate) fn user(text: impl Into<String>) -> Arc<Self> {
        Self::context(Source::new("user"), text)
    }

    /// A user-role message that qdsh or a plugin adds as context.
    pub(crate) fn context(source: Source, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self::new(Role::User, vec![Block::text(text)], source))
    }

    pub(crate) fn tool_result(call_id: &str, content: Vec<Block>, is_error: bool) -> Arc<Self> {
        let message = Self::new(Role::Tool, content, Source::new("tool").with("callId", call_id));
        Arc::new(Self { tool_call_id: Some(call_id.to_owned()), is_error, ..message })
    }

    pub(crate) fn text(&self) -> String {
        text_of(&self.content)
    }

    pub(crate) fn images(&self) -> impl Iterator<Item = &Image> {
        self.content.iter().filter_map(|block| match block {
            Block::Image { attachment } => Some(&**attachment),
            _ => None,
        })
    }

    /// The estimated token count of its text, reasoning and tool calls.
    pub(crate) fn tokens(&self) -> u64 {
        const FRAMING: u64 = 4;
        FRAMING + tokens_of(&self.content)
    }

    pub(crate) fn tool_calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.content.iter().filter_map(|block| match block {
            Block::ToolCall(call) => Some(call),
            _ => None,
        })
    }
}

/// A tool's definition as it is sent to the model.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ToolSchema {
    pub name: String,
    #[serde(default)]
    pub description: String,
    pub parameters: Value,
    #[serde(skip)]
    pub(super) wire: WireCache,
}

impl ToolSchema {
    pub(crate) fn new(
        name: impl Into<String>,
        description: impl Into<String>,
        parameters: Value,
    ) -> Arc<Self> {
        Arc::new(Self {
            name: name.into(),
            description: description.into(),
            parameters,
            wire: WireCache::default(),
        })
    }

    pub(super) fn tokens(&self) -> u64 {
        let parts = [&self.name, &self.description, &self.parameters.to_string()];
        parts.iter().map(|text| estimate_tokens(text) as u64).sum()
    }
}

/// Token counts. Input read from or written to the cache is not counted in `input_tokens`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Usage {
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cache_read_tokens: u64,
    pub cache_write_tokens: u64,
    /// The part of `output_tokens` that was reasoning.
    pub reasoning_tokens: u64,
    /// The server did not report some of these counts.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub estimated: bool,
}

impl Usage {
    /// All input, cached or not.
    pub(crate) fn prompt(&self) -> u64 {
        self.input_tokens.saturating_add(self.cache_read_tokens).saturating_add(self.cache_write_tokens)
    }

    pub(crate) fn total(&self) -> u64 {
        self.prompt().saturating_add(self.output_tokens)
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
        self.cache_read_tokens = self.cache_read_tokens.saturating_add(other.cache_read_tokens);
        self.cache_write_tokens = self.cache_write_tokens.saturating_add(other.cache_write_tokens);
        self.reasoning_tokens = self.reasoning_tokens.saturating_add(other.reasoning_tokens);
        self.estimated = self.estimated || other.estimated;
    }
}
