//! Runs one child to its answer.

use std::sync::Arc;

use serde_json::Value;

use super::structured::{Form, Schema};
use super::worktree::Worktree;
use crate::agent::{Agent, Spec};
use crate::llm::{Failure, Message};
use crate::session::Session;

pub(super) struct Work {
    pub result: Result<Value, Failure>,
    /// Where the changes of an isolated child are, even if it failed.
    pub branch: Option<String>,
}

/// Awaits a child's `answer`, within the life of its worktree if it has one.
pub(super) async fn work(
    worktree: Option<Worktree>,
    answer: impl Future<Output = Result<Value, Failure>>,
) -> Work {
    let Some(worktree) = worktree else { return Work { result: answer.await, branch: None } };
    if let Err(failure) = worktree.check_out().await {
        return Work { result: Err(failure), branch: None };
    }
    let result = answer.await;
    match worktree.keep_changes().await {
        Ok(branch) => Work { result, branch },
        Err(failure) => Work { result: result.and(Err(failure)), branch: None },
    }
}

pub(super) async fn run(
    spec: Spec,
    session: Session,
    prompt: String,
    schema: Option<Arc<Schema>>,
) -> Result<Value, Failure> {
    let form = schema.map(Form::new);
    let agent =
        Agent::create(spec, session, |scope| form.iter().for_each(|form| form.install(scope))).await?;
    let prompt = Message::user(prompt);
    if let Some(form) = form {
        return form.obtain(&agent, prompt).await;
    }
    let answer = agent.ask(prompt).await?;
    if answer.trim().is_empty() {
        return Err(Failure::new("EMPTY_RESPONSE", "it ended with an empty answer"));
    }
    Ok(answer.into())
}
