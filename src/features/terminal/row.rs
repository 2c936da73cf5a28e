//! The row that offers the `terminals` service with no back end, for a plugin to add its own.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::features::{Feature, Mount};

/// It has no settings.
#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
pub(crate) struct Terminals(Map<String, Value>);

impl Feature for Terminals {
    const NAME: &'static str = "@deepseek-ai/dsh-terminal";
    const PROVIDES: &'static [&'static str] = &["terminals"];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        for key in self.0.keys() {
            at.host
                .env
                .warnings
                .warn(format_args!("`{}` has no settings, so `{key}` has no effect", Self::NAME));
        }
        Ok(())
    }
}
