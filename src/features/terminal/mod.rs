//! Shells that last between calls: terminals and their tools, and the persistent `bash` and `pwsh`, which use pipes.

mod backend;
pub(crate) mod pty;
mod row;
mod shell;
mod slot;
mod tool;
mod tools;

pub(super) use backend::Terminal;
pub(super) use row::Terminals;
pub(super) use tool::{PersistentBash, PersistentPwsh};
pub(super) use tools::TerminalTools;
