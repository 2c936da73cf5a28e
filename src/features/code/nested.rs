//! The calls that a program makes. They are logged for front ends, and the model does not see them.

use std::sync::Arc;

use scopeguard::ScopeGuard;
use serde_json::{Value, json};

use crate::agent::{Call, ToolError, ToolResult};
use crate::llm::Block;
use crate::session::Body;

pub(crate) const CALL_EVENT: &str = "tool/code-dispatch-start";
pub(crate) const RESULT_EVENT: &str = "tool/code-dispatch";

/// How much of each nested call's result is logged. A program may read many files.
const LOGGED_BYTES: usize = 2048;

/// Runs one of a program's calls, and logs it.
pub(super) async fn dispatch(inner: Call, outer: &Call) -> ToolResult {
    let (agent, inner) = (&outer.agent, Arc::new(inner));
    let log = |kind, more: Value| {
        let mut data = json!({
            "rootCallId": outer.id, "parentCallId": outer.id, "subCallId": inner.id, "name": inner.name, "arguments": inner.arguments,
        });
        for (name, value) in more.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
            data[name] = value.clone();
        }
        agent.record(Body::other(kind, data));
    };
    let view = inner.present(None).await;
    log(CALL_EVENT, json!({ "view": view }));
    // Stopping the program, or its time limit, drops this future.
    let unfinished = scopeguard::guard((), |()| {
        log(
            RESULT_EVENT,
            json!({ "isError": true, "content": [Block::text("Error: the call was cancelled")] }),
        );
    });
    let result = match agent.checkpoint() {
        Ok(()) => inner.execute().await,
        Err(failure) => ToolError::from(failure).into(),
    };
    let (view, content) = (inner.present(Some(&result)).await, [Block::text(abridged(result.text()))]);
    ScopeGuard::into_inner(unfinished);
    let (is_error, meta) = (result.error.is_some(), &result.output.meta);
    log(RESULT_EVENT, json!({ "isError": is_error, "content": content, "meta": meta, "view": view }));
    result
}

/// Keeps the end too, where a command says how it went.
fn abridged(mut text: String) -> String {
    if text.len() > LOGGED_BYTES {
        let half = LOGGED_BYTES / 2;
        text.replace_range(
            text.floor_char_boundary(half)..text.ceil_char_boundary(text.len() - half),
            "\n[...]\n",
        );
    }
    text
}
