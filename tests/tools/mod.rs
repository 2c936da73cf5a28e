//! The tools that a model calls, and the sandbox around them.

mod bash;
mod code_mode;
mod files;
mod images;
mod jobs;
mod mcp;
mod sandbox;
mod search;
mod shell_and_editor;
mod todo;
mod unusual_files;
mod web;
