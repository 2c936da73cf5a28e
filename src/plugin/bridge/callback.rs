//! Calls from Rust into a plugin. `js/host/callbacks.js` is the other end.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Bridge;
use crate::agent::{Agent, ScopeId};
use crate::base::Failure;
use crate::plugin::port::{Export, Inbound, KeepAlive, from_json};

const START: Export = Export("host/callbacks.js", "start");
const RESUME: Export = Export("host/callbacks.js", "resume");
const WHEN_RETURNED: Export = Export("host/callbacks.js", "whenReturned");
const ABANDON: Export = Export("host/callbacks.js", "abandon");
const NOTIFY: Export = Export("host/callbacks.js", "notify");
const FORGET: Export = Export("host/callbacks.js", "forget");

/// A JavaScript function as it arrives in the parameters of a method.
#[derive(Deserialize)]
pub(super) struct Function {
    id: u32,
    /// Describes the function and its plugin, for error messages.
    origin: String,
}

/// A JavaScript function, which is released when this is dropped.
pub(super) struct Callback {
    pub bridge: Arc<Bridge>,
    function: Function,
}

#[derive(Serialize)]
struct Invocation<'a, P> {
    callback: u32,
    task: u32,
    /// The agent on whose behalf the function runs.
    agent: Option<ScopeId>,
    params: &'a P,
}

/// A function that is running, and may ask Rust for something before it is done.
/// If this is dropped first, its signal is aborted.
pub(super) struct Task<'a> {
    callback: &'a Callback,
    id: u32,
    finished: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Step<Question, Answer> {
    Ask(Question),
    Done(Answer),
}

/// The `Question` type of a function that never asks Rust for anything.
#[derive(Deserialize)]
enum Never {}

impl Function {
    pub(super) fn bind(self, bridge: &Arc<Bridge>) -> Callback {
        Callback { bridge: bridge.clone(), function: self }
    }
}

impl Callback {
    pub(super) async fn call<T: DeserializeOwned>(
        &self,
        agent: Option<&Arc<Agent>>,
        params: &(impl Serialize + Sync),
    ) -> Result<T, Failure> {
        let Step::<Never, T>::Done(answer) = self.task().start(agent, params).await?;
        Ok(answer)
    }

    pub(super) fn task(&self) -> Task<'_> {
        static NEXT: AtomicU32 = AtomicU32::new(1);
        Task { callback: self, id: NEXT.fetch_add(1, Ordering::Relaxed), finished: false }
    }

    /// Calls the function without waiting for a result. An exception is reported as a warning.
    pub(super) fn notify(&self, agent: Option<&Arc<Agent>>, params: &impl Serialize, keep: KeepAlive) {
        self.bridge.port.notify(Inbound::notice(NOTIFY, &self.invocation(0, agent, params), keep));
    }

    fn invocation<'a, P>(&self, task: u32, agent: Option<&Arc<Agent>>, params: &'a P) -> Invocation<'a, P> {
        let agent = agent.map(|agent| self.bridge.show_agent(agent));
        Invocation { callback: self.function.id, task, agent, params }
    }
}

impl Drop for Callback {
    fn drop(&mut self) {
        self.bridge.port.defer(Inbound::notice(FORGET, &self.function.id, None));
    }
}

impl Task<'_> {
    pub(super) async fn start<Q: DeserializeOwned, A: DeserializeOwned>(
        &mut self,
        agent: Option<&Arc<Agent>>,
        params: &(impl Serialize + Sync),
    ) -> Result<Step<Q, A>, Failure> {
        self.step(START, &self.callback.invocation(self.id, agent, params)).await
    }

    /// Answers the question of the last step.
    pub(super) async fn resume<Q: DeserializeOwned, A: DeserializeOwned>(
        &mut self,
        answer: Result<impl Serialize, Failure>,
    ) -> Result<Step<Q, A>, Failure> {
        let params = match answer {
            Ok(value) => json!({ "task": self.id, "value": value }),
            Err(failure) => json!({ "task": self.id, "failure": failure }),
        };
        self.step(RESUME, &params).await
    }

    /// Waits until the function has returned without the answer to its question. `resume` then gives its result.
    pub(super) async fn returned(&mut self) -> Result<(), Failure> {
        self.callback.bridge.port.call_json(WHEN_RETURNED, &self.id).await.map(drop)
    }

    async fn step<Q: DeserializeOwned, A: DeserializeOwned>(
        &mut self,
        export: Export,
        params: &(impl Serialize + Sync),
    ) -> Result<Step<Q, A>, Failure> {
        let json = self.callback.bridge.port.call_json(export, params).await;
        let step = json.and_then(|json| from_json(&json, &self.callback.function.origin));
        self.finished = matches!(step, Ok(Step::Done(_)));
        step
    }
}

impl Drop for Task<'_> {
    fn drop(&mut self) {
        if !self.finished {
            self.callback.bridge.port.send(Inbound::notice(ABANDON, &self.id, None));
        }
    }
}
