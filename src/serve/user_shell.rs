//! `!command`: the user runs a command, outside the sandbox, and the model reads it with its output.

use std::sync::Arc;

use serde_json::json;

use crate::agent::{Agent, Status};
use crate::base::Failure;
use crate::config::Mask;
use crate::llm::{Message, Source};
use crate::sandbox::Mode;
use crate::services::commands::refusal;
use crate::services::need;
use crate::services::shell::{Capture, Command, Dialect, Form, Shell, Streams, show_live};
use crate::session::Body;

/// The source of the message that tells the model.
pub(crate) const USER_SHELL: &str = "user-shell";
pub(super) const RUN_EVENT: &str = "shell/run";
pub(super) const DONE_EVENT: &str = "shell/done";

/// How much of each stream is kept.
const OUTPUT_BYTES: usize = 16_000;

/// A command that has begun. Dropping it reports the end, so a command that is stopped keeps its output too.
struct Begun<'a> {
    agent: &'a Arc<Agent>,
    id: String,
    script: &'a str,
    streams: Arc<Streams>,
    failure: Option<String>,
}

pub(super) async fn run(agent: &Arc<Agent>, script: &str) -> Result<(), Failure> {
    if script.is_empty() {
        return Err(refusal("write a command after the !, as in: !git status"));
    }
    let (shell, id) = (need::<dyn Shell>(&agent.scope)?, format!("shell-{}", agent.session.next_seq()));
    agent.record(Body::other(RUN_EVENT, json!({ "callId": id, "command": script })));
    let streams =
        Arc::new(Streams { stdout: Capture::new(OUTPUT_BYTES), stderr: Capture::new(OUTPUT_BYTES) });
    let mut begun =
        Begun { agent, id, script, streams: streams.clone(), failure: Some("stopped".to_owned()) };
    agent.checkpoint()?;
    let _live = show_live(agent, &begun.id, move || streams.recent());
    let command = Command {
        agent: Arc::downgrade(agent),
        script: script.to_owned(),
        dialect: Dialect::of_agent(agent),
        form: Form::User,
        cwd: agent.directory(),
        env: Default::default(),
        timeout: None,
        policy: agent.policy(Mode::DangerFullAccess),
    };
    begun.failure = match shell.run(command, &begun.streams).await {
        Ok(ended) => ended.failure(),
        Err(error) => Some(error.message),
    };
    drop(begun);
    agent.checkpoint()
}

impl Drop for Begun<'_> {
    fn drop(&mut self) {
        let Self { agent, id, script, streams, failure } = self;
        let (stdout, stderr) = (streams.stdout.take(), streams.stderr.take());
        let parts = [
            (!stdout.is_empty()).then(|| stdout.trim_end().to_owned()),
            (!stderr.is_empty()).then(|| format!("[stderr]\n{}", stderr.trim_end())),
            (stdout.is_empty() && stderr.is_empty()).then(|| "(no output)".to_owned()),
        ];
        // Outside the sandbox it can read the key files, and this text goes to the log and to the provider.
        let output =
            Mask::new(&agent.host().env).text(&parts.into_iter().flatten().collect::<Vec<_>>().join("\n"));
        agent.record(Body::other(DONE_EVENT, json!({ "callId": id, "output": output, "failure": failure })));

        let ending = failure.as_ref().map(|failure| format!("\n[{failure}]")).unwrap_or_default();
        let text = format!("The user ran a command, outside the sandbox:\n$ {script}\n{output}{ending}");
        // As a notice, it outlasts a cancel while it waits for a step.
        let source = Source::new(USER_SHELL).with("form", "notice").with("summary", format!("!{script}"));
        let message = Message::context(source, text);
        // In a turn, nothing may come between a call and its result.
        if agent.status() == Status::Running {
            agent.inject(message);
        } else {
            agent.record(Body::User(message));
        }
        // A failure to write is reported by the next checkpoint.
        let _ = agent.checkpoint();
    }
}
