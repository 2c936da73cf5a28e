//! The `userQuestions` service, and the `user-questions/request` event.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::hooks::Waterfall;
use super::methods::Request;
use super::{Bridge, Methods};
use crate::agent::{Call, ScopeId};
use crate::base::Failure;
use crate::services::questions::{self, Answer, AskUser, Intent, Question};

#[derive(Deserialize)]
pub(super) struct Answers {
    answers: Vec<Answer>,
}

impl Waterfall for AskUser {
    type Change = ();
    type Answer = Answers;
    const ASKS_USER: bool = true;

    fn show(&self, _: &Arc<Bridge>) -> Value {
        json!(self)
    }

    fn show_outcome(&self, answers: &Vec<Answer>, _: &Arc<Bridge>) -> Value {
        json!({ "answers": answers })
    }

    fn outcome(&self, given: Answers, _: Option<Vec<Answer>>, _: &Bridge) -> Result<Vec<Answer>, Failure> {
        Ok(given.answers)
    }
}

/// A plugin's question, which may have fields that a model cannot set.
#[derive(Deserialize)]
struct Given {
    detail: Option<String>,
    intent: Option<Intent>,
    #[serde(flatten)]
    question: Question,
}

async fn ask(
    Request { bridge, cancel }: Request,
    (agent, given): (ScopeId, Vec<Given>),
) -> Result<Value, Failure> {
    let agent = bridge.agent(agent)?;
    let id = format!("question-{}", uuid::Uuid::new_v4());
    let call = Call::new(&agent, id, "ask_user_question".to_owned(), json!({}), cancel);
    let asked =
        given.into_iter().map(|Given { detail, intent, question }| Question { detail, intent, ..question });
    Ok(json!({ "answers": questions::ask(&call, asked.collect()).await? }))
}

pub(super) fn define(methods: &mut Methods) {
    methods.later("userQuestions.ask", ask);
}
