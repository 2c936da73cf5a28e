//! A client of `codex app-server`, for one turn in one thread that is not saved.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::codex_home;
use super::command::{Command, Start};
use super::process::{Process, cannot_start};
use super::rows::Product;
use super::rpc::Client;
use crate::agent::Agent;
use crate::base::{Code, Failure};
use crate::llm::Usage;
use crate::sandbox::Mode;
use crate::services::subagents::{Driver, ProgramReport, RunProgram};

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(inline)]
pub(crate) enum PermissionMode {
    #[default]
    Never,
    ApproveForMe,
    DangerouslyBypassApprovalsAndSandbox,
}

impl Product for PermissionMode {
    const ROW: &'static str = "@deepseek-ai/dsh-subagent-codex";
    const PROVIDER: &'static str = "codex";
    const COMMAND: &'static str = "codex";

    fn driver(self, command: Command) -> Arc<dyn Driver> {
        Arc::new(Codex { command, mode: self })
    }
}

struct Codex {
    command: Command,
    mode: PermissionMode,
}

#[async_trait]
impl Driver for Codex {
    /// Codex's own sandbox cannot start inside qdsh's, which therefore takes its place. So if its settings make the
    /// thread read-only, it is started again in that mode before it gets the task.
    async fn run(&self, agent: &Agent, run: &mut RunProgram) -> Result<(), Failure> {
        let mut mode = agent.command_mode();
        loop {
            let home = codex_home::private_copy(&self.command, agent, mode).await;
            let home = home.map_err(|error| cannot_start(&self.command, error))?;
            let start = Start { cwd: &run.cwd, mode, args: vec!["app-server".to_owned()], home };
            let mut process = Process::start(&self.command, agent, start)?;
            let result = match self.open_thread(&mut process, run).await {
                Ok(opened) if mode == Mode::WorkspaceWrite && opened["sandbox"]["type"] == "readOnly" => {
                    mode = Mode::ReadOnly;
                    continue;
                }
                Ok(opened) => take_turn(&mut process, run, &opened, mode).await,
                Err(failure) => Err(failure),
            };
            return process.end(result, &mut run.report).await;
        }
    }
}

impl Codex {
    async fn open_thread(&self, process: &mut Process<'_>, run: &mut RunProgram) -> Result<Value, Failure> {
        let mut client = Turn::new(Value::Null, &mut run.report);
        let hello = json!({ "clientInfo": { "name": "qdsh", "version": env!("CARGO_PKG_VERSION") } });
        process.request(&mut client, "initialize", hello).await?;
        process.send_message(json!({ "method": "initialized" })).await?;
        let mut params = match self.mode {
            PermissionMode::Never => json!({ "approvalPolicy": "never" }),
            PermissionMode::ApproveForMe => {
                json!({ "approvalPolicy": "on-request", "approvalsReviewer": "auto_review", "sandbox": "workspace-write" })
            }
            PermissionMode::DangerouslyBypassApprovalsAndSandbox => {
                json!({ "approvalPolicy": "never", "sandbox": "danger-full-access" })
            }
        };
        params["cwd"] = run.cwd.to_string_lossy().into();
        params["ephemeral"] = true.into();
        if !run.route.model.is_empty() {
            params["model"] = run.route.model.as_str().into();
        }
        process.request(&mut client, "thread/start", params).await
    }
}

async fn take_turn(
    process: &mut Process<'_>,
    run: &mut RunProgram,
    opened: &Value,
    mode: Mode,
) -> Result<(), Failure> {
    let thread = &opened["thread"]["id"];
    opened["model"].as_str().unwrap_or_default().clone_into(&mut run.route.model);
    let mut params = json!({
        "threadId": thread,
        "input": [{ "type": "text", "text": run.prompt }],
        "effort": run.route.reasoning_effort,
    });
    if mode < Mode::DangerFullAccess {
        params["sandboxPolicy"] = json!({ "type": "externalSandbox", "networkAccess": "enabled" });
    }
    let mut turn = Turn::new(thread.clone(), &mut run.report);
    process.note_ready(turn.report);
    process.request(&mut turn, "turn/start", params).await?;
    loop {
        if let Some(result) = turn.result.take() {
            return result;
        }
        process.serve(&mut turn).await?;
    }
}

