//! What an agent passes down to all its descendants, whichever preset they run under.

use std::sync::Arc;

use super::{Guard, MaxSandboxMode, PreExecute, Preset, Restriction, Scope};
use crate::base::{Code, Failure};
use crate::sandbox::Mode;

/// Adds listeners or context to the scope of an agent.
pub(crate) type Installer = Arc<dyn Fn(&Scope) + Send + Sync>;

/// It only ever grows, so a descendant can never do more than its ancestors.
#[derive(Clone, Default)]
pub(crate) struct Inheritance {
    /// The other presets that ancestors run under. Their guards, restrictions and limits still apply.
    pub(super) presets: Vec<Arc<Preset>>,
    pub restrictions: Vec<Arc<Restriction>>,
    pub max_sandbox_mode: Option<Mode>,
    /// For those who watch or meter a whole tree of agents.
    pub installers: Vec<Installer>,
}

impl Inheritance {
    pub(super) fn install(&self, scope: &Scope) {
        // No `..`, so that a new field cannot be forgotten here.
        let Self { presets, restrictions, max_sandbox_mode, installers } = self;
        for Preset { scope: preset, .. } in presets.iter().map(Arc::as_ref) {
            scope.add_all(preset.own::<Arc<dyn Guard>>());
            scope.add_all(preset.own::<Arc<Restriction>>());
            scope.add_all(preset.own::<MaxDepth>());
            scope.add_all(preset.own::<MaxSandboxMode>());
            scope.adopt_listeners::<PreExecute>(preset);
        }
        scope.add_all(restrictions.iter().cloned());
        scope.add_all(max_sandbox_mode.map(MaxSandboxMode));
        installers.iter().for_each(|install| install(scope));
    }
}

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
