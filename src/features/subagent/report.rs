//! The row that gives background children the `report` tool.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::features::{Feature, Mount};
use crate::services::subagents::Delivery;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct ReportTool {
    #[serde(default)]
    report_delivery: Delivery,
}

impl Feature for ReportTool {
    const NAME: &'static str = "@deepseek-ai/dsh-tool-subagent-report";

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        at.scope.add(self.report_delivery);
        Ok(())
    }
}
