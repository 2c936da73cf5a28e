//! The command line. Results go to stdout, and everything else to stderr.

mod args;
mod chat;
mod config;
mod doctor;
mod events;
mod exit;
mod headless;
mod invocation;
mod plugin;
mod preset;
mod process;
mod progress;
mod rpc;
mod session;
mod skill;
mod terminal;
mod web;
mod workflow;

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use args::{Command, Launcher};
use exit::{Error, Exit};
use invocation::Request;
use terminal::Terminal;
use tokio_util::sync::CancellationToken;

use crate::base::{Environment, Problem, Warnings};
use crate::config::{Frontend, Profile, credential_store};
use crate::harness::{self, Composed, Generations, Harness};
use crate::serve::Hub;
use crate::workflow::Launch;

/// The state shared by all commands.
struct App {
    launcher: Launcher,
    env: Arc<Environment>,
    terminal: Terminal,
    /// Cancelled by SIGINT, SIGTERM or SIGHUP.
    interrupt: CancellationToken,
}

pub(crate) fn main() -> ExitCode {
    let (launcher, request) = invocation::read();
    let terminal = Terminal::new();
    let ended = process::run(run(launcher, request, terminal.clone()));
    ended
        .unwrap_or_else(|error| {
            terminal.say(&format!("error: {}", error.message));
            error.exit
        })
        .into()
}

async fn run(launcher: Launcher, request: Request, terminal: Terminal) -> Result<Exit, Error> {
    let shown = terminal.clone();
    let env =
        Arc::new(Environment::of_process(credential_store, Warnings::new(move |text| shown.say(text)))?);
    process::start_tracing(&env)?;
    let app = App { launcher, env, terminal, interrupt: process::interrupt()? };
    if let (Some(name), Some(template)) = (&app.launcher.profile, &app.launcher.from_default_profile) {
        let dir = Profile::create(&app.env.home, name, template)?;
        app.terminal.say(&format!("created {}", dir.display()));
    }
    let command = match request {
        Request::Dump(what) => return config::dump(&app, what),
        Request::App(words) => invocation::app_command(&app.profile()?, words)?,
        Request::Command(command) => command,
    };
    match command {
        Command::Chat(args) => chat::run(&app, args).await,
        Command::Completions { shell } => {
            Ok(terminal::print(&args::completions(shell)).map(|()| Exit::Done)?)
        }
        Command::Config(command) => config::run(&app, command).await,
        Command::Headless(args) => headless::run(&app, args).await,
        Command::Plugin(command) => plugin::run(&app, command).await,
        Command::Preset(command) => preset::run(&app, command).await,
        Command::Session(command) => session::run(&app, command),
        Command::Sdk => rpc::sdk(&app).await,
        Command::Acp(flags) => rpc::acp(&app, flags).await,
        Command::Skill(command) => skill::run(&app, command).await,
        Command::Doctor => doctor::run(&app).await,
        Command::Web(args) => web::run(&app, args).await,
        Command::Workflow(command) => workflow::run(&app, command).await,
    }
}

impl App {
    fn profile(&self) -> Result<Profile, Problem> {
        let name = self.launcher.profile.as_deref().unwrap_or(Frontend::Headless.name());
        let is_unknown = || !self.env.home.profiles().join(name).exists();
        Profile::load(&self.env.home, name).map_err(|problem| match invocation::typo_hint(name) {
            Some(fix) if is_unknown() => problem.fix(fix),
            _ => problem,
        })
    }

    /// Switches to the folder, profile and patches of an earlier run. This process's flags take precedence.
    fn relaunched(&self, cwd: &Path, launch: &Launch) -> Result<Self, Error> {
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
        let env = Arc::new(self.env.with_cwd(&std::env::current_dir()?));
        Ok(Self { launcher, env, terminal: self.terminal.clone(), interrupt: self.interrupt.clone() })
    }

    fn compose(&self) -> Result<Composed, Problem> {
        harness::compose(&self.env, self.profile()?, &self.launcher.patch)
    }

    fn generations(&self) -> Result<Generations, Problem> {
        Ok(Generations::new(self.env.clone(), self.profile()?, self.launcher.patch.clone()))
    }

    /// Runs `work` with a new hub, and shuts the hub down afterwards.
    async fn with_hub<T>(&self, work: impl AsyncFnOnce(Arc<Hub>) -> Result<T, Error>) -> Result<T, Error> {
        let hub = Arc::new(Hub::new(self.env.clone(), self.profile()?, self.launcher.patch.clone()));
        let result = work(hub.clone()).await;
        hub.shut_down().await;
        result
    }

    /// Mounts the configuration, runs `work`, and shuts the harness down afterwards.
    async fn with_harness<T>(
        &self,
        work: impl AsyncFnOnce(&Harness) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let generations = self.generations()?;
        let harness = self.unless_interrupted(generations.current()).await??;
        let result = work(&harness).await;
        generations.shut_down().await;
        result
    }

    async fn unless_interrupted<T>(&self, work: impl Future<Output = T>) -> Result<T, Error> {
        self.interrupt
            .run_until_cancelled(work)
            .await
            .ok_or_else(|| Error::new(Exit::Interrupted, "interrupted"))
    }
}
