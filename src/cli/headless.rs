//! `qdsh headless`: one task, and its answer on stdout.

use std::io::{self, IsTerminal};

use tokio::io::AsyncReadExt;

use super::args::AgentFlags;
use super::{App, Error, Exit, progress, terminal};
use crate::agent::{Notice, Scope};
use crate::config;
use crate::llm::{Delta, Message};

const MAX_TASK_BYTES: u64 = 16 << 20;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  qdsh headless 'Run the tests and fix the first failure'")]
pub(super) struct Args {
    #[command(flatten)]
    agent: AgentFlags,
    /// What to do; `-` or nothing reads it from stdin
    task: Vec<String>,
}

pub(super) async fn run(app: &App, args: Args) -> Result<Exit, Error> {
    let task = app.unless_interrupted(read_task(args.task)).await??;
    app.with_harness(async |harness| {
        let spec = app.unless_interrupted(harness.spec(&args.agent.into())).await??;
        spec.check_route().map_err(|failure| Error::usage(failure.message))?;
        let agent = harness.start(spec, |scope| show_progress(app, scope)).await?;
        let answer = app.unless_interrupted(agent.ask(Message::user(task))).await?;
        // An answer that was cut short is still worth having.
        let words = agent.last_words();
        if answer.is_ok() || !words.is_empty() {
            terminal::print(&words)?;
        }
        answer?;
        Ok(Exit::Done)
    })
    .await
}

async fn read_task(words: Vec<String>) -> Result<String, Error> {
    let mut task = words.join(" ");
    if task == "-" || (words.is_empty() && !io::stdin().is_terminal()) {
        let mut bytes = Vec::new();
        tokio::io::stdin().take(MAX_TASK_BYTES + 1).read_to_end(&mut bytes).await?;
        if bytes.len() as u64 > MAX_TASK_BYTES {
            return Err(Error::usage(format!(
                "the task is larger than the limit of {} MiB",
                MAX_TASK_BYTES >> 20
            )));
        }
        task =
            config::decode(&bytes).map_err(|error| Error::usage(format!("cannot read the task: {error}")))?;
    }
    if task.trim().is_empty() {
        return Err(Error::usage(
            "there is no task; give one as in: qdsh headless 'Explain this repository'",
        ));
    }
    Ok(task)
}

fn show_progress(app: &App, scope: &Scope) {
    scope.add(progress::watcher(&app.terminal));
    let terminal = app.terminal.clone();
    scope.observe(move |_, notice| {
        if let Notice::Delta(Delta::Retry(failure)) = notice {
            terminal.say(&format!("retrying: {}", failure.message));
        }
    });
}
