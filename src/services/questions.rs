//! Questions for the user, and the hook at which a front end answers them.

use std::collections::HashSet;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::agent::{Agent, Call, Hook};
use crate::base::{Code, Failure};

/// A front end that can ask its user answers here. If the turn is cancelled, the listener's future is dropped.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct AskUser {
    /// The tool call that waits for the answers.
    pub call_id: String,
    pub questions: Vec<Question>,
}

impl Hook for AskUser {
    type Outcome = Vec<Answer>;

    async fn finish(&mut self, _: &Arc<Agent>) -> Result<Vec<Answer>, Failure> {
        let message = "nobody can be asked in this session; go on with a safe assumption and state it, \
                       or end your turn with the question";
        Err(Failure::new(Code::NoProvider, message))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all(serialize = "camelCase"))]
pub(crate) struct Question {
    pub id: String,
    pub question: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub header: Option<String>,
    #[serde(default)]
    pub options: Vec<Choice>,
    #[serde(default, alias = "multiSelect")]
    pub multi_select: bool,
    /// Markdown to show with the question.
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub detail: Option<String>,
    /// Never read from a model, which could otherwise pass a question off as a plan review.
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub intent: Option<Intent>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Choice {
    pub label: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
}

/// What a question is for, so that a front end can show a dedicated UI for it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub(crate) enum Intent {
    /// `approve` is the label that accepts the plan in `detail`.
    PlanReview { approve: String },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Answer {
    pub id: String,
    /// The labels that the user chose.
    #[serde(default)]
    pub selected: Vec<String>,
    /// What the user wrote.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub custom: Option<String>,
}

pub(crate) async fn ask(call: &Call, questions: Vec<Question>) -> Result<Vec<Answer>, Failure> {
    if call.agent.is_child() {
        let message = "a subagent cannot ask the user; put what is open in your answer";
        return Err(Failure::new(Code::DelegatedCaller, message));
    }
    if questions.is_empty() {
        return Err(Failure::new(Code::EmptyQuestions, "there is no question"));
    }
    let mut ids = HashSet::new();
    if questions.iter().any(|asked| asked.question.trim().is_empty() || !ids.insert(&asked.id)) {
        return Err(Failure::new(Code::InvalidArgs, "each question needs a text and an id of its own"));
    }
    call.agent.run_hook(&mut AskUser { call_id: call.id.clone(), questions }).await
}
