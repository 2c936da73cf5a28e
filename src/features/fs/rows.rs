//! The rows that mount the local `fs` service, and the rule that a file is read before it is changed.

use std::path::PathBuf;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::features::project::configured;
use crate::features::{Feature, Mount};
use crate::services::fs::observed::ObservationPolicy;
use crate::services::fs::{Disk, Fs};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct LocalFs {
    /// Where a plugin's relative paths start. By default the workspace, where a tool's always do.
    cwd: Option<PathBuf>,
}

impl Feature for LocalFs {
    const NAME: &'static str = "@deepseek-ai/dsh-fs-sandbox";
    const UNUSED: &'static [&'static str] = &["diffBasisMaxBytes"];
    const PROVIDES: &'static [&'static str] = &["fs"];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let base = self.cwd.map(|cwd| configured(&at.host.env, &cwd));
        let disk = Arc::new(Disk::new(base, at.host));
        at.scope.provide::<dyn Fs>(disk.clone());
        at.scope.provide(disk);
        Ok(())
    }
}

impl Feature for ObservationPolicy {
    const NAME: &'static str = "@deepseek-ai/dsh-fs-observation-policy";

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        at.scope.add(self);
        Ok(())
    }
}
