//! What an agent passes down to all its descendants, whichever preset they run under.

use std::any::TypeId;
use std::sync::Arc;

use super::{
    Agent, Context, MaxSandboxMode, Notice, Observer, Preset, Reach, Restriction, Scope, Section, Tool,
    Variable,
};
use crate::base::{Code, Failure};
use crate::sandbox::Mode;

/// Adds listeners or context to the scope of an agent.
pub(crate) type Installer = Arc<dyn Fn(&Scope) + Send + Sync>;

/// It only ever grows, so a descendant can never do more than its ancestors.
#[derive(Clone, Default)]
pub(crate) struct Inheritance {
    /// The other presets that ancestors run under. What narrows their agents still applies.
    pub presets: Vec<Arc<Preset>>,
    pub restrictions: Vec<Arc<Restriction>>,
    pub max_sandbox_mode: Option<Mode>,
    /// For those who watch or meter a whole tree of agents.
    pub installers: Vec<Installer>,
}

impl Inheritance {
    pub(super) fn install(&self, scope: &Scope) {
        // No `..`, so that a new field cannot be forgotten here.
        let Self { presets, restrictions, max_sandbox_mode, installers } = self;
        presets.iter().for_each(|preset| scope.add_former_preset(preset));
        scope.add_all(restrictions.iter().cloned());
        scope.add_all(max_sandbox_mode.map(MaxSandboxMode));
        installers.iter().for_each(|install| install(scope));
    }
}

/// The scope of another preset that an ancestor runs under. It is searched at each use, so a guard that is added
/// later binds the descendants that are already running.
#[derive(Clone)]
pub(super) struct FormerPreset(pub Scope);

impl Scope {
    pub(super) fn add_former_preset(&self, Preset { scope: preset, .. }: &Preset) {
        if self.own().into_iter().all(|FormerPreset(known)| known.id() != preset.id()) {
            self.add(FormerPreset(preset.clone()));
            self.add_all(preset.own::<MaxDepth>());
            self.add_all(preset.own::<MaxSandboxMode>());
        }
    }

    /// The values of type `T` in each former preset, the oldest ancestor's first.
    pub(super) fn in_former_presets<T: Clone + 'static>(&self) -> Vec<Vec<T>> {
        // An agent may have moved back to one.
        let is_left = |FormerPreset(preset): &FormerPreset| self.parent().map(Self::id) != Some(preset.id());
        self.own().into_iter().filter(is_left).map(|FormerPreset(preset)| preset.own()).collect()
    }

    /// Like [`all`](Self::all), with the values of former presets too.
    pub(crate) fn binding<T: Clone + 'static>(&self) -> Vec<T> {
        let mut values = self.all();
        values.extend(self.in_former_presets().into_iter().flatten());
        values
    }

    pub(super) fn inherited_observers(&self, reach: Reach) -> Vec<Arc<dyn Observer>> {
        let observers = self.in_former_presets::<Arc<dyn Observer>>().into_iter().flatten();
        observers.filter(|observer| observer.reach() == reach).collect()
    }
}

impl Agent {
    /// Tells the plugins of former presets about the new agent, since many narrow each agent through its own scope.
    /// The tools and prompt text that they add are removed again: those come from the agent's own preset.
    pub(super) async fn run_inherited_setup(self: &Arc<Self>) -> Result<(), Failure> {
        if self.scope.own::<FormerPreset>().is_empty() {
            return Ok(());
        }
        let first_added = self.scope.next_key();
        self.run_inherited_created().await?;
        for observer in self.scope.inherited_observers(Reach::Setup) {
            observer.notice(self, &Notice::Started);
            if let Some(handled) = observer.caught_up(self) {
                handled.await;
            }
        }
        let additions = [
            TypeId::of::<Arc<dyn Tool>>(),
            TypeId::of::<Section>(),
            TypeId::of::<Context>(),
            TypeId::of::<Variable>(),
        ];
        self.scope.remove_since(first_added, &additions);
        Ok(())
    }
}

/// How many levels of children there may be, however they are started.
#[derive(Clone, Copy)]
pub(crate) struct MaxDepth(pub u32);

impl MaxDepth {
    /// The lowest limit in reach counts, so that no way of starting a child gets round another's.
    pub(crate) fn of(scope: &Scope) -> u32 {
        scope.all().into_iter().map(|Self(limit)| limit).min().unwrap_or(3)
    }

    pub(super) fn check(scope: &Scope, depth: u32) -> Result<(), Failure> {
        let limit = Self::of(scope);
        if depth > limit {
            return Err(Failure::new(
                Code::MaxDepth,
                format!("subagent depth {depth} exceeds maxDepth {limit}"),
            ));
        }
        Ok(())
    }
}
