//! The journal's records of requests to models.

use serde::{Deserialize, Serialize};

use crate::llm::Usage;
use crate::workflow::call::CallId;
use crate::workflow::spending::Spending;

/// A request had to wait for the provider.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Wait {
    pub at: u64,
    pub call: Option<CallId>,
    pub cause: String,
    pub duration_ms: u64,
}

/// A reply, at the prices of the day, so that a later change of prices does not rewrite a run's bill.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Spent {
    pub call: CallId,
    #[serde(default)]
    pub at: u64,
    pub usage: Usage,
    /// Where the request went, after any router.
    pub provider: Option<String>,
    pub model: Option<String>,
    pub cost: Option<f64>,
    #[serde(default)]
    pub cache_saved: f64,
    /// It is not a step of the child itself: a descendant, a summary or a plugin asked.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub indirect: bool,
}

impl Spent {
    pub(in crate::workflow) fn spending(&self) -> Spending {
        Spending { requests: 1, usage: self.usage, cost: self.cost, cache_saved: self.cache_saved }
    }
}
