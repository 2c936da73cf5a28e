//! The `jobs` service. A job belongs to one agent, and ends with it.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::notice::Delivery;
use super::{Job, JobOutcome, NewJob};
use crate::agent::{Agent, Service, ToolError};
use crate::base::{Code, Failure, catch_panic};
use crate::services::broadcast::Audience;
use crate::services::need;

pub(crate) struct Jobs {
    pub max_running: usize,
    pub retain_bytes: Option<usize>,
}

impl Service for Jobs {
    const NAME: &'static str = "jobs";
}

/// An agent's jobs, oldest first. It lives in the agent's scope.
#[derive(Default)]
struct Table(Mutex<Vec<Arc<Job>>>);

impl Drop for Table {
    fn drop(&mut self) {
        for job in self.0.get_mut() {
            job.kill(None);
        }
    }
}

impl Jobs {
    /// Returns the service if `agent` may start a job now. Call it before creating anything that would need cleanup.
    pub(crate) fn available_to(agent: &Agent) -> Result<Arc<Self>, ToolError> {
        let jobs = need::<Self>(&agent.scope)?;
        jobs.admit(agent)?;
        Ok(jobs)
    }

    /// Returns the service if the call `asked` for `run_in_background`. Fails if the tool's row has not `enabled` it.
    pub(crate) fn for_background_call(
        agent: &Agent,
        asked: Option<bool>,
        enabled: bool,
    ) -> Result<Option<Arc<Self>>, ToolError> {
        match asked {
            Some(true) if enabled => Self::available_to(agent).map(Some),
            Some(true) => Err(ToolError::invalid("run_in_background is turned off for this tool")),
            _ => Ok(None),
        }
    }

    fn admit(&self, agent: &Agent) -> Result<Delivery, ToolError> {
        let can_read = agent.scope.tools().contains_key("job_output");
        let delivery = agent.scope.nearest().filter(|_| can_read).ok_or_else(|| {
            ToolError::new(Code::NoJobs, "this agent has no job tools, so run it in the foreground")
        })?;
        if Self::list(agent).iter().filter(|job| !job.has_ended()).count() >= self.max_running {
            let most = self.max_running;
            let advice = format!("the limit of {most} running jobs is reached; wait for one, or job_kill it");
            return Err(ToolError::new(Code::JobLimit, advice));
        }
        Ok(delivery)
    }

    /// Runs `work` in the background. It must end soon after its token is cancelled.
    pub(crate) fn start<F: Future<Output = JobOutcome> + Send + 'static>(
        &self,
        agent: &Arc<Agent>,
        new: NewJob,
        work: impl FnOnce(CancellationToken) -> F,
    ) -> Result<Arc<Job>, ToolError> {
        let delivery = self.admit(agent)?;
        let expected = new.awaited.then(|| agent.expect_wakeup());
        let job = {
            let table = agent.scope.state::<Table>();
            let mut jobs = table.0.lock();
            let job = Arc::new(Job::new(jobs.len() + 1, new));
            jobs.push(job.clone());
            job
        };
        let (work, owner, running) = (work(job.stop.clone()), Arc::downgrade(agent), job.clone());
        Audience::of_agent(agent).emit("jobs/changed", || json!([]));
        agent.host().spawn(async move {
            let failed = |panic: Failure| JobOutcome { failed: true, detail: None, result: panic.message };
            running.end(catch_panic(work).await.unwrap_or_else(failed));
            if let Some(audience) = owner.upgrade().as_ref().map(Audience::of_agent) {
                audience.emit("jobs/changed", || json!([]));
                audience.emit("jobs/done", || json!([running.snapshot()]));
            }
            if let Some(owner) = owner.upgrade().filter(|_| !running.stop.is_cancelled()) {
                delivery.announce(&owner, &running);
            }
            drop(expected);
        });
        Ok(job)
    }

    pub(crate) fn list(agent: &Agent) -> Vec<Arc<Job>> {
        agent.scope.nearest::<Arc<Table>>().map(|table| table.0.lock().clone()).unwrap_or_default()
    }

    pub(crate) fn find(agent: &Agent, id: &str) -> Result<Arc<Job>, ToolError> {
        Self::list(agent).into_iter().find(|job| job.id == id).ok_or_else(|| {
            ToolError::new(Code::JobNotFound, format!("there is no job {id:?}; job_list names yours"))
        })
    }
}
