//! What every command works with: its surroundings, and the ways to mount a configuration.

use std::path::Path;
use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::exit::{Error, Exit};
use super::flags::Launcher;
use super::terminal::Terminal;
use crate::base::{Environment, Problem, os};
use crate::config::{Frontend, Profile};
use crate::harness::{self, Composed, Generations, Harness};
use crate::serve::Hub;
use crate::workflow::Launch;

/// The state shared by all commands.
pub(super) struct App {
    pub launcher: Launcher,
    pub env: Arc<Environment>,
    pub terminal: Terminal,
    /// Cancelled by SIGINT, SIGTERM or SIGHUP.
    pub interrupt: CancellationToken,
    /// Names the command that an unknown profile name may be a typo of.
    pub typo_hint: fn(&str) -> Option<String>,
}

impl App {
    pub(super) fn profile(&self) -> Result<Profile, Problem> {
        let name = self.launcher.profile.as_deref().unwrap_or(Frontend::Headless.name());
        let is_unknown = || !self.env.home.profiles().join(name).exists();
        Profile::load(&self.env.home, name).map_err(|problem| match (self.typo_hint)(name) {
            Some(fix) if is_unknown() => problem.fix(fix),
            _ => problem,
        })
    }

    /// Switches to the folder, profile and patches of an earlier run. This process's flags take precedence.
    pub(super) fn relaunched(&self, cwd: &Path, launch: &Launch) -> Result<Self, Error> {
        let mut launcher = Launcher::default();
        launcher.profile = self.launcher.profile.clone().or(Some(launch.profile.clone()));
        launcher.patch.clone_from(&launch.patches);
        for patch in &self.launcher.patch {
            let patch = std::path::absolute(patch)?;
            launcher.patch.retain(|earlier| *earlier != patch);
            launcher.patch.push(patch);
        }
        std::env::set_current_dir(cwd).map_err(|error| {
            Error::usage(format!("cannot enter the workspace {}: {error}", cwd.display()))
        })?;
        let env = Arc::new(self.env.with_cwd(&os::current_dir()?));
        Ok(Self {
            launcher,
            env,
            terminal: self.terminal.clone(),
            interrupt: self.interrupt.clone(),
            ..*self
        })
    }

    pub(super) fn compose(&self) -> Result<Composed, Problem> {
        harness::compose(&self.env, self.profile()?, &self.launcher.patch)
    }

    pub(super) fn generations(&self) -> Result<Generations, Problem> {
        Ok(Generations::new(self.env.clone(), self.profile()?, self.launcher.patch.clone()))
    }

    /// Runs `work` with a new hub, and shuts the hub down afterwards.
    pub(super) async fn with_hub<T>(
        &self,
        work: impl AsyncFnOnce(Arc<Hub>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let hub = Arc::new(Hub::new(self.env.clone(), self.profile()?, self.launcher.patch.clone()));
        let result = work(hub.clone()).await;
        hub.shut_down().await;
        result
    }

    /// Mounts the configuration, runs `work`, and shuts the harness down afterwards.
    pub(super) async fn with_harness<T>(
        &self,
        work: impl AsyncFnOnce(&Harness) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let generations = self.generations()?;
        let harness = self.unless_interrupted(generations.current()).await??;
        let result = work(&harness).await;
        generations.shut_down().await;
        result
    }

    pub(super) async fn unless_interrupted<T>(&self, work: impl Future<Output = T>) -> Result<T, Error> {
        self.interrupt
            .run_until_cancelled(work)
            .await
            .ok_or_else(|| Error::new(Exit::Interrupted, "interrupted"))
    }
}
