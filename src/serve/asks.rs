//! Approvals and questions on their way to the user.

use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::feed::Feed;
use crate::agent::{Agent, Approval, Approve, Listener, Next};
use crate::base::{Code, Failure};
use crate::services::approvals::{self, Pattern};
use crate::services::questions::{Answer, AskUser, Question};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Ask {
    pub id: u64,
    /// The tool call that is waiting for the response.
    pub call_id: String,
    #[serde(flatten)]
    pub wanted: AskKind,
}

#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(crate) enum AskKind {
    Approval {
        tool: String,
        arguments: Value,
        reason: String,
        /// What [`Response::Always`] would allow, as a phrase. Without one, the approval is for this call alone.
        pattern: Option<String>,
    },
    /// Questions for the user. A plan review is a question with an `intent`.
    Answers { questions: Vec<Question> },
}

#[derive(Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(crate) enum Response {
    Allow,
    /// Allows the call, and for the rest of the session all that the ask's pattern covers.
    Always,
    Reject,
    Answers {
        answers: Vec<Answer>,
    },
    Dismiss,
}

impl AskKind {
    pub(super) fn takes(&self, response: &Response) -> bool {
        match response {
            Response::Allow | Response::Reject => matches!(self, Self::Approval { .. }),
            Response::Always => matches!(self, Self::Approval { pattern: Some(_), .. }),
            Response::Answers { .. } => matches!(self, Self::Answers { .. }),
            Response::Dismiss => true,
        }
    }
}

pub(super) struct Asker(pub Arc<Feed>);

#[async_trait]
impl Listener<Approve> for Asker {
    async fn handle(
        &self,
        agent: &Arc<Agent>,
        hook: &mut Approve,
        _: Next<'_, Approve>,
    ) -> Result<Approval, Failure> {
        let pattern = Pattern::of(hook);
        if pattern.as_ref().is_some_and(|pattern| approvals::standing(agent).contains(pattern)) {
            return Ok(Approval::AllowedOnce);
        }
        let Approve { call, reason, .. } = hook;
        let wanted = AskKind::Approval {
            tool: call.name.clone(),
            arguments: call.arguments.clone(),
            reason: reason.clone(),
            pattern: pattern.as_ref().map(Pattern::to_string),
        };
        Ok(match self.0.ask(&call.id, wanted).await {
            Response::Allow => Approval::AllowedOnce,
            Response::Always => {
                pattern.into_iter().for_each(|pattern| approvals::add(agent, pattern));
                Approval::AllowedOnce
            }
            Response::Reject => Approval::Rejected,
            Response::Answers { .. } | Response::Dismiss => Approval::Cancelled,
        })
    }
}

#[async_trait]
impl Listener<AskUser> for Asker {
    async fn handle(
        &self,
        _: &Arc<Agent>,
        hook: &mut AskUser,
        _: Next<'_, AskUser>,
    ) -> Result<Vec<Answer>, Failure> {
        match self.0.ask(&hook.call_id, AskKind::Answers { questions: hook.questions.clone() }).await {
            Response::Answers { answers } => Ok(answers),
            _ => Err(Failure::new(Code::AskCancelled, "the user closed the questions unanswered")),
        }
    }
}
