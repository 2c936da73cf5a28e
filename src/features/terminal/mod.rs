//! A persistent shell that keeps its state between calls: its config, its process, and its tools.

mod backend;
mod shell;
mod slot;
mod tool;

pub(super) use backend::Terminal;
pub(super) use tool::{PersistentBash, PersistentPwsh};
