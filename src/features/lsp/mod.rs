//! Language servers: the `lsp` tool, the service behind it, and the provider that runs servers over stdio.

mod row;
mod stdio;
mod tool;
mod uri;

pub(super) use row::LspService;
pub(super) use stdio::StdioServers;
#[cfg(any(test, fuzzing))]
pub(crate) use stdio::fuzz;
pub(super) use tool::LspTool;
