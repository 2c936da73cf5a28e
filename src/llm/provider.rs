//! A named adapter, with retries and a limit on concurrent requests.

use std::sync::Arc;
use std::time::Duration;

use super::limiter::Limiter;
use super::{Adapter, Delta, Reply, Request, RetryPolicy, Sink};
use crate::base::{Code, Failure};

/// After this many 429s in a row, the request itself is assumed to be the cause, and stops lowering the shared limit.
const MAX_COUNTED_429S: u32 = 3;

#[derive(Clone)]
pub(crate) struct Provider {
    pub name: String,
    pub adapter: Arc<dyn Adapter>,
    retry: RetryPolicy,
    limiter: Arc<Limiter>,
}

impl Provider {
    pub(crate) fn new(name: &str, adapter: Arc<dyn Adapter>, retry: RetryPolicy) -> Self {
        Self { name: name.to_owned(), adapter, retry, limiter: Limiter::of(name) }
    }

    /// Makes attempts until one succeeds or the policy gives up. Dropping the future cancels it.
    pub(crate) async fn complete(&self, request: &Request, sink: Sink<'_>) -> Result<Reply, Failure> {
        let (mut retries, mut refusals, mut answered) = (0, 0, self.limiter.answered());
        loop {
            let permit = self.limiter.enter().await;
            let failure = match self.adapter.generate(request, sink).await {
                Ok(reply) => {
                    permit.answered();
                    return Ok(reply);
                }
                Err(failure) => failure,
            };
            let is_refusal = failure.code == Code::RateLimit;
            let earlier = std::mem::replace(&mut answered, self.limiter.answered());
            // While other requests are in flight or succeeding, a 429 does not count against the retry limit.
            let is_free = is_refusal && (permit.others() > 0 || answered > earlier);
            refusals = if is_refusal { refusals + 1 } else { 0 };
            match refusals {
                1..=MAX_COUNTED_429S => permit.refused(failure.retry_after.map(Duration::from_millis)),
                _ => drop(permit),
            }
            let Some(delay) = self.retry.delay(&failure, if is_free { 0 } else { retries }, fastrand::f64())
            else {
                return Err(failure);
            };
            retries += u32::from(!is_free);
            tracing::debug!(provider = self.name, retries, ?delay, %failure, "retrying");
            sink(Delta::Retry(&failure));
            tokio::time::sleep(delay).await;
        }
    }
}
