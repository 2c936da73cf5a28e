//! The result of a tool call, in dsh's shape.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::agent::{Output, ToolError, ToolResult};
use crate::llm::{Block, Message, text_of};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct GivenResult {
    content: Vec<Block>,
    value: Option<Value>,
    meta: Option<Value>,
    contexts: Vec<Arc<Message>>,
    concludes_turn: bool,
    /// Set if the call failed.
    code: Option<String>,
}

impl From<GivenResult> for ToolResult {
    fn from(GivenResult { content, value, meta, contexts, concludes_turn, code }: GivenResult) -> Self {
        let error =
            code.map(|code| ToolError::new(code.into(), text_of(&content).trim_start_matches("Error: ")));
        Self { output: Output { content, value, structure: None, meta, contexts, concludes_turn }, error }
    }
}

pub(super) fn show_result(ToolResult { output, error }: &ToolResult) -> Value {
    json!({
        "content": output.content,
        "value": output.value,
        "structure": output.structure.as_ref().map(|structure| structure.build()),
        "meta": output.meta,
        "contexts": output.contexts,
        "concludesTurn": output.concludes_turn,
        "error": error.as_ref().map(|error| json!({ "code": error.code, "message": error.message })),
    })
}
