//! The messages between a worker and its parent: one JSON value on each line.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::Fault;

/// The longest message in either direction.
pub(super) const MAX_MESSAGE_BYTES: usize = 64 << 20;

/// The random seed and the clock that a script sees until its next answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct SeedAndClock {
    pub seed: u64,
    pub now_ms: u64,
}

/// The set of globals that a script gets, with its settings.
#[derive(Serialize, Deserialize)]
pub(super) enum Prelude {
    #[serde(rename_all = "camelCase")]
    Workflow { args: Box<RawValue>, max_items: usize },
    /// A TypeScript program that calls tools.
    Code,
}

/// The first message to a worker.
#[derive(Serialize, Deserialize)]
pub(super) struct Job {
    pub source: String,
    pub prelude: Prelude,
    pub tick: SeedAndClock,
    pub spin_limit: Duration,
}

/// Every later message to a worker.
#[derive(Serialize, Deserialize)]
pub(super) struct Answer {
    pub id: u64,
    pub value: Box<RawValue>,
    pub tick: SeedAndClock,
}

/// What a worker says. Each message to it yields a batch that ends in `Idle`, `Returned` or `Failed`.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Output {
    /// The script wants an answer to `request`, which it made on `line`.
    Call {
        id: u64,
        request: Box<RawValue>,
        line: Option<u32>,
    },
    Phase(String),
    Log(String),
    Threw(Throw),
    /// The script can do nothing more until a call is answered.
    Idle,
    Returned(Box<RawValue>),
    Failed(Fault),
}

/// A stage of `pipeline()` or a function of `parallel()` threw, so its item is null.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Throw {
    pub item: String,
    pub error: String,
    pub kind: ThrowKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ThrowKind {
    /// The script made the error itself.
    Deliberate,
    /// The engine raised a `ReferenceError`, which is a bug whatever the answers were.
    Reference,
    /// The engine raised another error, such as a `TypeError`.
    Engine,
}

pub(super) fn encode(message: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(message).expect("messages hold only JSON data");
    // Raw values may be pretty-printed, and a line feed in JSON is always white space.
    line.retain(|&byte| byte != b'\n');
    line.push(b'\n');
    line
}

pub(super) fn too_large(what: &str) -> String {
    format!("{what} is over the limit of {} MiB; keep bulky data in files", MAX_MESSAGE_BYTES >> 20)
}
