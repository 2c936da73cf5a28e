//! The two rows. Each reads its file once, at the start, so that no agent can change the hooks that bind it.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Once};
use std::time::Duration;

use anyhow::Context;
use schemars::JsonSchema;
use serde::Deserialize;

use super::event::Program;
use super::file::{self, CommandHook};
use super::listeners::Hooks;
use super::matcher::Matcher;
use super::process::PLUGIN_ROOT;
use super::runner::{OnFailure, Options, Runner};
use super::scripts::{self, Script};
use super::tools;
use crate::agent::{Agent, Notice, ScopeId};
use crate::base::{Environment, Problem, suggest};
use crate::features::project::configured;
use crate::features::{Feature, Mount};
use crate::sandbox::resolve;
use crate::services::shell::LocalShell;
use crate::services::untrusted;
use crate::session::Body;

const MAX_FILE_BYTES: u64 = 1 << 20;
const TIMEOUT_MS: u64 = 600_000;
const SUMMARY_CHARS: usize = 500;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct ClaudeCodeHooks {
    /// A `hooks.json`, or a settings file with `hooks`. A relative path starts at the workspace.
    config_path: PathBuf,
    /// The value of `CLAUDE_PLUGIN_ROOT`.
    plugin_root: Option<PathBuf>,
    /// The value of `CLAUDE_PROJECT_DIR`. By default the workspace, or a child's worktree.
    project_dir: Option<PathBuf>,
    /// For a hook with no `timeout`. Ten minutes by default.
    default_timeout_ms: Option<NonZeroU64>,
    /// How much of a hook's stderr the session log keeps. 500 by default.
    stderr_summary_max_chars: Option<NonZeroUsize>,
    /// Whether a `PreToolUse` or `UserPromptSubmit` hook that fails blocks, which is the default.
    #[serde(default)]
    on_failure: OnFailure,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct CodexHooks {
    /// A `hooks.json`. A relative path starts at the workspace.
    config_path: PathBuf,
    /// The `model` in a hook's input. By default the agent's.
    model: Option<String>,
    /// For a hook with no `timeout`. Ten minutes by default.
    default_timeout_ms: Option<NonZeroU64>,
    /// How much of a hook's stderr the session log keeps. 500 by default.
    stderr_summary_max_chars: Option<NonZeroUsize>,
    /// Whether a `PreToolUse` or `UserPromptSubmit` hook that fails blocks, which is the default.
    #[serde(default)]
    on_failure: OnFailure,
}

impl Feature for ClaudeCodeHooks {
    const NAME: &'static str = "@deepseek-ai/dsh-hooks-claude-code";
    const INJECTS: &'static [&'static str] = &["shell"];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let folder = |path: PathBuf| resolve(&configured(&at.host.env, &path));
        let options = Options {
            program: Program::ClaudeCode,
            plugin_root: self.plugin_root.map(folder),
            project_dir: self.project_dir.map(folder),
            model: None,
            timeout: Duration::from_millis(self.default_timeout_ms.map_or(TIMEOUT_MS, NonZeroU64::get)),
            summary_chars: self.stderr_summary_max_chars.map_or(SUMMARY_CHARS, NonZeroUsize::get),
            on_failure: self.on_failure,
        };
        mount(at, &self.config_path, options)
    }
}

impl Feature for CodexHooks {
    const NAME: &'static str = "@deepseek-ai/dsh-hooks-codex";
    const INJECTS: &'static [&'static str] = &["shell"];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let options = Options {
            program: Program::Codex,
            plugin_root: None,
            project_dir: None,
            model: self.model,
            timeout: Duration::from_millis(self.default_timeout_ms.map_or(TIMEOUT_MS, NonZeroU64::get)),
            summary_chars: self.stderr_summary_max_chars.map_or(SUMMARY_CHARS, NonZeroUsize::get),
            on_failure: self.on_failure,
        };
        mount(at, &self.config_path, options)
    }
}

fn mount(at: &Mount<'_>, path: &Path, options: Options) -> anyhow::Result<()> {
    let env = &at.host.env;
    let path = configured(env, path);
    let content = scripts::read(&path);
    let source = untrusted::source(env, &path, MAX_FILE_BYTES)
        .map_err(|problem| problem.fix("correct `configPath`, or add `disabled: true` to the row"))?;
    let shell = at
        .scope
        .service::<LocalShell>()
        .context("hooks run on this machine, and no row provides its shell")?;
    let mut hooks = Vec::new();
    for hook in file::read(&source, options.program, &env.warnings)? {
        let scripts = scripts_of(&hook, &options, env)?;
        hooks.push((hook, scripts));
    }
    let runner = Runner { options, hooks, shell };
    let row = Arc::new(Hooks { id: ScopeId::default(), runner, path: resolve(&path) });
    row.install(at.scope);
    let first_turn = Once::new();
    at.scope.observe(move |agent, notice| {
        let Notice::Event(event) = notice else { return };
        match event.body {
            Body::TurnStart(_) => first_turn.call_once(|| check_matchers(&row.runner, agent)),
            Body::TurnEnd(_) if scripts::read(&path) != content => {
                agent.host().env.warnings.warn(format_args!(
                    "{} has changed. Its earlier hooks still apply; review it before you start qdsh again",
                    source.name
                ))
            }
            _ => {}
        }
    });
    Ok(())
}

/// Checks what the hook's command names, and gives the scripts that must not change.
fn scripts_of(hook: &CommandHook, options: &Options, env: &Environment) -> Result<Vec<Script>, Problem> {
    let has_no_root = options.program == Program::ClaudeCode && options.plugin_root.is_none();
    if has_no_root && hook.words().any(|word| word.contains(&format!("${{{PLUGIN_ROOT}}}"))) {
        let problem = Problem::new(format!("the hook uses {PLUGIN_ROOT}, which is not set")).at(&hook.at);
        return Err(problem.fix("give the plugin's folder as `pluginRoot` in the row's config"));
    }
    let mut scripts = Script::named_by(hook, options.folders(Path::new(".")), env);
    for script in &scripts {
        if let Some(fault) = script.fault() {
            let (at, name) = (&hook.at, script.path.display());
            env.warnings.warn(format_args!(
                "{at}: {name} {fault}, which a shell or a `#!` line cannot take; save it as plain UTF-8 with LF"
            ));
        }
    }
    scripts.retain(|_| hook.guards());
    Ok(scripts)
}

/// Warns of hooks that would never run. This waits for an agent, since plugins add tools after the row is mounted.
fn check_matchers(runner: &Runner, agent: &Agent) {
    let (tools, warnings) = (agent.scope.tools(), &agent.host().env.warnings);
    let mut known: Vec<&str> = tools::known_names(runner.options.program);
    known.extend(tools.keys().map(String::as_str));
    for (hook, _) in runner.hooks.iter().filter(|(hook, _)| hook.event.subjects().is_none()) {
        let (at, text) = (&hook.at, hook.matcher_text.as_deref().unwrap_or_default());
        let names: &[String] = if let Matcher::Names(names) = &hook.matcher { names } else { &[] };
        let mut unknown = names.iter().filter(|name| !known.contains(&name.as_str()));
        if let Some((name, meant)) = unknown.find_map(|name| Some((name, suggest(name, known.clone())?))) {
            warnings.warn(format_args!("{at}: its matcher names no tool `{name}`; did you mean `{meant}`?"));
        } else if !text.contains("mcp__") && !known.iter().any(|name| hook.matcher.selects(name)) {
            // An MCP server may list its tools later.
            warnings.warn(format_args!(
                "{at}: the hook does not run, since its matcher `{text}` selects no tool"
            ));
        }
    }
}
