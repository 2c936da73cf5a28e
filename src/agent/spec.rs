//! What an agent starts from, and what a child takes from its parent.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Inheritance, MaxDepth, Preset, capped};
use crate::base::Failure;
use crate::llm::Route;
use crate::sandbox::{ApprovalPolicy, Mode, Permissions};
use crate::session::{self, Header, Log, Session};

#[derive(Clone)]
pub(crate) struct Spec {
    pub preset: Arc<Preset>,
    pub cwd: PathBuf,
    pub route: Route,
    pub permissions: Permissions,
    pub depth: u32,
    pub parent: Option<String>,
    /// The folder for the logs of this agent's children.
    pub logs: PathBuf,
    pub inheritance: Inheritance,
}

impl Spec {
    /// The sandbox mode, once the preset has narrowed it.
    pub(crate) fn mode(&self) -> Mode {
        capped(self.permissions.sandbox, &self.preset.scope)
    }

    /// A child has nobody to ask, so it can never get more than its parent has.
    pub(crate) fn child(mut self, parent: Option<&str>) -> Result<Self, Failure> {
        self.depth += 1;
        MaxDepth::check(&self.preset.scope, self.depth)?;
        self.parent = parent.map(str::to_owned);
        self.permissions = Permissions { sandbox: self.mode(), approval: ApprovalPolicy::Never };
        Ok(self)
    }

    /// Gives a child another preset. What the old one forbids stays forbidden, since a model may have chosen.
    pub(crate) fn under(mut self, preset: Arc<Preset>) -> Self {
        let left = std::mem::replace(&mut self.preset, preset);
        self.inheritance.presets.push(left);
        self.inheritance.presets.retain(|former| !Arc::ptr_eq(former, &self.preset));
        self
    }

    /// Allows no more than `other` does.
    pub(crate) fn bound_by(&mut self, other: Self) {
        let (own, Inheritance { presets, restrictions, max_sandbox_mode, installers }) =
            (&mut self.inheritance, other.inheritance);
        for preset in presets.into_iter().chain([other.preset]) {
            if !own.presets.iter().chain([&self.preset]).any(|known| Arc::ptr_eq(known, &preset)) {
                own.presets.push(preset);
            }
        }
        own.restrictions.extend(restrictions);
        own.max_sandbox_mode = [own.max_sandbox_mode, max_sandbox_mode, Some(other.permissions.sandbox)]
            .into_iter()
            .flatten()
            .min();
        // Agents of one tree have the same ones, which must not run twice.
        if own.installers.is_empty() {
            own.installers = installers;
        }
    }

    pub(crate) fn new_session(&self, id: String, log: Log) -> Session {
        let header = Header {
            id,
            created_at: session::now_ms(),
            cwd: self.cwd.clone(),
            agent_preset: self.preset.id.clone(),
            parent_session: self.parent.clone(),
            forked_from: None,
            delegation_depth: self.depth,
            permissions: self.permissions,
            route: self.route.clone(),
        };
        Session::new(header, log)
    }

    /// Finds what would fail every request, such as a missing key, before any work starts.
    pub(crate) fn check_route(&self) -> Result<(), Failure> {
        self.preset.scope.provider(&self.route.provider)?.adapter.check(&self.route)
    }
}