struct Turn<'a> {
    thread: Value,
    report: &'a mut ProgramReport,
    /// The total of each thread. Its subagents have threads of their own.
    usage: HashMap<String, Usage>,
    /// The last message was marked as the answer, so only another such message replaces it.
    has_answer: bool,
    result: Option<Result<(), Failure>>,
}

impl<'a> Turn<'a> {
    fn new(thread: Value, report: &'a mut ProgramReport) -> Self {
        Self { thread, report, usage: HashMap::new(), has_answer: false, result: None }
    }
}

impl Client for Turn<'_> {
    fn notified(&mut self, process: &Process<'_>, method: &str, params: &Value) -> Result<(), Failure> {
        let (is_own, item) = (params["threadId"] == self.thread, &params["item"]);
        match method {
            "thread/tokenUsage/updated" => {
                self.usage.insert(params["threadId"].to_string(), usage_of(&params["tokenUsage"]["total"]));
                self.report.usage = Usage::default();
                self.usage.values().for_each(|usage| self.report.usage += *usage);
            }
            "item/completed" if is_own && item["type"] == "agentMessage" && item["phase"] != "commentary" => {
                let is_answer = item["phase"] == "final_answer";
                if is_answer || !self.has_answer {
                    item["text"].as_str().unwrap_or_default().clone_into(&mut self.report.last_message);
                    self.has_answer = is_answer;
                }
            }
            "error" if params["willRetry"] == true => {
                let error = &params["error"];
                let cause =
                    error["additionalDetails"].as_str().or(error["message"].as_str()).unwrap_or_default();
                process.warn(format_args!("a request to its model failed, and it tries again: {cause:.200}"));
            }
            "turn/completed" if is_own => {
                let turn = &params["turn"];
                self.result =
                    Some(if turn["status"] == "completed" { Ok(()) } else { Err(failure_of(turn)) });
            }
            _ => {}
        }
        Ok(())
    }

    /// Nobody can be asked, so whatever it wants is declined.
    fn answer(&self, method: &str, _: &Value) -> Option<Value> {
        Some(match method {
            "item/commandExecution/requestApproval" | "item/fileChange/requestApproval" => {
                json!({ "decision": "decline" })
            }
            "item/permissions/requestApproval" => json!({ "permissions": {}, "scope": "turn" }),
            "item/tool/requestUserInput" => json!({ "answers": {} }),
            "mcpServer/elicitation/request" => json!({ "action": "decline" }),
            _ => return None,
        })
    }
}

fn usage_of(usage: &Value) -> Usage {
    let count = |name: &str| usage[name].as_u64().unwrap_or(0);
    let (cache_read_tokens, cache_write_tokens) =
        (count("cachedInputTokens"), count("cacheWriteInputTokens"));
    Usage {
        input_tokens: count("inputTokens")
            .saturating_sub(cache_read_tokens)
            .saturating_sub(cache_write_tokens),
        output_tokens: count("outputTokens"),
        cache_read_tokens,
        cache_write_tokens,
        reasoning_tokens: count("reasoningOutputTokens"),
        estimated: false,
    }
}

fn failure_of(turn: &Value) -> Failure {
    let (error, kind) = (&turn["error"], &turn["error"]["codexErrorInfo"]);
    let status = kind.as_object().and_then(|kind| kind.values().next()?["httpStatusCode"].as_u64());
    let code = match (kind.as_str().unwrap_or_default(), status) {
        ("unauthorized", _) | (_, Some(401)) => Code::Auth,
        ("usageLimitExceeded", _) | (_, Some(402)) => Code::Quota,
        (kind, _) if kind.ends_with("SpendLimitExceeded") => Code::Quota,
        ("modelNotFound", _) => Code::UnknownModel,
        ("contextWindowExceeded", _) => Code::MaxTokens,
        _ => Code::Server,
    };
    match error["message"].as_str() {
        Some(cause) => Failure::new(code, format!("Codex says: {cause}")),
        None => Failure::new(code, format!("its turn ended as {}", turn["status"])),
    }
}
