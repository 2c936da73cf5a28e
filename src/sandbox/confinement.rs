//! What a launcher needs to know to confine a command.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use super::policy::resolve;
use super::{Mode, Policy};

/// A confining [`Policy`], reduced to real paths.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Confinement {
    pub read_only: bool,
    pub writable: Vec<OsString>,
    pub secrets: Vec<OsString>,
}

impl Confinement {
    pub fn of(policy: &Policy) -> Option<Self> {
        (policy.mode != Mode::DangerFullAccess).then(|| Self {
            read_only: policy.mode == Mode::ReadOnly,
            writable: policy.writable_roots().map(Into::into).collect(),
            secrets: policy.secrets.iter().map(|secret| resolve(secret).into()).collect(),
        })
    }
}
