//! The agent loop. A turn runs steps until the model makes no more tool calls and no input is queued for it.

use std::sync::Arc;
use std::time::Instant;

use tokio_util::sync::CancellationToken;

use super::prompt::Prompt;
use super::repetition::Repetition;
use super::{
    Agent, ChooseRoute, Generate, Notice, PartialReply, PreStep, Purpose, RequestFailed, TurnStopping,
    pipeline, withhold,
};
use crate::base::{Failure, catch_panic};
use crate::llm::{Block, Message, Reply, Request, Role, Route, Source, ToolCall, Usage};
use crate::session::{AssistantEvent, Body, RequestHeader, Step, Turn, TurnEnd, TurnEnded};

pub(super) async fn run(agent: &Arc<Agent>, cancel: &CancellationToken) {
    let turn = agent.session.turn() + 1;
    let mut state = Loop { agent, cancel, header: None, repetition: Repetition::default() };
    let reason = match catch_panic(state.steps(turn)).await {
        Ok(Ok(end) | Err(end)) => end,
        Err(panic) => {
            agent.session.step_closing().into_iter().for_each(|body| drop(agent.record(body)));
            panic.into()
        }
    };
    agent.return_claimed(&reason);
    agent.forget_machine_limit();
    if matches!(reason, TurnEnd::Error { .. }) {
        // Discard queued input: it would fail in the same way, or start work that nobody is watching.
        agent.cancel();
    }
    agent.record(Body::TurnEnd(TurnEnded { turn, reason }));
    agent.save();
}

impl From<Failure> for TurnEnd {
    fn from(error: Failure) -> Self {
        Self::Error { error }
    }
}

/// What the loop does after a step.
enum After {
    /// The model has results to read.
    Continue,
    Stop(TurnEnd),
    /// A tool said that the work is done.
    Concluded,
}

struct Loop<'a> {
    agent: &'a Arc<Agent>,
    cancel: &'a CancellationToken,
    header: Option<Arc<RequestHeader>>,
    repetition: Repetition,
}

