//! The command line. Results go to stdout, and everything else to stderr.

mod app;
mod args;
mod bundle_app;
mod chat;
mod config;
mod doctor;
mod events;
mod exit;
mod flags;
mod headless;
mod import;
mod invocation;
mod login;
mod models;
mod plugin;
mod preset;
mod process;
mod program;
mod progress;
mod rpc;
mod session;
mod skill;
mod stderr;
mod table;
mod terminal;
mod web;
mod workflow;

use std::process::ExitCode;
use std::sync::Arc;

use app::App;
use args::Command;
#[cfg(any(test, fuzzing))]
pub(crate) use chat::fuzz;
use exit::{Error, Exit};
use flags::Launcher;
use invocation::Request;
use terminal::Terminal;

use crate::base::{Environment, Warnings};
use crate::config::{Profile, credential_store};

pub(crate) fn main() -> ExitCode {
    let args = program::arguments();
    if program::is_requested(&args) {
        return program::run(args);
    }
    let (launcher, request) = invocation::read(args);
    let terminal = Terminal::new();
    let ended = process::run(run(launcher, request, terminal.clone()));
    let exit = ended.unwrap_or_else(|error| {
        terminal.say(&format!("error: {}", error.message));
        error.exit.into()
    });
    stderr::drain();
    exit
}

async fn run(launcher: Launcher, request: Request, terminal: Terminal) -> Result<ExitCode, Error> {
    let shown = terminal.clone();
    let mut env = Environment::of_process(credential_store, Warnings::new(move |text| shown.say(text)))?;
    if let Request::App(words) = &request {
        env.app_args = words.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    }
    let env = Arc::new(env);
    process::start_tracing(&env)?;
    let app =
        App { launcher, env, terminal, interrupt: process::interrupt()?, typo_hint: invocation::typo_hint };
    if let (Some(name), Some(template)) = (&app.launcher.profile, &app.launcher.from_default_profile) {
        let dir = Profile::create(&app.env.home, name, template)?;
        app.terminal.say(&format!("created {}", dir.display()));
    }
    let command = match request {
        Request::Dump(what) => return config::dump(&app, what).map(ExitCode::from),
        Request::App(words) => {
            let profile = app.profile()?;
            if profile.app.is_none()
                && let Some(status) = bundle_app::run(&app).await?
            {
                return Ok(status.into());
            }
            invocation::app_command(&profile, words)?
        }
        Request::Command(command) => command,
    };
    run_command(app, command).await.map(ExitCode::from)
}

async fn run_command(app: App, command: Command) -> Result<Exit, Error> {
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
        Command::Doctor(args) => doctor::run(&app, args).await,
        Command::Models(args) => models::run(&app, args).await,
        Command::Login(args) => login::login(&app, args).await,
        Command::Logout { provider } => login::logout(&app, provider).await,
        Command::Web(args) => web::run(&app, args).await,
        Command::Workflow(command) => workflow::run(&app, command).await,
    }
}
