//! An agent's sandbox permissions, and how it asks the user for more.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use serde_json::json;
use tempfile::TempDir;

use super::{Agent, Approve, Call, Scope, ToolError};
use crate::base::{Code, Failure, blocking, os};
use crate::sandbox::{ApprovalPolicy, Mode, Permissions, Policy};
use crate::session::Body;

/// The most permissive sandbox mode that agents in a scope can have, even with approval.
#[derive(Clone, Copy)]
pub(crate) struct MaxSandboxMode(pub Mode);

pub(crate) fn capped(mode: Mode, scope: &Scope) -> Mode {
    scope.all().into_iter().fold(mode, |mode, MaxSandboxMode(ceiling)| mode.min(ceiling))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Approval {
    AllowedOnce,
    Rejected,
    Cancelled,
    Unavailable,
}

#[derive(Default)]
struct PrivateTemp(OnceLock<Option<TempDir>>);

impl Drop for PrivateTemp {
    fn drop(&mut self) {
        // Most are empty, and need no other thread.
        if let Some(folder) = self.0.take().flatten()
            && std::fs::remove_dir(folder.path()).is_err()
        {
            blocking::defer(move || drop(folder));
        }
    }
}

impl Agent {
    pub(crate) fn permissions(&self) -> Permissions {
        self.spec.lock().permissions
    }

    pub(crate) fn mode(&self) -> Mode {
        capped(self.permissions().sandbox, &self.scope)
    }

    /// Whether a wider mode could be granted to a single call.
    pub(crate) fn may_escalate(&self) -> bool {
        self.permissions().approval == ApprovalPolicy::Ask
            && capped(Mode::DangerFullAccess, &self.scope) > self.mode()
    }

    /// The policy for work that writes nothing, which needs no temporary folder.
    pub(crate) fn read_policy(&self) -> Policy {
        Policy {
            lock: self.scope.nearest(),
            ..Policy::read_only(self.cwd.clone(), self.host().env.home.secrets())
        }
    }

    pub(crate) fn policy(&self, mode: Mode) -> Policy {
        Policy { mode, temp: self.temp(), ..self.read_policy() }
    }

    /// The agent's own temporary folder, which lasts as long as the agent.
    pub(crate) fn temp(&self) -> Option<PathBuf> {
        let create = || {
            os::temp_folder()
                .inspect_err(|error| {
                    self.host().env.warnings.warn(format_args!("commands get no temporary folder: {error}"))
                })
                .ok()
        };
        self.scope
            .state::<PrivateTemp>()
            .0
            .get_or_init(create)
            .as_ref()
            .map(|folder| folder.path().to_owned())
    }
}

impl Call {
    /// Asks the user, if the approval policy allows it, and logs the question and the answer.
    pub(crate) async fn seek_approval(
        self: &Arc<Self>,
        reason: &str,
        mode: Option<Mode>,
    ) -> Result<Approval, Failure> {
        let agent = &self.agent;
        let asked = json!({ "toolName": self.name, "callId": self.id, "reason": reason });
        agent.record(Body::other("approval/asked", asked));
        let outcome = match agent.permissions().approval {
            ApprovalPolicy::Never => Approval::Unavailable,
            ApprovalPolicy::Ask => {
                agent.run_hook(&mut Approve { call: self.clone(), reason: reason.to_owned(), mode }).await?
            }
        };
        agent.record(Body::other("approval/decided", json!({ "callId": self.id, "outcome": outcome })));
        Ok(outcome)
    }

    /// Asks the user, and fails unless they approve.
    pub(crate) async fn approve(
        self: &Arc<Self>,
        reason: String,
        mode: Option<Mode>,
    ) -> Result<(), ToolError> {
        let why = match self.seek_approval(&reason, mode).await? {
            Approval::AllowedOnce => return Ok(()),
            Approval::Rejected => "the user refused",
            Approval::Cancelled => "the question was dismissed",
            Approval::Unavailable => "nobody can be asked in this session",
        };
        Err(ToolError::new(Code::ApprovalDenied, format!("this needs approval ({reason}), and {why}")))
    }

    /// The policy of this one call: the agent's, or a wider one that the user grants.
    pub(crate) async fn policy(
        self: &Arc<Self>,
        wanted: Option<Mode>,
        justification: Option<&str>,
    ) -> Result<Policy, ToolError> {
        let agent = &self.agent;
        let Some(wanted) = wanted.filter(|wanted| *wanted > agent.mode()) else {
            return Ok(agent.policy(agent.mode()));
        };
        let justification = justification
            .filter(|text| !text.trim().is_empty())
            .ok_or_else(|| ToolError::invalid("sandbox_permissions needs a justification"))?;
        if capped(wanted, &agent.scope) < wanted {
            return Err(ToolError::new(
                Code::ApprovalDenied,
                format!("this agent's preset does not allow {wanted} mode"),
            ));
        }
        self.approve(format!("{wanted} mode: {justification}"), Some(wanted)).await?;
        Ok(agent.policy(wanted))
    }
}
