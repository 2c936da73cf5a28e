//! Other programs as children: any agent that speaks ACP, Codex, and Claude Code.

mod acp;
mod claude_code;
mod codex;
mod codex_home;
mod command;
mod process;
mod rows;
mod rpc;

pub(super) use rows::{AcpRow, ClaudeCodeRow, CodexRow};
