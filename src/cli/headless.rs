//! `qdsh headless`: one task, and its answer on stdout.

use std::io::{self, IsTerminal};
use std::sync::Arc;

use serde_json::json;
use tokio::io::AsyncReadExt;

use super::flags::AgentFlags;
use super::{App, Error, Exit, events, progress, terminal};
use crate::agent::{Agent, Notice, Scope};
use crate::base::{self, Failure};
use crate::llm::{Delta, describe_wait};
use crate::services::commands;
use crate::session::{Body, Folder};

const MAX_TASK_BYTES: u64 = 16 << 20;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  qdsh headless 'Run the tests and fix the first failure'")]
pub(super) struct Args {
    #[command(flatten)]
    agent: AgentFlags,
    /// Go on with this session
    #[arg(long, value_name = "ID")]
    session_id: Option<String>,
    /// Print the events of the task as JSON lines, in place of the answer
    #[arg(long)]
    json: bool,
    /// What to do, or a command such as /compact; `-` or nothing reads it from stdin
    task: Vec<String>,
}

pub(super) async fn run(app: &App, args: Args) -> Result<Exit, Error> {
    let json = args.json;
    answer(app, args).await.inspect_err(|error| {
        if json {
            events::print(json!({ "type": "error", "message": error.message }));
        }
    })
}

async fn answer(app: &App, args: Args) -> Result<Exit, Error> {
    let task = app.unless_interrupted(read_task(args.task)).await??;
    let stored = args.session_id.map(|id| Folder::find(&app.env.home, &id)).transpose()?;
    app.with_harness(async |harness| {
        let (choices, prepare) = (args.agent.into(), |scope: &Scope| show_progress(app, scope));
        let start = async {
            Ok::<_, Error>(match &stored {
                Some(folder) => harness.resume(folder, &choices, prepare).await?,
                None => harness.start(harness.spec(&choices).await?, prepare).await?,
            })
        };
        let agent = app.unless_interrupted(start).await??;
        agent.check_route().map_err(|failure| Error::usage(failure.message))?;
        if args.json {
            events::stream(&agent);
        }
        let (words, ending) = app.unless_interrupted(run_task(app, &agent, &task)).await?;
        if args.json {
            terminal::print(&json!({ "type": "final", "text": words }).to_string())?;
        } else if ending.is_ok() || !words.is_empty() {
            // An answer that was cut short is still worth having.
            terminal::print(&words)?;
        }
        ending?;
        Ok(Exit::Done)
    })
    .await
}

/// Runs the task. Returns the model's last reply, or else a slash command's output, and whether it completed.
async fn run_task(app: &App, agent: &Arc<Agent>, task: &str) -> (String, Result<(), Failure>) {
    let before = agent.session.next_seq();
    let note = match commands::submit(agent, task).await.transpose() {
        Ok(note) => note,
        Err(failure) => return (String::new(), Err(failure)),
    };
    agent.finished().await;
    if agent.session.events_from(before).iter().all(|event| !matches!(event.body, Body::TurnStart(_))) {
        return (note.unwrap_or_default(), Ok(()));
    }
    note.iter().for_each(|note| app.terminal.say(note));
    (agent.last_reply_text(), agent.answer().map(drop))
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
            base::decode(&bytes).map_err(|error| Error::usage(format!("cannot read the task: {error}")))?;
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
        if let Notice::Delta(Delta::Wait { cause, delay, outage }) = *notice {
            terminal.say(&format!("retrying: {}", describe_wait(cause, delay, outage)));
        }
    });
}
