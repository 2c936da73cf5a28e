//! The command line. Results go to stdout, and everything else to stderr.

mod args;
mod doctor;
mod exit;
mod headless;
mod process;
mod progress;
mod skill;
mod terminal;
mod workflow;

use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use crate::compose::{self, Harness};
use crate::config::{Environment, Warnings};
use args::{Cli, Command, Launcher};
use exit::{Error, Exit};
use terminal::Terminal;

/// How long cancelled agents get to finish their logs.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(2);

/// What every command works with.
struct App {
    launcher: Launcher,
    env: Arc<Environment>,
    terminal: Terminal,
    /// Cancelled by Ctrl-C and the signals like it.
    interrupt: CancellationToken,
}

pub(crate) fn main() -> ExitCode {
    let cli = Cli::from_process();
    let terminal = Terminal::new();
    let ended = process::run(run(cli, terminal.clone()));
    ended
        .unwrap_or_else(|error| {
            terminal.say(&format!("error: {}", error.message));
            error.exit
        })
        .into()
}

async fn run(Cli { launcher, command }: Cli, terminal: Terminal) -> Result<Exit, Error> {
    let shown = terminal.clone();
    let env = Arc::new(Environment::of_process(Warnings::new(move |text| shown.say(text)))?);
    process::start_tracing(&env)?;
    let app = App { launcher, env, terminal, interrupt: process::interrupt()? };
    match command {
        Command::Headless(args) => headless::run(&app, args).await,
        Command::Skill(command) => skill::run(&app, command).await,
        Command::Doctor => doctor::run(&app).await,
        Command::Workflow(command) => workflow::run(&app, command).await,
    }
}

impl App {
    /// Mounts the configuration for the time of `work`.
    async fn with_harness<T>(
        &self,
        work: impl AsyncFnOnce(&Harness) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let composition = compose::compose(&self.env, &self.launcher.patch)?;
        let harness = Harness::mount(self.env.clone(), &composition).await?;
        let result = work(&harness).await;
        let _ = tokio::time::timeout(SHUTDOWN_GRACE, harness.host.quiet()).await;
        result
    }

    async fn unless_interrupted<T>(&self, work: impl Future<Output = T>) -> Result<T, Error> {
        self.interrupt
            .run_until_cancelled(work)
            .await
            .ok_or_else(|| Error::new(Exit::Interrupted, "interrupted"))
    }
}