impl Loop<'_> {
    async fn steps(&mut self, turn: u32) -> Result<TurnEnd, TurnEnd> {
        let (agent, cancel) = (self.agent, self.cancel);
        let mut step = Step { turn, step: 0 };
        let proceeds = agent.control.lock().inbox.begin_turn();
        agent.record(Body::TurnStart(Turn { turn }));
        loop {
            step.step += 1;
            let (prompt, messages) = unless_cancelled(cancel, prepare(agent, step)).await?;
            let claimed = std::mem::take(&mut agent.control.lock().inbox.claimed);
            if step.step == 1 && messages.is_empty() && !proceeds {
                agent.forget_typed(&claimed);
                return Ok(TurnEnd::Completed);
            }
            agent.record(Body::StepStart(step));
            for message in messages {
                agent.record(Body::User(message));
            }
            agent.forget_typed(&claimed);
            let after = self.step(step, &prompt).await;
            agent.record(Body::StepEnd(step));

            let (end, concluded) = match after? {
                After::Continue => continue,
                After::Stop(end) => (end, false),
                After::Concluded => (TurnEnd::Completed, true),
            };
            let has_input = async || {
                agent.settle().await;
                let inbox = &agent.control.lock().inbox;
                if concluded { inbox.steered } else { inbox.has_step_input() }
            };
            let goes_on = async {
                if !has_input().await {
                    agent.run_hook(&mut TurnStopping { turn }).await?;
                }
                Ok(has_input().await)
            };
            if !unless_cancelled(cancel, goes_on).await? {
                return Ok(end);
            }
        }
    }

    async fn step(&mut self, step: Step, prompt: &Prompt) -> Result<After, TurnEnd> {
        let (agent, cancel) = (self.agent, self.cancel);
        let (outcome, partial) =
            PartialReply::during(agent, unless_cancelled(cancel, self.request(step, prompt))).await;
        if matches!(outcome, Err(TurnEnd::Aborted)) {
            self.keep_partial(step, partial);
        }
        let (route, mut reply) = outcome?;
        let mut source = reply_source(&route);
        if reply.truncated {
            source = source.with("truncated", true);
            // In a truncated reply, any tool call may be incomplete.
            reply.content.retain(|block| !matches!(block, Block::ToolCall(_)));
        }
        source.payload = reply.payload.map(Box::new);
        let message = Arc::new(Message::new(Role::Assistant, reply.content, source));
        let calls: Vec<ToolCall> = message.tool_calls().cloned().collect();
        self.agent.record(Body::Assistant(AssistantEvent { step, message, usage: reply.usage }));
        if calls.is_empty() {
            return Ok(After::Stop(if reply.truncated { TurnEnd::MaxTokens } else { TurnEnd::Completed }));
        }
        let (first_event, started) = (self.agent.session.next_seq(), Instant::now());
        let concluded = pipeline::run_calls(self.agent, step, &calls, self.cancel).await;
        if self.cancel.is_cancelled() {
            return Err(TurnEnd::Aborted);
        }
        self.agent.check_machine_limit()?;
        if self.agent.is_child() && !concluded {
            self.repetition.check(self.agent, first_event, started.elapsed())?;
        }
        Ok(if concluded { After::Concluded } else { After::Continue })
    }

    /// The user has read the start of a reply that was stopped, and may refer to it.
    fn keep_partial(&self, step: Step, partial: PartialReply) {
        let content = partial.into_content();
        if let Some(header) = self.header.as_ref().filter(|_| !content.is_empty()) {
            let source = reply_source(&header.config).with("interrupted", true);
            let message = Arc::new(Message::new(Role::Assistant, content, source));
            self.agent.record(Body::Assistant(AssistantEvent { step, message, usage: Usage::default() }));
        }
    }

    async fn request(&mut self, step: Step, prompt: &Prompt) -> Result<(Route, Reply), TurnEnd> {
        let agent = self.agent;
        loop {
            agent.settle().await;
            let route = agent.run_hook(&mut ChooseRoute { step, route: agent.route() }).await?;
            self.note_header(RequestHeader {
                config: route.clone(),
                system: prompt.system.clone(),
                tools: prompt.tools.clone(),
            });
            agent.may_go_on()?;
            let request = Request {
                route: route.clone(),
                system: prompt.system.clone(),
                tools: prompt.tools.clone(),
                messages: agent.session.messages(),
            };
            tracing::debug!(agent = agent.id(), step.turn, step.step, model = route.model, "request");
            match agent.run_hook(&mut Generate::new(request, Purpose::Step)).await {
                Ok(reply) => return Ok((route, reply)),
                Err(failure) => {
                    let mut failed = RequestFailed { step, failure };
                    if !agent.run_hook(&mut failed).await? {
                        return Err(withhold::after(agent, failed.failure).into());
                    }
                }
            }
        }
    }

    fn note_header(&mut self, header: RequestHeader) {
        let recorded = self.header.take().or_else(|| self.agent.request_header());
        self.header = Some(recorded.filter(|recorded| **recorded == header).unwrap_or_else(|| {
            let header = Arc::new(header);
            self.agent.record(Body::Request { header: header.clone() });
            header
        }));
    }
}

fn reply_source(route: &Route) -> Source {
    Source::new("model").with("provider", route.provider.as_str()).with("model", route.model.as_str())
}

/// Claims the input, assembles the prompt, and lets listeners decide what enters the history.
async fn prepare(agent: &Arc<Agent>, step: Step) -> Result<(Prompt, Vec<Arc<Message>>), TurnEnd> {
    agent.settle().await;
    let claimed = agent.control.lock().inbox.claim(step.step == 1);
    claimed.iter().for_each(|message| agent.notify(&Notice::Claimed { message, turn: step.turn }));
    agent.settle().await;
    agent.leave_lost_directory();
    let prompt = agent.prompt().await?;
    let mut messages =
        agent.run_hook(&mut PreStep { step, messages: claimed }).await?.ok_or(TurnEnd::Blocked)?;
    if step.step > 1 || !messages.is_empty() {
        let first_leading =
            messages.iter().position(|message| message.source.leads()).unwrap_or(messages.len());
        messages.splice(first_leading..first_leading, prompt.changed_context(&agent.session));
    }
    Ok((prompt, messages))
}

async fn unless_cancelled<T>(
    cancel: &CancellationToken,
    work: impl Future<Output = Result<T, TurnEnd>>,
) -> Result<T, TurnEnd> {
    cancel.run_until_cancelled(work).await.unwrap_or(Err(TurnEnd::Aborted))
}

impl Agent {
    /// The route, system prompt and tools of the newest request.
    pub(crate) fn request_header(&self) -> Option<Arc<RequestHeader>> {
        self.session.latest(|body| match body {
            Body::Request { header } => Some(header.clone()),
            _ => None,
        })
    }
}
