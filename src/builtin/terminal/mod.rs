//! A shell that lasts from call to call: how it starts, the running shell, and the `bash` tool over it.

mod backend;
mod shell;
mod tool;

pub(super) use backend::TerminalBash;
pub(super) use tool::PersistentBash;
