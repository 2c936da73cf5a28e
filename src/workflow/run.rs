//! The engine of a run: takes the script's calls, runs them a few at a time, and hands back the answers.

use std::collections::VecDeque;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use futures_util::stream::{FuturesUnordered, StreamExt};
use parking_lot::Mutex;
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};
use tokio_util::sync::CancellationToken;

use super::call::AgentCall;
use super::structured::{Schema, Schemas};
use super::summary::Failed;
use super::{Limits, Progress, Summary, Watcher, child};
use crate::agent::{Notice, Spec};
use crate::llm::{Failure, Usage};
use crate::script::{Fault, Output, Script, Start, Tick, Worker};
use crate::session::{self, Body, Log, Pool};

/// Why a run gave no result.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Stop {
    #[error("{0}")]
    Script(#[from] Fault),
    #[error(
        "the script asked for more than {0} agents; raise --max-agents, or maxTotalAgents on the workflow-ptc row"
    )]
    TooManyAgents(usize),
    #[error("{0}")]
    Provider(Failure),
    #[error("{0}")]
    System(#[from] std::io::Error),
    #[error("interrupted")]
    Cancelled,
}

pub(crate) struct Outcome {
    pub result: Result<Value, Stop>,
    pub summary: Summary,
}

/// A call that waits for its turn. It stays JSON text until then, since there may be thousands.
struct Queued {
    id: u64,
    request: Box<RawValue>,
    line: Option<u32>,
}

struct Finished {
    id: u64,
    label: String,
    phase: Arc<str>,
    transcript: std::path::PathBuf,
    result: Result<Value, Failure>,
}

pub(crate) struct Run {
    id: Arc<str>,
    script: Script,
    args: Value,
    /// What every child starts from.
    template: Spec,
    limits: Limits,
    watcher: Watcher,
    pool: Arc<Pool>,
    schemas: Schemas,
    queue: VecDeque<Queued>,
    running: FuturesUnordered<BoxFuture<'static, Finished>>,
    asked: usize,
    usage: Arc<Mutex<Usage>>,
    summary: Summary,
}

impl Run {
    pub(crate) fn new(
        script: Script,
        args: Value,
        mut template: Spec,
        limits: Limits,
        watcher: Option<Watcher>,
    ) -> Self {
        let id = format!("run-{:08x}", fastrand::u32(..));
        template.logs = template.preset.host.env.home.runs().join(&id).join("agents");
        Self {
            id: id.into(),
            script,
            args,
            pool: Pool::beside(&template.logs),
            template,
            limits,
            watcher: watcher.unwrap_or_else(|| Arc::new(|_, _| {})),
            schemas: Schemas::default(),
            queue: VecDeque::new(),
            running: FuturesUnordered::new(),
            asked: 0,
            usage: Arc::default(),
            summary: Summary::default(),
        }
    }

    pub(crate) async fn execute(mut self, cancel: &CancellationToken) -> Outcome {
        let result = cancel.run_until_cancelled(self.serve()).await.unwrap_or(Err(Stop::Cancelled));
        let unfinished = self.queue.len() + self.running.len();
        Outcome {
            result,
            summary: Summary { unfinished, usage: *self.usage.lock(), ..std::mem::take(&mut self.summary) },
        }
    }

    async fn serve(&mut self) -> Result<Value, Stop> {
        let mut worker = Worker::start(Start {
            name: self.script.name.clone(),
            source: self.script.source.clone(),
            args: to_raw_value(&self.args).map_err(std::io::Error::from)?,
            tick: tick(),
            max_items: self.limits.items,
            spin_limit: self.limits.spin,
        })?;
        loop {
            tokio::select! {
                output = worker.next() => match output {
                    Output::Call { id, request, line } => self.enqueue(Queued { id, request, line })?,
                    Output::Phase(title) => self.report(Progress::Phase(&title)),
                    Output::Log(text) => self.report(Progress::Log(&text)),
                    // Not sooner, so that a script whose next line is misuse has started nothing.
                    Output::Idle => self.admit()?,
                    Output::Returned(value) => return Ok(serde_json::from_str(value.get()).map_err(std::io::Error::from)?),
                    Output::Failed(fault) => return Err(fault.into()),
                },
                Some(finished) = self.running.next() => {
                    let id = finished.id;
                    let answer = self.settle(finished)?;
                    worker.answer(id, to_raw_value(&answer).map_err(std::io::Error::from)?, tick());
                    self.admit()?;
                }
            }
        }
    }

