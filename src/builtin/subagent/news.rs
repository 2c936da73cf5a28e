//! What a parent's listeners hear of a child: that it has set to work, and how that ended.

use std::sync::Arc;

use serde::Serialize;

use super::child::Profile;
use crate::agent::{Agent, Hook};
use crate::llm::{Block, Failure};

/// `subagent/start`: a child sets to work. It is a hook of the parent.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Began {
    /// A continuable child has a new one for each stretch of work.
    pub run_id: String,
    pub id: String,
    pub provider: String,
}

impl Hook for Began {
    type Outcome = ();

    async fn finish(&mut self, _: &Arc<Agent>) -> Result<(), Failure> {
        Ok(())
    }
}

impl Began {
    pub(super) fn new(child: &Agent, profile: &Profile) -> Self {
        let run_id = uuid::Uuid::new_v4().to_string();
        Self { run_id, id: child.id().to_owned(), provider: profile.provider.clone() }
    }
}

pub(super) async fn announce(parent: &Arc<Agent>, news: &mut impl Hook<Outcome = ()>) {
    if let Err(failure) = parent.run_hook(news).await {
        parent
            .host()
            .env
            .warnings
            .warn(format_args!("a listener of a subagent's start or end failed: {failure}"));
    }
}

/// `subagent/end`: a child has run out of work. It is a hook of the parent.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Ended {
    #[serde(flatten)]
    pub run: Began,
    /// Its answer, if it was given a form.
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
    pub(crate) fn new(child: &Agent, run: Began, error: Option<Failure>) -> Self {
        let stop_reason = match error.as_ref().map(|failure| failure.code.as_str()) {
            None => "completed",
            Some("ABORTED") => "aborted",
            Some("MAX_TOKENS") => "max-tokens",
            Some("BLOCKED") => "refusal",
            Some(_) => "error",
        };
        let words = Some(child.last_words()).filter(|words| !words.trim().is_empty());
        Self {
            run,
            structured: None,
            stop_reason,
            last_assistant_message: words.into_iter().map(Block::text).collect(),
            error,
        }
    }

    /// The child's answer, or why it has none together with what it did say.
    pub(crate) fn answer(self) -> Result<String, Failure> {
        let words = crate::llm::text_of(&self.last_assistant_message);
        match self.error {
            None if words.is_empty() => Err(Failure::new("EMPTY_RESPONSE", "it ended without an answer")),
            None => Ok(words),
            Some(failure) if words.is_empty() => Err(failure),
            Some(failure) => {
                Err(Failure { message: format!("{failure}\nIts last words:\n{words}"), ..failure })
            }
        }
    }
}
