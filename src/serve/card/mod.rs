//! Tool calls and their results as every front end shows them. They are read from the log alone.

mod call;
mod result;
mod summary;

pub(crate) use call::CallCard;
pub(crate) use result::ResultCard;
use serde::{Deserialize, Serialize};
pub(crate) use summary::{CallSummary, Kind};

use super::user_shell;
use crate::features::{code, workflow};
use crate::session::{Body, Event};

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(crate) enum Card {
    Call(CallCard),
    Run(RunCard),
    Result(ResultCard),
}

/// A workflow run that a call has started.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RunCard {
    /// The id of the call.
    #[serde(alias = "callId")]
    pub id: String,
    #[serde(alias = "runId")]
    pub run: String,
    pub name: String,
    pub script: String,
}

impl Card {
    pub(crate) fn of(event: &Event) -> Option<Self> {
        Some(match &event.body {
            // A pruned form of an earlier result, which only the model sees.
            _ if event.replaces.is_some() => return None,
            Body::Call(call) => Self::Call(CallCard::of_model(call)),
            Body::Result(result) => Self::Result(ResultCard::of_model(result)),
            Body::Other { kind, data } => match kind.as_str() {
                code::CALL_EVENT => Self::Call(CallCard::of_program(data)?),
                code::RESULT_EVENT => Self::Result(ResultCard::of_program(data)?),
                user_shell::RUN_EVENT => Self::Call(CallCard::of_user(data)?),
                user_shell::DONE_EVENT => Self::Result(ResultCard::of_user(data)?),
                workflow::START_EVENT => Self::Run(RunCard::deserialize(data).ok()?),
                _ => return None,
            },
            _ => return None,
        })
    }
}

/// The `data` of an event that a feature defines.
type Data = serde_json::Map<String, serde_json::Value>;

fn field<'a, T: Deserialize<'a>>(data: &'a Data, name: &str) -> Option<T> {
    T::deserialize(data.get(name)?).ok()
}
