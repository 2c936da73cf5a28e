//! The row that mounts the `jobs` service.

use std::num::NonZeroUsize;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::features::{Feature, Mount};
use crate::services::jobs::Jobs;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct LocalJobs {
    /// Jobs that one agent may have running; 10 by default.
    max_concurrent_jobs_per_owner: Option<NonZeroUsize>,
    /// How much of a stream is kept between reads; by default, as much as of a foreground command's.
    retain_bytes: Option<NonZeroUsize>,
}

impl Feature for LocalJobs {
    const NAME: &'static str = "@deepseek-ai/dsh-jobs-local";
    const UNUSED: &'static [&'static str] = &["settledRetainBytes", "pumpPollMs"];
    const PROVIDES: &'static [&'static str] = &["jobs"];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        at.scope.provide(Arc::new(Jobs {
            max_running: self.max_concurrent_jobs_per_owner.map_or(10, NonZeroUsize::get),
            retain_bytes: self.retain_bytes.map(NonZeroUsize::get),
        }));
        Ok(())
    }
}
