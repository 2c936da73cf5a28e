//! The agent types that a script can name: presets, agents in Markdown, and Claude Code's built-in types.

mod definition;
mod find;
mod plugin;
mod resolve;
mod tools;

pub(super) use definition::Definition;
pub(crate) use find::claude_folders;
pub(super) use resolve::AgentType;
