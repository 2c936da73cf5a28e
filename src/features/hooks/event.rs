//! The programs whose hooks qdsh runs, and the events at which it runs them.

use strum::{EnumIter, IntoEnumIterator, IntoStaticStr};

/// The program that a hooks file was written for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Program {
    ClaudeCode,
    Codex,
}

impl Program {
    /// As in the session log.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
        }
    }
}

/// The `agent_type` of every child.
pub(super) const AGENT_TYPE: &str = "general-purpose";
pub(super) const STARTUP: &str = "startup";
pub(super) const RESUME: &str = "resume";

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter, IntoStaticStr)]
pub(super) enum Event {
    SessionStart,
    SubagentStart,
    UserPromptSubmit,
    PreToolUse,
    PostToolUse,
    Stop,
    SubagentStop,
}

impl Event {
    pub(super) fn name(self) -> &'static str {
        self.into()
    }

    pub(super) fn named(name: &str) -> Option<Self> {
        Self::iter().find(|event| event.name() == name)
    }

    pub(super) fn names() -> Vec<&'static str> {
        Self::iter().map(Self::name).collect()
    }

    /// Whether its hooks decide if something may happen. Those fail closed.
    pub(super) fn guards(self) -> bool {
        matches!(self, Self::UserPromptSubmit | Self::PreToolUse)
    }

    /// Whether the model reads the plain text that a hook prints.
    pub(super) fn takes_plain_text(self) -> bool {
        matches!(self, Self::SessionStart | Self::SubagentStart | Self::UserPromptSubmit)
    }

    /// What its matcher is tested against, or `None` if that is the name of a tool.
    pub(super) fn subjects(self) -> Option<&'static [&'static str]> {
        match self {
            Self::SessionStart => Some(&[STARTUP, RESUME]),
            Self::SubagentStart | Self::SubagentStop => Some(&[AGENT_TYPE]),
            Self::UserPromptSubmit | Self::Stop => Some(&[]),
            Self::PreToolUse | Self::PostToolUse => None,
        }
    }
}
