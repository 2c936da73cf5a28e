//! What an agent starts from, and what a child takes from its parent.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Guard, PreExecute, Preset, Scope};
use crate::base::{Code, Failure};
use crate::llm::Route;
use crate::sandbox::{ApprovalPolicy, Permissions};
use crate::session::{self, Header, Log, Session};

/// Prepares the scope of an agent, and of each of its descendants.
pub(crate) type Heritage = Arc<dyn Fn(&Scope) + Send + Sync>;

/// How many levels of children there may be, however they are started.
#[derive(Clone, Copy)]
pub(crate) struct MaxDepth(pub u32);

impl MaxDepth {
    /// The lowest limit in reach counts, so that no way of starting a child gets round another's.
    pub(super) fn check(scope: &Scope, depth: u32) -> Result<(), Failure> {
        let limit = scope.all().into_iter().map(|Self(limit)| limit).min().unwrap_or(3);
        if depth > limit {
            return Err(Failure::new(
                Code::MaxDepth,
                format!("subagent depth {depth} exceeds maxDepth {limit}"),
            ));
        }
        Ok(())
    }
}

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
    pub heritage: Vec<Heritage>,
}

impl Spec {
    /// A child has nobody to ask, so it can never get more than its parent has.
    pub(crate) fn child(mut self, parent: Option<&str>) -> Result<Self, Failure> {
        self.depth += 1;
        MaxDepth::check(&self.preset.scope, self.depth)?;
        self.parent = parent.map(str::to_owned);
        self.permissions = Permissions {
            sandbox: self.permissions.within(&self.preset.scope),
            approval: ApprovalPolicy::Never,
        };
        Ok(self)
    }

    /// Gives a child another preset. The guards and the depth limit of the one that it leaves still hold,
    /// since a model may have chosen.
    pub(crate) fn under(mut self, preset: Arc<Preset>) -> Self {
        let left = std::mem::replace(&mut self.preset, preset);
        if !Arc::ptr_eq(&left, &self.preset) {
            self.heritage.push(Arc::new(move |scope| {
                left.scope.own::<Arc<dyn Guard>>().into_iter().for_each(|guard| drop(scope.add(guard)));
                left.scope.own::<MaxDepth>().into_iter().for_each(|limit| drop(scope.add(limit)));
                scope.adopt_listeners::<PreExecute>(&left.scope);
            }));
        }
        self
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
