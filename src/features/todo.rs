//! The `todo_write` tool. The list lives in the session's log, as the newest `todo/write` event.

use std::collections::HashSet;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Feature, Mount};
use crate::agent::{Call, Effect, Native, Output, ToolError};
use crate::session::Body;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct TodoTool {
    /// Several tasks may be in progress at once.
    #[serde(default)]
    allow_parallel_in_progress: bool,
}

impl Feature for TodoTool {
    const NAME: &'static str = "@deepseek-ai/dsh-tool-todo";

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let limit = if self.allow_parallel_in_progress { "" } else { " Only one task may be in_progress." };
        let description = format!(
            "Plan work of several steps as a task list, and keep it current. Each call replaces the whole list.{limit}"
        );
        at.scope.add_tool("todo_write", description, self);
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Args {
    todos: Vec<Todo>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Todo {
    content: String,
    status: Status,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Status {
    Pending,
    InProgress,
    Completed,
}

impl Native for TodoTool {
    type Args = Args;
    const EFFECT: Effect = Effect::Records;

    async fn run(&self, Args { mut todos }: Args, call: &Arc<Call>) -> Result<Output, ToolError> {
        let mut seen = HashSet::new();
        for Todo { content, .. } in &mut todos {
            *content = content.trim().to_owned();
            if content.is_empty() {
                return Err(ToolError::invalid("a task has no content"));
            }
            if !seen.insert(content.as_str()) {
                return Err(ToolError::invalid(format!("the task {content:?} is listed twice")));
            }
        }
        let [pending, active, completed] = [Status::Pending, Status::InProgress, Status::Completed]
            .map(|status| todos.iter().filter(|todo| todo.status == status).count());
        if active > 1 && !self.allow_parallel_in_progress {
            return Err(ToolError::invalid(format!("only one task may be in_progress, not {active}")));
        }
        call.agent.record(Body::other("todo/write", json!({ "todos": todos })));
        let counts = json!({ "pending": pending, "inProgress": active, "completed": completed });
        Ok(Output {
            value: Some(json!({ "todos": todos, "counts": counts })),
            ..format!("Tasks: {pending} pending, {active} in progress, {completed} completed.").into()
        })
    }
}
