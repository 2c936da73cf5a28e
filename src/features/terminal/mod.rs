//! A persistent shell that keeps its state between calls: its config, its process, and its `bash` tool.

mod backend;
mod shell;
mod tool;

pub(super) use backend::TerminalBash;
pub(super) use tool::PersistentBash;
