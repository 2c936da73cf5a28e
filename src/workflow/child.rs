//! Runs one child to its answer.

use std::sync::Arc;

use serde_json::Value;

use super::structured::{Form, Schema};
use crate::agent::{Agent, Spec};
use crate::llm::{Failure, Message};
use crate::session::Session;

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
