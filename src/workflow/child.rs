//! Runs one child agent until it answers.

use std::sync::Arc;

use serde_json::Value;

use super::worktree::Worktree;
use crate::agent::{Agent, Spec};
use crate::base::{Code, Failure};
use crate::llm::Message;
use crate::services::structured::{AnswerCollector, Schema};
use crate::session::Session;

pub(super) struct Work {
    pub result: Result<Value, Failure>,
    /// The branch with an isolated child's changes, set even if the child failed.
    pub branch: Option<String>,
}

/// Awaits a child's `answer`. If it has a worktree, checks that out first and commits its changes afterwards.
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
    let collector = schema.map(AnswerCollector::new);
    let agent =
        Agent::create(spec, session, |scope| collector.iter().for_each(|collector| collector.install(scope)))
            .await?;
    let prompt = Message::user(prompt);
    if let Some(collector) = collector {
        return collector.obtain(&agent, prompt).await;
    }
    let answer = agent.ask(prompt).await?;
    if answer.trim().is_empty() {
        return Err(Failure::new(Code::EmptyResponse, "it ended with an empty answer"));
    }
    Ok(answer.into())
}
