//! Runs the command hooks that people write for Claude Code and Codex.

mod event;
mod file;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod json;
mod listeners;
mod matcher;
mod outcome;
mod process;
mod rows;
mod runner;
mod scripts;
mod tools;

pub(super) use rows::{ClaudeCodeHooks, CodexHooks};
