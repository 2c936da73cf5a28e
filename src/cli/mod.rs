//! The command line. Results go to stdout, and everything else to stderr.

mod app;
mod args;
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
        error.exit
    });
    stderr::drain();
    exit.into()
}

async fn run(launcher: Launcher, request: Request, terminal: Terminal) -> Result<Exit, Error> {
    let shown = terminal.clone();
    let env =
        Arc::new(Environment::of_process(credential_store, Warnings::new(move |text| shown.say(text)))?);
    process::start_tracing(&env)?;
    let app =
        App { launcher, env, terminal, interrupt: process::interrupt()?, typo_hint: invocation::typo_hint };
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
        Command::Doctor(args) => doctor::run(&app, args).await,
        Command::Models(args) => models::run(&app, args).await,
        Command::Login(args) => login::login(&app, args).await,
        Command::Logout { provider } => login::logout(&app, provider).await,
        Command::Web(args) => web::run(&app, args).await,
        Command::Workflow(command) => workflow::run(&app, command).await,
    }
}
