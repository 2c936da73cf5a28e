//! Runs the hooks of one event in order, logs them, and decides what the failure of one means.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::event::{AGENT_TYPE, Event, Program};
use super::file::CommandHook;
use super::outcome::{Decision, Outcome};
use super::process::{Finished, Folders, PLUGIN_ROOT, PROJECT_DIR, Process};
use super::scripts::Script;
use super::tools;
use crate::agent::{Agent, Call};
use crate::base::blocking::off_thread;
use crate::base::{os, shortened};
use crate::sandbox::ProcessLock;
use crate::services::shell::LocalShell;
use crate::session::Body;

/// The exit code with which a hook blocks.
const BLOCKS: i32 = 2;
/// How much of a failed hook's stderr a message quotes.
const QUOTED_CHARS: usize = 500;

/// What becomes of a prompt or a call when a hook that guards it fails.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum OnFailure {
    #[default]
    Block,
    Warn,
}

pub(super) struct Options {
    pub program: Program,
    pub plugin_root: Option<PathBuf>,
    pub project_dir: Option<PathBuf>,
    pub model: Option<String>,
    pub timeout: Duration,
    pub summary_chars: usize,
    pub on_failure: OnFailure,
}

impl Options {
    /// The variables of a hook that runs in `cwd`.
    pub(super) fn folders(&self, cwd: &Path) -> Folders {
        if self.program == Program::Codex {
            return Vec::new();
        }
        let mut folders = vec![(PROJECT_DIR, self.project_dir.as_deref().unwrap_or(cwd).to_owned())];
        folders.extend(self.plugin_root.clone().map(|root| (PLUGIN_ROOT, root)));
        folders
    }
}

