//! `qdsh login` and `qdsh logout`: signing in to a provider in a browser.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::http::{StatusCode, Uri};
use axum::routing::get;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::TcpListener;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use super::{App, Error, Exit, terminal};
use crate::base::{Failure, Http};
use crate::features::providers::codex::{Authorization, CALLBACK_PATH, CALLBACK_PORT, Store};

const TIMEOUT_MINUTES: u64 = 15;

/// Takes the code or the refusal, from the browser or from stdin.
type Outcomes = UnboundedSender<Result<String, Failure>>;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum Provider {
    /// Codex, on a ChatGPT subscription
    OpenaiCodex,
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  qdsh login openai-codex")]
pub(super) struct Args {
    provider: Provider,
    /// Do not open a browser
    #[arg(long)]
    no_open: bool,
    /// The port that the browser returns to, for an authorization server other than OpenAI's; 0 takes any that is free
    #[arg(long, default_value_t = CALLBACK_PORT)]
    port: u16,
}

pub(super) async fn login(app: &App, args: Args) -> Result<Exit, Error> {
    let Args { provider: Provider::OpenaiCodex, no_open, port } = args;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
    let port = listener.as_ref().map_or(Ok(port), |it| it.local_addr().map(|address| address.port()))?;
    let attempt = Arc::new(Authorization::begin(&app.env, port).map_err(Error::usage)?);
    let (sender, mut outcomes) = unbounded_channel();
    match listener {
        Ok(listener) => serve_callback(listener, attempt.clone(), sender.clone()),
        Err(error) => app.env.warnings.warn(format_args!(
            "cannot listen on port {port}, so you will have to paste the address: {error}"
        )),
    }
    app.terminal.say("Sign in on this page:");
    terminal::print(attempt.page.as_str())?;
    app.terminal.say(
        "If the browser is on another machine, it ends on a localhost page that does not load.\n\
         Paste the address of that page here, and press Enter.",
    );
    if !no_open && let Err(error) = open::that_detached(attempt.page.as_str()) {
        app.env.warnings.warn(format_args!("cannot open a browser: {error}"));
    }
    tokio::spawn(read_pasted(attempt.clone(), sender, app.terminal.clone()));

    let outcome = tokio::time::timeout(Duration::from_secs(TIMEOUT_MINUTES * 60), outcomes.recv());
    let code = (app.unless_interrupted(outcome).await?)
        .map_err(|_| Error::new(Exit::Failed, format!("nobody signed in within {TIMEOUT_MINUTES} minutes")))?
        .ok_or_else(|| Error::new(Exit::Failed, "the input ended before an address was pasted"))??;
    let (http, store) = (Http::new(|name| app.env.var(name)), Store::new(&app.env.home));
    app.unless_interrupted(attempt.finish(&http, &code, &store)).await??;
    app.terminal.say(&format!("Signed in. The tokens are in {}.", store.path.display()));
    Ok(Exit::Done)
}

pub(super) async fn logout(app: &App, Provider::OpenaiCodex: Provider) -> Result<Exit, Error> {
    let store = Store::new(&app.env.home);
    let had_tokens = app.unless_interrupted(store.remove()).await??;
    app.terminal.say(if had_tokens { "Signed out of Codex." } else { "You were not signed in to Codex." });
    Ok(Exit::Done)
}

/// Any page can send the browser here, so a request that is not from this attempt changes nothing.
fn serve_callback(listener: TcpListener, attempt: Arc<Authorization>, outcomes: Outcomes) {
    let answer = move |uri: Uri| {
        std::future::ready(match attempt.outcome(&uri.to_string()) {
            Some(outcome) => {
                let _ = outcomes.send(outcome);
                (StatusCode::OK, "You can close this page. qdsh shows the result in the terminal.")
            }
            None => (StatusCode::BAD_REQUEST, "This is not the sign-in that qdsh is waiting for."),
        })
    };
    tokio::spawn(axum::serve(listener, Router::new().route(CALLBACK_PATH, get(answer))).into_future());
}

async fn read_pasted(attempt: Arc<Authorization>, outcomes: Outcomes, terminal: terminal::Terminal) {
    let mut lines = BufReader::new(tokio::io::stdin()).lines();
    while let Ok(Some(line)) = lines.next_line().await {
        match attempt.outcome(&line) {
            Some(outcome) => return drop(outcomes.send(outcome)),
            None if line.trim().is_empty() => {}
            None => terminal
                .say("That address is not from this sign-in. Paste all of it, with `code` and `state`."),
        }
    }
}
