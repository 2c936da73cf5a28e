//! dsh's row for a tool that changes the working directory. It only warns: in qdsh, only a client can change it.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::features::{Feature, Mount};
use crate::services::shell::Dialect;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct WorkingDirectoryTool {}

impl Feature for WorkingDirectoryTool {
    const NAME: &'static str = "@deepseek-ai/dsh-tool-working-directory";

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        at.host.env.warnings.warn(format_args!(
            "qdsh has no `working_directory` tool: a session keeps its directory, and `{}` takes a `workdir`",
            Dialect::PLATFORM.tool(),
        ));
        Ok(())
    }
}
