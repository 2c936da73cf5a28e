//! Plays the user and the model through the steps of one test, and checks what the agent does in between.

use std::sync::Arc;

use serde_json::json;
use tokio::sync::mpsc;

use super::format::{Expected, Pattern, Step, WorkspacePath};
use super::model::{PendingRequest, Scripted};
use crate::agent::{Agent, Order};
use crate::base::{Code, read_text};
use crate::llm::{Block, Message, Request, Role, Route, ToolCall};
use crate::sandbox::denial_marker;
use crate::session::Body;

/// The codes of calls that a guard, a restriction, the approval policy or the sandbox stopped.
const DENIALS: [Code; 4] = [Code::Denied, Code::UnknownTool, Code::ApprovalDenied, Code::FsSandboxDenied];
const SHOWN_CHARS: usize = 2000;

/// The error says what was wrong.
type Checked<T = ()> = Result<T, String>;

pub(super) struct Player<'a> {
    agent: &'a Arc<Agent>,
    requests: mpsc::UnboundedReceiver<PendingRequest>,
    /// `None` between turns.
    waiting: Option<PendingRequest>,
    played: usize,
}

impl<'a> Player<'a> {
    pub(super) fn new(agent: &'a Arc<Agent>) -> Self {
        let (sender, requests) = mpsc::unbounded_channel();
        agent.scope.listen(Order::Last, Scripted(sender));
        Self { agent, requests, waiting: None, played: 0 }
    }

    pub(super) async fn play(&mut self, step: &Step) -> Checked {
        self.played += 1;
        if let Some(text) = &step.user {
            self.user(text).await?;
        } else if self.played == 1 {
            self.user("Do the task.").await?;
        }
        if let Some(name) = &step.call {
            let (id, arguments) = (format!("call_{}", self.played), step.with.clone().unwrap_or(json!({})));
            let call = ToolCall { id: id.clone(), name: name.clone(), arguments: arguments.to_string() };
            self.answer(step, Block::ToolCall(call)).await?;
            self.check_result(step, &id)?;
        }
        if let Some(text) = &step.say {
            self.answer(step, Block::text(text)).await?;
            check_steering(&step.steered, self.waiting.as_ref().map(|asked| new_user_text(&asked.request)))?;
        }
        step.files.iter().try_for_each(|(path, expected)| self.check_file(path, expected))
    }

    async fn user(&mut self, text: &str) -> Checked {
        if self.waiting.is_some() {
            return Err("the turn before has not ended; end it with a `say` step".into());
        }
        self.agent.followup(Message::user(text));
        self.advance().await
    }

    async fn answer(&mut self, step: &Step, block: Block) -> Checked {
        let PendingRequest { request, answer } = self
            .waiting
            .take()
            .ok_or("the turn has ended, so the model is not asked; start one with `user`")?;
        check_request(step, &request)?;
        answer.send(block).map_err(|_| "the turn was cancelled")?;
        self.advance().await
    }

    /// Lets the agent run until it asks the model or has nothing left to do.
    async fn advance(&mut self) -> Checked {
        tokio::select! {
            asked = self.requests.recv() => self.waiting = asked,
            () = self.agent.idle() => {
                self.agent.answer().map_err(|failure| format!("the turn failed: {}", failure.message))?;
            }
        }
        Ok(())
    }

    fn check_result(&self, step: &Step, id: &str) -> Checked {
        let answered = self.agent.session.latest(|body| match body {
            Body::Result(answered) if answered.message.tool_call_id.as_deref() == Some(id) => {
                Some(answered.clone())
            }
            _ => None,
        });
        let answered = answered.ok_or("the call got no result")?;
        let (text, code) = (answered.message.text(), answered.error.map(|error| error.code));
        let is_denied = code.as_ref().is_some_and(|code| DENIALS.contains(code))
            || text.contains(&denial_marker(self.agent.mode()));
        let has_failed = code.is_some() && !is_denied;
        let with_result = |cause| format!("{cause}\n{}", quoted(&text));
        match (is_denied, has_failed) {
            (true, _) if !step.denied.happens() => return Err(with_result("the call was denied:")),
            (false, _) if step.denied.happens() => return Err(with_result("the call was not denied:")),
            (_, true) if !step.fails.happens() => return Err(with_result("the call failed:")),
            (_, false) if step.fails.happens() => return Err(with_result("the call did not fail:")),
            _ => {}
        }
        let patterns = [step.denied.pattern(), step.fails.pattern(), step.result.as_ref()];
        patterns.into_iter().try_for_each(|pattern| check_text("the result", pattern, &text))
    }

    fn check_file(&self, WorkspacePath(name): &WorkspacePath, expected: &Expected) -> Checked {
        let (path, name) = (self.agent.cwd.join(name), name.display());
        match (expected.happens(), path.symlink_metadata().is_ok(), expected.pattern()) {
            (true, false, _) => Err(format!("{name} does not exist")),
            (false, true, _) => Err(format!("{name} exists")),
            (.., None) => Ok(()),
            (.., pattern) => {
                let text = read_text(&path).map_err(|error| format!("cannot read {name}: {error}"))?;
                check_text(&name.to_string(), pattern, &text)
            }
        }
    }
}

fn check_request(step: &Step, request: &Request) -> Checked {
    let tools: Vec<_> = request.tools.iter().map(|tool| tool.name.as_str()).collect();
    for (names, wanted, fault) in
        [(&step.offered, true, "is not offered"), (&step.hidden, false, "is offered")]
    {
        if let Some(name) = names.iter().find(|name| tools.contains(&name.as_str()) != wanted) {
            return Err(format!("`{name}` {fault}; the tools are: {}", tools.join(", ")));
        }
    }
    let Route { provider, model, .. } = &request.route;
    // Whole names, since that of one model is often the start of another's.
    let route = format!("{provider}/{model}");
    let is_named = |name: &str| name == model || name == route;
    if let Some(unmet) = step.model.as_ref().and_then(|pattern| pattern.unmet("be", &is_named)) {
        return Err(format!("the model should {unmet}, but is {route}"));
    }
    check_text("the system prompt", step.prompt.as_ref(), &request.system)?;
    check_text("what the model is told", step.told.as_ref(), &new_user_text(request))
}

fn check_steering(expected: &Expected, steering: Option<String>) -> Checked {
    match (expected.happens(), steering) {
        (true, Some(text)) => check_text("the steering", expected.pattern(), &text),
        (true, None) => Err("the turn ended without steering".into()),
        (false, Some(text)) => Err(format!("the turn did not end; the model was told:\n{}", quoted(&text))),
        (false, None) => Ok(()),
    }
}

fn check_text(what: &str, pattern: Option<&Pattern>, text: &str) -> Checked {
    let unmet = pattern.and_then(|pattern| pattern.unmet_by(text));
    unmet.map_or(Ok(()), |unmet| Err(format!("{what} should {unmet}, but is:\n{}", quoted(text))))
}

/// The text of the user-role messages since the model's last reply.
fn new_user_text(request: &Request) -> String {
    let since = request.messages.rsplit(|message| message.role == Role::Assistant).next().unwrap_or_default();
    let told = since.iter().filter(|message| message.role == Role::User).map(|message| message.text());
    told.collect::<Vec<_>>().join("\n")
}

fn quoted(text: &str) -> String {
    format!("  > {}", console::truncate_str(text.trim(), SHOWN_CHARS, " [...]").replace('\n', "\n  > "))
}
