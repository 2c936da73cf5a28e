//! The tools that a model calls, and the sandbox around them.

mod bash;
mod code_mode;
mod directory;
mod environment;
mod files;
mod ignored;
mod images;
mod jobs;
mod json_text;
mod line_ends;
mod lsp;
mod mcp;
mod sandbox;
mod schedule;
mod search;
mod seen;
mod shell_and_editor;
pub(crate) mod terminals;
mod todo;
mod unusual_files;
mod web;
