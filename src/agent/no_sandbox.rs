//! What becomes of an agent's commands where the sandbox could not be proved.

use std::sync::Arc;

use super::{Agent, Approval, Call, Spec, ToolError, capped};
use crate::base::Code;
use crate::sandbox::{self, Mode, Policy};

/// The user gave the run full access, so any narrower mode of this agent was the run's own choice.
#[derive(Clone, Copy)]
struct RunHasFullAccess;

impl Spec {
    /// Prepares the template of a run's children, which can ask nobody, before any of them is paid for.
    pub(crate) fn allow_for_missing_sandbox(&mut self) {
        if self.mode() == Mode::DangerFullAccess {
            self.inheritance.installers.push(Arc::new(|scope| drop(scope.add(RunHasFullAccess))));
        } else if let Err(cause) = sandbox::require(self.mode()) {
            self.preset.host.env.warnings.warn(format_args!("this run's commands will be refused: {cause}"));
        }
    }
}

impl Agent {
    /// The mode of a command that nobody has approved.
    pub(crate) fn command_mode(&self) -> Mode {
        let mode = self.mode();
        if mode < Mode::DangerFullAccess
            && self.scope.nearest::<RunHasFullAccess>().is_some()
            && self.configured_limit() == Mode::DangerFullAccess
            && let Some(reason) = sandbox::missing()
        {
            self.host().env.warnings.warn(format_args!(
                "there is no sandbox ({reason}), so nothing keeps a child's commands to its worktree or its `writes`"
            ));
            return Mode::DangerFullAccess;
        }
        mode
    }

    /// The widest mode that presets and agent files allow. A worktree's own limit, `workspace-write`, is left out.
    fn configured_limit(&self) -> Mode {
        if capped(Mode::DangerFullAccess, &self.scope) == Mode::ReadOnly {
            return Mode::ReadOnly;
        }
        let spec = self.spec.lock();
        let presets = spec.inheritance.presets.iter().chain([&spec.preset]);
        presets.fold(Mode::DangerFullAccess, |mode, preset| capped(mode, &preset.scope))
    }
}

impl Call {
    /// Like [`policy`](Self::policy), for a command. With no sandbox it runs unconfined, if the user approves.
    pub(crate) async fn command_policy(
        self: &Arc<Self>,
        wanted: Option<Mode>,
        justification: Option<&str>,
    ) -> Result<Policy, ToolError> {
        let (agent, unconfined) = (&self.agent, Mode::DangerFullAccess);
        if agent.command_mode() == unconfined {
            return Ok(agent.policy(unconfined));
        }
        let Some(reason) = sandbox::missing() else { return self.policy(wanted, justification).await };
        let refusal =
            |code, why: &str| Err(ToolError::new(code, format!("there is no sandbox ({reason}), {why}")));
        let widest = agent.configured_limit();
        if widest < unconfined {
            return refusal(
                Code::SandboxUnavailable,
                &format!("and this agent may never have more than {widest} mode"),
            );
        }
        let question = format!("{unconfined} mode: there is no sandbox ({reason})");
        let answer = if agent.may_escalate() {
            self.seek_approval(&question, Some(unconfined)).await?
        } else {
            Approval::Unavailable
        };
        match answer {
            Approval::AllowedOnce => Ok(agent.policy(unconfined)),
            Approval::Rejected | Approval::Cancelled => {
                refusal(Code::ApprovalDenied, "so each command needs approval, and the user did not give it")
            }
            Approval::Unavailable => refusal(
                Code::SandboxUnavailable,
                "so each command needs approval, and nobody can be asked in this session; \
                 the user can allow commands with --permission danger-full-access",
            ),
        }
    }
}
