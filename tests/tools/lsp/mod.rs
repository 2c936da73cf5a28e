//! The `lsp` tool, against a scripted server and against real ones.

mod real;
mod scripted;

use serde_json::{Value, json};

use crate::support::*;

/// The three rows, with these servers and this config for the tool.
fn rows(servers: &Value, tool: &Value) -> String {
    format!(
        "- insert:
  - {{ id: lsp, name: '@deepseek-ai/dsh-lsp' }}
  - {{ id: lsp-stdio, name: '@deepseek-ai/dsh-lsp-stdio', config: {{ servers: {servers} }} }}
  - {{ id: tool-lsp, name: '@deepseek-ai/dsh-tool-lsp', config: {tool} }}\n"
    )
}

fn lsp(operation: &str, file: &str, line: u32, character: u32) -> Reply {
    call("lsp", json!({ "operation": operation, "file_path": file, "line": line, "character": character }))
}

fn definition(file: &str, line: u32, character: u32) -> Reply {
    lsp("goToDefinition", file, line, character)
}

fn references(file: &str, line: u32, character: u32) -> Reply {
    lsp("findReferences", file, line, character)
}

fn hover(file: &str, line: u32, character: u32) -> Reply {
    lsp("hover", file, line, character)
}
