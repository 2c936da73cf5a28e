//! The conversation of a child that is another program. The program keeps nothing between answers, and may be in
//! another worktree for the next, so each start is told everything in the child's log.

use std::sync::Arc;

use serde_json::Value;

use crate::agent::Spec;
use crate::base::{Code, Failure, parse_json};
use crate::llm::{Block, Message, Role, Source, Usage};
use crate::services::structured::{ATTEMPTS, Schema};
use crate::session::{AssistantEvent, Body, Session, Step, Turn, TurnEnd, TurnEnded};
use crate::workflow::program::ProgramChild;

const INTERRUPTED: &str =
    "You were interrupted at this task. The files may already hold some of your changes.";
const ANSWERED: &str = "You have worked on this task before, and the files hold your changes. You answered:";
const SCHEMA_RULE: &str =
    "When the work is done, answer with only a JSON object that matches this JSON Schema:";

pub(super) struct ProgramConversation<'a> {
    pub child: &'a ProgramChild,
    pub session: Session,
    pub spec: &'a Spec,
    pub label: &'a str,
    pub schema: Option<&'a Schema>,
}

impl ProgramConversation<'_> {
    /// With no `messages`, it goes on from where its log ends.
    pub(super) async fn ask(&self, mut messages: Vec<Arc<Message>>) -> Result<Value, Failure> {
        let mut violation = String::new();
        for _ in 0..ATTEMPTS {
            let last = self.session.messages().pop().filter(|message| message.role == Role::Assistant);
            let text = match (messages.is_empty(), last) {
                (true, Some(answer)) => answer.text(),
                (true, None) => self.take_turn(vec![note(INTERRUPTED)]).await?,
                (false, _) => self.take_turn(messages).await?,
            };
            violation = match self.schema.map(|schema| structured(schema, &text)) {
                None => return Ok(text.into()),
                Some(Ok(answer)) => return Ok(answer),
                Some(Err(violation)) => violation,
            };
            messages = vec![note(&format!("Your answer was not accepted: {violation}. Answer again."))];
        }
        let message = format!("no valid answer in {ATTEMPTS} attempts; the last: {violation}");
        Err(Failure::new(Code::SchemaViolation, message))
    }

    /// Logs one run of the program as a turn of one step.
    async fn take_turn(&self, messages: Vec<Arc<Message>>) -> Result<String, Failure> {
        let session = &self.session;
        let log = |body| drop(session.append(body, None));
        let previous = session.latest(|body| match body {
            Body::TurnStart(Turn { turn }) => Some(*turn),
            _ => None,
        });
        let step = Step { turn: previous.unwrap_or(0) + 1, step: 1 };
        log(Body::TurnStart(Turn { turn: step.turn }));
        log(Body::StepStart(step));
        messages.into_iter().for_each(|message| log(Body::User(message)));
        session.flush().map_err(Failure::storage)?;

        let answer = self.child.answer(self.spec.clone(), self.label, self.prompt()).await;
        if let Ok(text) = &answer {
            let source = Source::new("model").with("provider", self.child.program.name());
            let message = Arc::new(Message::new(Role::Assistant, vec![Block::text(text)], source));
            log(Body::Assistant(AssistantEvent { step, message, usage: Usage::default() }));
        }
        log(Body::StepEnd(step));
        let reason = answer.clone().map_or_else(TurnEnd::from, |_| TurnEnd::Completed);
        log(Body::TurnEnd(TurnEnded { turn: step.turn, reason }));
        session.flush().map_err(Failure::storage)?;
        answer
    }

    fn prompt(&self) -> String {
        let history = self.session.messages().into_iter().map(|message| match message.role {
            Role::Assistant => format!("{ANSWERED}\n<answer>\n{}\n</answer>", message.text()),
            Role::User | Role::Tool => message.text(),
        });
        let rule = self.schema.map(|schema| format!("{SCHEMA_RULE}\n{}", schema.tool.parameters));
        history.chain(rule).collect::<Vec<_>>().join("\n\n")
    }
}

fn note(text: &str) -> Arc<Message> {
    Message::context(Source::new("workflow"), text)
}

/// Models often put a sentence or a code fence around the object. The last fenced block counts, or else the whole.
fn structured(schema: &Schema, text: &str) -> Result<Value, String> {
    let object = |text: &str| parse_json(text.get(text.find('{')?..=text.rfind('}')?)?).ok();
    let found = object(text).or_else(|| object(text.rsplit("```").nth(1)?));
    schema.check(&found.ok_or("it holds no JSON object")?).cloned()
}
