//! What an agent may touch, and whether it may ask for more.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Mode;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ApprovalPolicy {
    Ask,
    Never,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Permissions {
    pub sandbox: Mode,
    pub approval: ApprovalPolicy,
}