/// What the matchers of an event are tested against.
#[derive(Clone, Copy)]
pub(super) enum Subject<'a> {
    Name(&'a str),
    Call(&'a Call),
}

pub(super) struct Runner {
    pub options: Options,
    /// Each with the scripts that it names, if it guards something.
    pub hooks: Vec<(CommandHook, Vec<Script>)>,
    pub shell: Arc<LocalShell>,
}

impl Runner {
    pub(super) fn has(&self, event: Event) -> bool {
        self.hooks.iter().any(|(hook, _)| hook.event == event)
    }

    /// `fields` are what the event adds to a hook's input.
    pub(super) async fn run(
        &self,
        agent: &Arc<Agent>,
        event: Event,
        subject: Subject<'_>,
        fields: Value,
    ) -> Outcome {
        let mut merged = Outcome::default();
        for (hook, scripts) in &self.hooks {
            let selected = match subject {
                _ if hook.event != event => None,
                Subject::Name(name) => hook.matcher.selects(name).then(|| json!({})),
                Subject::Call(call) => tools::view(call, self.options.program, &hook.matcher).map(
                    |(name, input)| json!({ "tool_name": name, "tool_input": input, "tool_use_id": call.id }),
                ),
            };
            let Some(selected) = selected else { continue };
            // A tool would take a list as its arguments in order, which a hook would not recognise.
            if hook.guards() && selected.get("tool_input").is_some_and(|input| !input.is_object()) {
                return Outcome::block("the arguments must be a JSON object");
            }
            let input = joined([self.common_input(agent, event), selected, fields.clone()]);
            merged.merge(self.run_logged(agent, hook, scripts, &input).await);
        }
        merged
    }

    fn common_input(&self, agent: &Agent, event: Event) -> Value {
        let mut input = json!({
            "session_id": agent.id(),
            "transcript_path": agent.session.path().unwrap_or_default().to_string_lossy(),
            "cwd": agent.directory().to_string_lossy(),
            "hook_event_name": event.name(),
            "permission_mode": "default",
        });
        if self.options.program == Program::Codex {
            input["model"] = json!(self.options.model.clone().unwrap_or_else(|| agent.route().model));
            input["turn_id"] = json!(agent.session.turn().to_string());
        }
        if agent.is_child() {
            input["agent_id"] = json!(agent.id());
            input["agent_type"] = json!(AGENT_TYPE);
        }
        input
    }

    async fn run_logged(
        &self,
        agent: &Arc<Agent>,
        hook: &CommandHook,
        scripts: &[Script],
        input: &Value,
    ) -> Outcome {
        static RUNS: AtomicU64 = AtomicU64::new(1);
        let (program, point, started) = (self.options.program.name(), hook.event.name(), Instant::now());
        let id = format!("{program}:{point}:{}", RUNS.fetch_add(1, Ordering::Relaxed));
        let record = |kind: &str, data: Value| {
            let common = json!({ "turn": agent.session.turn(), "point": point, "handlerId": id });
            agent.record(Body::other(kind, joined([common, data])));
        };
        record("hook/invoked", json!({ "dialect": program, "matcher": hook.matcher_text }));
        let (outcome, finished) = self.attempt(agent, hook, scripts, input).await;
        let summary = finished.as_ref().map(|it| shortened(it.stderr.trim(), self.options.summary_chars));
        let result = json!({
            "decision": outcome.label(),
            "exitCode": finished.and_then(|it| it.ended.exit.code),
            "stderrSummary": summary.filter(|text| !text.is_empty()),
            "durationMs": started.elapsed().as_millis() as u64,
        });
        record("hook/result", result);
        outcome
    }

    async fn attempt(
        &self,
        agent: &Arc<Agent>,
        hook: &CommandHook,
        scripts: &[Script],
        input: &Value,
    ) -> (Outcome, Option<Finished>) {
        let (cwd, warnings) = (project_folder(agent), &agent.host().env.warnings);
        let failed = |cause: &str, blocks: bool| {
            let text = format!("the hook at {} {cause}", hook.at);
            let effect = if blocks { "; what it guards is blocked" } else { "" };
            warnings.warn(format_args!("{text}{effect}"));
            if blocks { Outcome::block(&text) } else { Outcome::default() }
        };
        // Whatever `onFailure` says, or an agent could turn its guard off by editing it.
        if let Some(path) = changed_script(scripts, cwd).await {
            let cause = format!(
                "did not run, since {} is not as it was when qdsh started (review it and start qdsh again; \
                 a worktree has only what is committed)",
                os::slashed(&path)
            );
            return (failed(&cause, true), None);
        }
        let fails_closed = hook.guards() && self.options.on_failure == OnFailure::Block;
        let timeout = hook.timeout.unwrap_or(self.options.timeout);
        let line_end = if self.options.program == Program::ClaudeCode { "\n" } else { "" };
        let stdin = format!("{input}{line_end}");
        let process = Process { hook, cwd, folders: self.options.folders(cwd), stdin, timeout };
        let finished = match process.run(&self.shell, agent).await {
            Ok(finished) => finished,
            Err(error) => return (failed(&format!("cannot start: {error}"), fails_closed), None),
        };
        let mut outcome =
            read(hook, &finished, timeout, input).unwrap_or_else(|cause| failed(&cause, fails_closed));
        outcome.messages.iter().for_each(|message| warnings.print(&format!("hook: {message}")));
        if outcome.halt.take_if(|_| hook.is_async).is_some() {
            outcome.unused.push("continue".to_owned());
        }
        for key in &outcome.unused {
            warnings.warn(format_args!("the hook at {} gave `{key}`, which has no effect in qdsh", hook.at));
        }
        let cannot_block = hook.is_async || matches!(hook.event, Event::SessionStart | Event::SubagentStart);
        if cannot_block && outcome.objects() {
            warnings.warn(outcome.explain(&format!("the hook at {} objects, but cannot block", hook.at)));
            (outcome.decision, outcome.reasons) = (Decision::Pass, Vec::new());
        }
        (outcome, Some(finished))
    }
}

/// The error says how the hook failed.
fn read(
    hook: &CommandHook,
    finished: &Finished,
    timeout: Duration,
    input: &Value,
) -> Result<Outcome, String> {
    let Finished { ended, stdout, stderr } = finished;
    let failure = match ended.failure() {
        None => return Outcome::read(hook.event, stdout, &input["tool_input"]),
        Some(_) if ended.timed_out => format!("timed out after {} s", timeout.as_secs_f64()),
        Some(_) if ended.exit.code == Some(BLOCKS) => return Ok(Outcome::block(stderr)),
        Some(failure) => format!("failed ({failure})"),
    };
    // A traceback gives its cause last.
    let stderr = stderr.trim();
    let end = &stderr[stderr.char_indices().rev().nth(QUOTED_CHARS).map_or(0, |(start, _)| start)..];
    Err(if end.is_empty() { failure } else { format!("{failure}: {end}") })
}

async fn changed_script(scripts: &[Script], cwd: &Path) -> Option<PathBuf> {
    if scripts.is_empty() {
        return None;
    }
    let (scripts, cwd) = (scripts.to_vec(), cwd.to_owned());
    off_thread(move || scripts.into_iter().find(|script| !script.is_intact(&cwd)).map(|script| script.path))
        .await
}

/// Where hooks run: the workspace, or the agent's worktree. A model that changes its working directory, or gives a
/// child another, must not thereby choose which script a relative path names.
pub(super) fn project_folder(agent: &Agent) -> &Path {
    let workspace = &agent.host().env.cwd;
    let is_in_worktree = agent.scope.nearest::<ProcessLock>().is_some();
    if !is_in_worktree && os::is_within(&agent.cwd, workspace) { workspace } else { &agent.cwd }
}

/// One object with the members of all, less those that are null.
fn joined<const N: usize>(objects: [Value; N]) -> Value {
    let members = objects.into_iter().flat_map(|object| match object {
        Value::Object(members) => members,
        _ => serde_json::Map::new(),
    });
    Value::Object(members.filter(|(_, value)| !value.is_null()).collect())
}
