//! A child's agent. It can be closed and opened again from its log, in another worktree or another process.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;

use super::program::ProgramConversation;
use crate::agent::{Agent, OwnedAgent, Spec};
use crate::base::blocking::off_thread;
use crate::base::{Code, Failure};
use crate::llm::{Message, Role, Source};
use crate::services::structured::{AnswerCollector, Schema};
use crate::session::{Event, JsonlFile, Log, Pool, Session, Stored};
use crate::workflow::events::ChildEvents;
use crate::workflow::program::ProgramChild;

const ANSWER_AGAIN: &str = "The run was interrupted as you answered. Give your answer again.";

pub(super) struct Conversation {
    id: String,
    log: PathBuf,
    log_pool: Arc<Pool>,
    schema: Option<Arc<Schema>>,
    pub lifecycle: ChildEvents,
    open: Option<(OwnedAgent, Option<Arc<AnswerCollector>>)>,
}

impl Conversation {
    pub(super) fn new(
        id: &str,
        log: PathBuf,
        log_pool: Arc<Pool>,
        schema: Option<Arc<Schema>>,
        lifecycle: ChildEvents,
    ) -> Self {
        Self { id: id.to_owned(), log, log_pool, schema, lifecycle, open: None }
    }

    /// What its log holds.
    pub(super) async fn events(&self) -> Result<Vec<Arc<Event>>, Failure> {
        let log = self.log.clone();
        if !JsonlFile::exists(&log) {
            return Ok(Vec::new());
        }
        Ok(off_thread(move || Stored::read(&log)).await.map_err(Failure::storage)?.events)
    }

    /// The last of `messages` starts a turn. With none, the child goes on from where its log ends.
    /// `spec` counts only if the agent is not open.
    pub(super) async fn ask(
        &mut self,
        spec: &Spec,
        mut messages: Vec<Arc<Message>>,
    ) -> Result<Value, Failure> {
        let (agent, collector) = match &mut self.open {
            Some(open) => open,
            closed => {
                let session = open_session(&self.id, self.log.clone(), &self.log_pool, spec).await?;
                let collector = self.schema.clone().map(AnswerCollector::new);
                let prepare = |scope: &_| collector.iter().for_each(|collector| collector.install(scope));
                closed.insert((Agent::create(spec.clone(), session, prepare).await?, collector))
            }
        };
        self.lifecycle.start(&self.id).await;
        let opener = messages.pop();
        messages.into_iter().for_each(|message| agent.inject(message));
        if let Some(answer) =
            collector.as_ref().filter(|_| opener.is_none()).and_then(|collector| collector.given_in(agent))
        {
            return Ok(answer);
        }
        let has_last_word =
            || agent.session.messages().last().is_some_and(|message| message.role == Role::Assistant);
        let ended = match opener {
            Some(message) => agent.ask(message).await,
            None if !has_last_word() => agent.proceed().await,
            None => match agent.answer() {
                // The listeners that may keep a turn going have not seen that answer.
                Err(failure) if failure.code == Code::Aborted => {
                    agent.ask(Message::context(Source::new("workflow"), ANSWER_AGAIN)).await
                }
                answer => answer,
            },
        };
        if let Some(collector) = collector {
            return collector.follow_up(agent, ended).await;
        }
        let answer = ended?;
        if answer.trim().is_empty() {
            return Err(Failure::new(Code::EmptyResponse, "it ended with an empty answer"));
        }
        Ok(answer.into())
    }

    /// Like [`ask`](Self::ask), for a child that is another program.
    pub(super) async fn ask_program(
        &mut self,
        child: &ProgramChild,
        spec: &Spec,
        label: &str,
        messages: Vec<Arc<Message>>,
    ) -> Result<Value, Failure> {
        let logged = Spec { route: child.program.route.clone(), ..spec.clone() };
        let session = open_session(&self.id, self.log.clone(), &self.log_pool, &logged).await?;
        self.lifecycle.start(&self.id).await;
        ProgramConversation { child, session, spec, label, schema: self.schema.as_deref() }
            .ask(messages)
            .await
    }

    /// Ends the agent with its jobs and its shell, and lets go of its log.
    pub(super) async fn close(&mut self) -> Result<(), Failure> {
        let Some((agent, _)) = self.open.take() else { return Ok(()) };
        agent.cancel();
        agent.idle().await;
        let closing = Arc::clone(&agent);
        drop(agent);
        closing.session.close().map_err(Failure::storage)
    }
}

async fn open_session(id: &str, log: PathBuf, pool: &Arc<Pool>, spec: &Spec) -> Result<Session, Failure> {
    if JsonlFile::exists(&log) {
        return off_thread(move || Session::open(&log)).await.map_err(Failure::storage);
    }
    Ok(spec.new_session(id.to_owned(), Log::new(log, Some(pool.clone()))))
}
