//! A named adapter, with retries.

use std::sync::Arc;

use super::{Adapter, Delta, Failure, Reply, Request, RetryPolicy, Sink};

#[derive(Clone)]
pub(crate) struct Provider {
    pub name: String,
    pub adapter: Arc<dyn Adapter>,
    retry: RetryPolicy,
}

impl Provider {
    pub(crate) fn new(name: &str, adapter: Arc<dyn Adapter>, retry: RetryPolicy) -> Self {
        Self { name: name.to_owned(), adapter, retry }
    }

    /// Makes attempts until one succeeds or the policy gives up. Dropping the future cancels it.
    pub(crate) async fn complete(&self, request: &Request, sink: Sink<'_>) -> Result<Reply, Failure> {
        let mut retries = 0;
        loop {
            let failure = match self.adapter.generate(request, sink).await {
                Ok(reply) => return Ok(reply),
                Err(failure) => failure,
            };
            let Some(delay) = self.retry.delay(&failure, retries, fastrand::f64()) else {
                return Err(failure);
            };
            retries += 1;
            tracing::debug!(provider = self.name, retries, ?delay, %failure, "retrying");
            sink(Delta::Retry(&failure));
            tokio::time::sleep(delay).await;
        }
    }
}
