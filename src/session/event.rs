//! The events that a session records, with the same names and JSON shapes as in dsh.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::{Code, Failure};
use crate::llm::{Message, Route, ToolSchema, Usage};

pub(crate) fn now_ms() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64)
}

#[derive(Debug)]
pub(crate) struct Event {
    pub seq: u64,
    pub time: u64,
    pub body: Body,
    pub replaces: Option<Span>,
}

/// A range of the history, given by the `seq` of its first and last events.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Span {
    pub start: u64,
    pub end: u64,
}

/// Serialises as the event's `data`.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub(crate) enum Body {
    TurnStart(Turn),
    TurnEnd(TurnEnded),
    StepStart(Step),
    StepEnd(Step),
    Request {
        header: Arc<RequestHeader>,
    },
    User(Arc<Message>),
    Assistant(AssistantEvent),
    Call(ToolCallEvent),
    Result(ToolResultEvent),
    /// An event that a feature or plugin defines. The model does not see it.
    Other {
        #[serde(skip)]
        kind: String,
        #[serde(flatten)]
        data: serde_json::Map<String, Value>,
    },
}

impl Body {
    /// `data` is a JSON object; anything else is kept under `value`.
    pub(crate) fn other(kind: &str, data: Value) -> Self {
        let data = match data {
            Value::Object(fields) => fields,
            value => [("value".to_owned(), value)].into_iter().collect(),
        };
        Self::Other { kind: kind.to_owned(), data }
    }

    /// The result of a call that did not run in this process.
    pub(super) fn result(step: Step, message: Arc<Message>, code: Option<Code>, meta: Option<Value>) -> Self {
        let error = code.map(|code| ToolFault { code });
        Self::Result(ToolResultEvent { step, message, error, meta, view: None, seen: SeenFiles::new() })
    }

    /// Reads the `data` of an event of this kind.
    pub(crate) fn read(kind: &str, mut data: Value) -> serde_json::Result<Self> {
        use serde_json::from_value;
        Ok(match kind {
            "turn/start" => Self::TurnStart(from_value(data)?),
            "turn/end" => Self::TurnEnd(from_value(data)?),
            "step/start" => Self::StepStart(from_value(data)?),
            "step/end" => Self::StepEnd(from_value(data)?),
            "request/header" => Self::Request {
                header: from_value(data.get_mut("header").map(Value::take).unwrap_or_default())?,
            },
            "user/message" => Self::User(from_value(data)?),
            "assistant/message" => Self::Assistant(from_value(data)?),
            "tool/call" => Self::Call(from_value(data)?),
            "tool/result" => Self::Result(from_value(data)?),
            _ => Self::other(kind, data),
        })
    }

    pub(crate) fn kind(&self) -> &str {
        match self {
            Self::TurnStart(_) => "turn/start",
            Self::TurnEnd(_) => "turn/end",
            Self::StepStart(_) => "step/start",
            Self::StepEnd(_) => "step/end",
            Self::Request { .. } => "request/header",
            Self::User(_) => "user/message",
            Self::Assistant(_) => "assistant/message",
            Self::Call(_) => "tool/call",
            Self::Result(_) => "tool/result",
            Self::Other { kind, .. } => kind,
        }
    }

    /// The message that the event adds to the history.
    pub(crate) fn message(&self) -> Option<&Arc<Message>> {
        match self {
            Self::User(message)
            | Self::Assistant(AssistantEvent { message, .. })
            | Self::Result(ToolResultEvent { message, .. }) => Some(message),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Turn {
    pub turn: u32,
}

/// One request to the model with the tool calls of its reply. Both numbers count from 1.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Step {
    pub turn: u32,
    pub step: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct TurnEnded {
    pub turn: u32,
    pub reason: TurnEnd,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub(crate) enum TurnEnd {
    Completed,
    Aborted,
    /// A hook refused the step.
    Blocked,
    MaxTokens,
    Error {
        error: Failure,
    },
    /// The process died during the turn.
    Interrupted,
}

impl TurnEnd {
    /// Why the turn gave no answer, if it gave none.
    pub(crate) fn into_result(self) -> Result<(), Failure> {
        Err(match self {
            Self::Completed => return Ok(()),
            Self::Error { error } => error,
            Self::Aborted | Self::Interrupted => Failure::new(Code::Aborted, "the turn was cancelled"),
            Self::Blocked => Failure::new(Code::Blocked, "a plugin refused the step"),
            Self::MaxTokens => {
                Failure::new(Code::MaxTokens, "the reply was cut off at the model's output limit")
            }
        })
    }
}

/// The parts of a request other than its messages. It is logged only when it changes.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct RequestHeader {
    pub config: Route,
    pub system: Arc<str>,
    pub tools: Vec<Arc<ToolSchema>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct AssistantEvent {
    #[serde(flatten)]
    pub step: Step,
    pub message: Arc<Message>,
    #[serde(default)]
    pub usage: Usage,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ToolCallEvent {
    #[serde(flatten)]
    pub step: Step,
    pub call_id: String,
    pub name: String,
    pub arguments: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub view: Option<Box<ToolView>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ToolResultEvent {
    #[serde(flatten)]
    pub step: Step,
    pub message: Arc<Message>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<ToolFault>,
    /// What a front end can show of the result, such as a diff.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub meta: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub view: Option<Box<ToolView>>,
    /// The files that the agent read or wrote since the result before.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub seen: SeenFiles,
}

/// How a plugin's tool wants a call or a result shown. It is logged, so that it outlasts the plugin.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ToolView {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// Such as `read` or `execute`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// In unified format.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
}

/// Hashes of content, by path relative to the workspace. A file that was missing or was not hashed has `None`.
pub(crate) type SeenFiles = BTreeMap<String, Option<String>>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ToolFault {
    pub code: Code,
}