    fn report(&self, progress: Progress<'_>) {
        (self.watcher)(&self.id, progress);
    }

    /// Misuse ends the run: a null in its place would pass for a child that failed.
    fn check(&mut self, queued: &Queued) -> Result<(AgentCall, Spec, Option<Arc<Schema>>), Fault> {
        let misuse = |message| Fault { message, file: self.script.name.clone(), line: queued.line };
        let call = AgentCall::parse(&queued.request).map_err(misuse)?;
        let schema =
            call.options.schema.as_deref().map(|json| self.schemas.get(json)).transpose().map_err(misuse)?;
        let mut spec = self.template.clone();
        spec.route = call.route(spec.route, self.script.meta.as_ref());
        spec.check_route().map_err(|failure| misuse(failure.message))?;
        Ok((call, spec, schema))
    }

    fn enqueue(&mut self, queued: Queued) -> Result<(), Stop> {
        let (call, ..) = self.check(&queued)?;
        self.asked += 1;
        if self.asked > self.limits.agents {
            return Err(Stop::TooManyAgents(self.limits.agents));
        }
        self.report(Progress::Queued { phase: call.phase() });
        self.queue.push_back(queued);
        Ok(())
    }

    fn admit(&mut self) -> Result<(), Stop> {
        while self.running.len() < self.limits.width
            && let Some(queued) = self.queue.pop_front()
        {
            let (call, mut spec, schema) = self.check(&queued)?;
            let (label, phase) = (call.label(), Arc::<str>::from(call.phase()));
            self.report(Progress::Started { phase: &phase });
            spec.heritage.push(self.meter(phase.clone()));
            let session_id = session::new_id();
            let transcript = spec.logs.join(format!("{session_id}.jsonl"));
            let session = spec.new_session(session_id, Log::new(transcript.clone(), Some(self.pool.clone())));
            self.running.push(Box::pin(async move {
                let result = child::run(spec, session, call.prompt, schema).await;
                Finished { id: queued.id, label, phase, transcript, result }
            }));
        }
        Ok(())
    }

    /// Counts the tokens of a child and of its descendants.
    fn meter(&self, phase: Arc<str>) -> crate::agent::Heritage {
        let shared = Arc::new((self.id.clone(), phase, self.usage.clone(), self.watcher.clone()));
        Arc::new(move |scope| {
            let shared = shared.clone();
            scope.observe(move |_, notice| {
                if let Notice::Event(event) = notice
                    && let Body::Assistant(responded) = &event.body
                {
                    let (run, phase, total, watcher) = &*shared;
                    *total.lock() += responded.usage;
                    watcher(run, Progress::Spent { phase, usage: responded.usage });
                }
            });
        })
    }

    /// Takes note of a child's end, and gives what the script gets: its answer, or null.
    fn settle(&mut self, Finished { label, phase, transcript, result, .. }: Finished) -> Result<Value, Stop> {
        let error = result.as_ref().err().map(|failure| failure.message.as_str());
        self.report(Progress::Finished { phase: &phase, label: &label, error });
        let failure = match result {
            Ok(answer) => {
                self.summary.completed += 1;
                return Ok(answer);
            }
            Err(failure) => failure,
        };
        self.summary.failed.push(Failed { label, cause: failure.message.clone(), transcript });
        if failure.is_fatal() { Err(Stop::Provider(failure)) } else { Ok(Value::Null) }
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        self.report(Progress::Ended);
    }
}

fn tick() -> Tick {
    Tick { seed: fastrand::u64(..), now_ms: session::now_ms() }
}
