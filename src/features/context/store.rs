//! The row that keeps spilled results in a folder.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::agent::Service;
use crate::base::expand_tilde;
use crate::features::{Feature, Mount};
use crate::services::spill::SpillStore;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct LocalSpill {
    /// By default `qdsh/spill` in the home.
    root: Option<PathBuf>,
    /// Older files are deleted; 0 keeps them. By default 30.
    cleanup_period_days: Option<u32>,
}

impl Feature for LocalSpill {
    const NAME: &'static str = "@deepseek-ai/dsh-spill-local";
    const PROVIDES: &'static [&'static str] = &[SpillStore::NAME];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let root = self.root.unwrap_or_else(|| at.host.env.home.state().join("spill"));
        let days = u64::from(self.cleanup_period_days.unwrap_or(30));
        let lifetime = (days > 0).then(|| Duration::from_secs(days * 86_400));
        at.scope.provide(Arc::new(SpillStore::new(std::path::absolute(expand_tilde(&root))?, lifetime)));
        Ok(())
    }
}
