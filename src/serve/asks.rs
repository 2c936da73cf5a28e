//! Approvals and questions on their way to the user.

use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::feed::Feed;
use crate::agent::{Agent, Approval, Approve, Listener, Next};
use crate::base::{Code, Failure};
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
    },
    /// Questions for the user. A plan review is a question with an `intent`.
    Answers {
        questions: Vec<Question>,
    },
}

#[derive(Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(crate) enum Response {
    Allow,
    Reject,
    Answers { answers: Vec<Answer> },
    Dismiss,
}

impl AskKind {
    pub(super) fn takes(&self, response: &Response) -> bool {
        match response {
            Response::Allow | Response::Reject => matches!(self, Self::Approval { .. }),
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
        _: &Arc<Agent>,
        hook: &mut Approve,
        _: Next<'_, Approve>,
    ) -> Result<Approval, Failure> {
        let Approve { call, reason } = hook;
        let wanted = AskKind::Approval {
            tool: call.name.clone(),
            arguments: call.arguments.clone(),
            reason: reason.clone(),
        };
        Ok(match self.0.ask(&call.id, wanted).await {
            Response::Allow => Approval::AllowedOnce,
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
