//! Claude Code in its print mode: the task goes to stdin, and its messages come back as lines of JSON.

use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use strum::IntoStaticStr;

use super::command::{Command, Start};
use super::process::{Process, ended_early};
use super::rows::Product;
use crate::agent::Agent;
use crate::base::{Code, Failure};
use crate::llm::{Route, Usage};
use crate::services::subagents::{Driver, ProgramReport, RunProgram};

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema, IntoStaticStr)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "camelCase")]
#[schemars(inline)]
pub(crate) enum PermissionMode {
    #[default]
    DontAsk,
    AcceptEdits,
    Auto,
    Plan,
    BypassPermissions,
}

impl Product for PermissionMode {
    const ROW: &'static str = "@deepseek-ai/dsh-subagent-claude-code";
    const PROVIDER: &'static str = "claude-code";
    const COMMAND: &'static str = "claude";
    const EFFORTS: Option<&'static [&'static str]> = Some(&["low", "medium", "high", "xhigh", "max"]);

    fn driver(self, command: Command) -> Arc<dyn Driver> {
        Arc::new(ClaudeCode { command, mode: self })
    }
}

struct ClaudeCode {
    command: Command,
    mode: PermissionMode,
}

impl ClaudeCode {
    /// In print mode it denies whatever it would have asked about.
    fn args(&self, route: &Route) -> Vec<String> {
        let mode: &str = self.mode.into();
        // Its settings could otherwise approve the plan, and let it start work.
        let plan = if self.mode == PermissionMode::Plan { ",ExitPlanMode" } else { "" };
        let fixed = ["--print", "--output-format=stream-json", "--verbose", "--no-session-persistence"];
        let mut args = Vec::from(fixed.map(str::to_owned));
        args.extend([
            format!("--permission-mode={mode}"),
            format!("--disallowedTools=AskUserQuestion{plan}"),
        ]);
        args.extend((!route.model.is_empty()).then(|| format!("--model={}", route.model)));
        args.extend(route.reasoning_effort.iter().map(|effort| format!("--effort={effort}")));
        args
    }
}

#[async_trait]
impl Driver for ClaudeCode {
    async fn run(&self, agent: &Agent, run: &mut RunProgram) -> Result<(), Failure> {
        let start =
            Start { cwd: &run.cwd, mode: agent.command_mode(), args: self.args(&run.route), home: None };
        let mut process = Process::start(&self.command, agent, start)?;
        let result = converse(&mut process, run).await;
        process.end(result, &mut run.report).await
    }
}

/// Reads to the end of the output, since a task in the background leads to a further result.
async fn converse(process: &mut Process<'_>, run: &mut RunProgram) -> Result<(), Failure> {
    process.send(&run.prompt).await?;
    process.close_input();
    let mut result = Err(ended_early());
    while let Some(message) = process.receive().await? {
        process.note_ready(&mut run.report);
        match (message["type"].as_str(), message["subtype"].as_str()) {
            (Some("system"), Some("init")) => {
                message["model"].as_str().unwrap_or_default().clone_into(&mut run.route.model);
            }
            (Some("system"), Some("api_retry")) => {
                let status = message["error_status"].as_u64().map(|status| format!("HTTP {status}"));
                let cause = status.unwrap_or_else(|| "no reply".to_owned());
                process.warn(format_args!("a request to its model failed ({cause}), and it tries again"));
            }
            // Its own subagents have a parent, and it also shows errors as messages.
            (Some("assistant"), _)
                if message["parent_tool_use_id"].is_null() && message["error"].is_null() =>
            {
                let blocks = message["message"]["content"].as_array().into_iter().flatten();
                if let Some(text) = blocks.rev().find_map(|block| block["text"].as_str()) {
                    text.clone_into(&mut run.report.last_message);
                }
            }
            (Some("result"), _) => result = read_result(&message, &mut run.report),
            _ => {}
        }
    }
    result
}

fn read_result(message: &Value, report: &mut ProgramReport) -> Result<(), Failure> {
    (report.usage, report.cost) = (Usage::default(), message["total_cost_usd"].as_f64());
    // Unlike `usage`, this includes its subagents.
    for usage in message["modelUsage"].as_object().into_iter().flat_map(|models| models.values()) {
        let count = |name: &str| usage[name].as_u64().unwrap_or(0);
        report.usage += Usage {
            input_tokens: count("inputTokens"),
            output_tokens: count("outputTokens"),
            cache_read_tokens: count("cacheReadInputTokens"),
            cache_write_tokens: count("cacheCreationInputTokens"),
            ..Usage::default()
        };
    }
    let text = message["result"].as_str();
    if message["subtype"] == "success" && message["is_error"] != true {
        text.unwrap_or_default().clone_into(&mut report.last_message);
        return Ok(());
    }
    let cause = text.or(message["errors"][0].as_str()).or(message["subtype"].as_str()).unwrap_or("it failed");
    let code = match message["api_error_status"].as_u64() {
        Some(401) => Code::Auth,
        Some(402) => Code::Quota,
        Some(404) => Code::UnknownModel,
        None if cause.contains("/login") => Code::MissingCredential,
        _ => Code::Server,
    };
    Err(Failure::new(code, format!("Claude Code says: {cause}")))
}
