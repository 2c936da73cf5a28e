//! dsh's `workflow/*` and `subagent/*` events of a run, for plugins.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::journal::Header;
use super::{Outcome, Stop};
use crate::agent::Spec;
use crate::base::{Code, Failure};
use crate::llm::Block;
use crate::script::Meta;
use crate::services::broadcast::Audience;
use crate::services::subagents::{Answer, Ended, RunStarted};

pub(super) struct RunEvents {
    audience: Audience,
    /// The first argument of each `workflow/*` event.
    info: Value,
    has_started: AtomicBool,
    children: AtomicUsize,
}

impl RunEvents {
    /// The listeners are those of the agent that started the run, or else those of its preset.
    pub(super) fn new(header: &Header, meta: Option<&Meta>, template: &Spec) -> Arc<Self> {
        let agents = template.preset.host.agents();
        let parent = agents.iter().find(|agent| Some(agent.id()) == template.parent.as_deref());
        let meta = meta.map_or_else(|| json!({ "name": header.name, "description": "" }), |meta| json!(meta));
        Arc::new(Self {
            audience: parent.map_or_else(|| Audience::of_scope(&template.preset.scope), Audience::of_agent),
            info: json!({ "id": header.id, "meta": meta }),
            has_started: AtomicBool::new(false),
            children: AtomicUsize::new(0),
        })
    }

    pub(super) fn start(&self) {
        self.has_started.store(true, Ordering::Relaxed);
        self.audience.emit("workflow/start", || json!([self.info]));
    }

    pub(super) fn phase(&self, title: &str) {
        self.audience.emit("workflow/phase", || json!([self.info, title]));
    }

    pub(super) fn log(&self, text: &str) {
        self.audience.emit("workflow/log", || json!([self.info, text]));
    }

    pub(super) fn end(&self, outcome: &Outcome) {
        if !self.has_started.load(Ordering::Relaxed) {
            return;
        }
        self.audience.emit("workflow/end", || {
            let mut result = match &outcome.result {
                Ok(_) => json!({ "stopReason": "completed" }),
                Err(stop @ Stop::Cancelled) => {
                    json!({ "stopReason": "cancelled", "error": stop.to_string() })
                }
                Err(stop) => json!({ "stopReason": "error", "error": stop.to_string() }),
            };
            result["agentsStarted"] = self.children.load(Ordering::Relaxed).into();
            json!([self.info, result])
        });
    }
}

/// One child's events. It starts once, however often it is sent back, and each start has an end.
pub(super) struct ChildEvents {
    run: Arc<RunEvents>,
    label: String,
    phase: String,
    /// Its number in the run and its `subagent/start` event, from its start until its end.
    running: Option<(usize, RunStarted)>,
}

impl ChildEvents {
    pub(super) fn new(run: &Arc<RunEvents>, label: String, phase: &str) -> Self {
        Self { run: run.clone(), label, phase: phase.to_owned(), running: None }
    }

    /// Waits for the listeners of `subagent/start`, which may set the agent up before its first step.
    pub(super) async fn start(&mut self, id: &str) {
        if self.running.is_some() {
            return;
        }
        let (seq, started) =
            (self.run.children.fetch_add(1, Ordering::Relaxed) + 1, RunStarted::new(id, "spawn"));
        let RunEvents { audience, info, .. } = &*self.run;
        audience.emit("subagent/start", || json!([started]));
        audience.emit("workflow/agent-start", || json!([info, self.describe(seq, id)]));
        self.running = Some((seq, started));
        audience.caught_up("subagent/start").await;
    }

    pub(super) fn end(&mut self, result: Result<&Value, &Failure>) {
        let Some((seq, started)) = self.running.take() else { return };
        let RunEvents { audience, info, .. } = &*self.run;
        audience.emit("subagent/end", || {
            let answer = match result {
                Ok(Value::String(text)) => Answer { output: vec![Block::text(text)], ..Answer::default() },
                Ok(value) => Answer { structured: Some(value.clone()), ..Answer::default() },
                Err(failure) => Answer::from(failure.clone()),
            };
            json!([Ended::with(started.clone(), answer)])
        });
        audience.emit("workflow/agent-end", || {
            let mut child = self.describe(seq, &started.id);
            child["outcome"] = json!(match result {
                Ok(_) => "completed",
                Err(failure) if failure.code == Code::Aborted => "cancelled",
                Err(_) => "failed",
            });
            json!([info, child])
        });
    }

    fn describe(&self, seq: usize, id: &str) -> Value {
        let mut child = json!({ "seq": seq, "label": self.label, "childId": id });
        if !self.phase.is_empty() {
            child["phase"] = json!(self.phase);
        }
        child
    }
}

impl Drop for ChildEvents {
    fn drop(&mut self) {
        if self.running.is_some() {
            self.end(Err(&Failure::new(Code::Aborted, "the run ended first")));
        }
    }
}
