//! The hooks that run on a parent when a child starts and finishes.

use std::sync::Arc;

use serde::Serialize;

use super::Answer;
use crate::agent::{Agent, Hook};
use crate::base::{Code, Failure};
use crate::llm::Block;

/// `subagent/start`: runs on the parent when a child starts a run.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RunStarted {
    /// A continuable child gets a new id each time it goes from finished to running.
    pub run_id: String,
    pub id: String,
    pub provider: String,
    /// Whether the child is an agent of this process.
    pub local: bool,
}

impl Hook for RunStarted {
    type Outcome = ();

    async fn finish(&mut self, _: &Arc<Agent>) -> Result<(), Failure> {
        Ok(())
    }
}

impl RunStarted {
    pub(crate) fn new(id: &str, provider: &str) -> Self {
        let run_id = uuid::Uuid::new_v4().to_string();
        Self { run_id, id: id.to_owned(), provider: provider.to_owned(), local: true }
    }
}

pub(crate) async fn announce(parent: &Arc<Agent>, news: &mut impl Hook<Outcome = ()>) {
    if let Err(failure) = parent.run_hook(news).await {
        parent
            .host()
            .env
            .warnings
            .warn(format_args!("a listener of a subagent's start or end failed: {failure}"));
    }
}

/// `subagent/end`: runs on the parent when a child finishes a run.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Ended {
    #[serde(flatten)]
    pub run: RunStarted,
    /// The structured answer, if the child was given an output schema.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub structured: Option<serde_json::Value>,
    pub stop_reason: &'static str,
    pub last_assistant_message: Vec<Block>,
    pub error: Option<Failure>,
}

impl Hook for Ended {
    type Outcome = ();

    async fn finish(&mut self, _: &Arc<Agent>) -> Result<(), Failure> {
        Ok(())
    }
}

impl Ended {
    pub(crate) fn new(child: &Agent, run: RunStarted, error: Option<Failure>) -> Self {
        let words = Some(child.last_reply_text()).filter(|words| !words.trim().is_empty());
        Self::with(
            run,
            Answer { output: words.into_iter().map(Block::text).collect(), structured: None, error },
        )
    }

    pub(crate) fn with(run: RunStarted, Answer { output, structured, error }: Answer) -> Self {
        let stop_reason = match error.as_ref().map(|failure| &failure.code) {
            None => "completed",
            Some(Code::Aborted) => "aborted",
            Some(Code::MaxTokens) => "max-tokens",
            Some(Code::Blocked) => "refusal",
            Some(_) => "error",
        };
        Self { run, structured, stop_reason, last_assistant_message: output, error }
    }

    /// The child's answer, or its failure with its last message appended.
    pub(crate) fn answer(self) -> Result<String, Failure> {
        let words = crate::llm::text_of(&self.last_assistant_message);
        match self.error {
            None if words.is_empty() => Err(Failure::new(Code::EmptyResponse, "it ended without an answer")),
            None => Ok(words),
            Some(failure) if words.is_empty() => Err(failure),
            Some(failure) => {
                Err(Failure { message: format!("{failure}\nIts last words:\n{words}"), ..failure })
            }
        }
    }
}
