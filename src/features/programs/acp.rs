//! A client of the Agent Client Protocol, for one prompt in one new session.

use std::path::Path;

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::schema as wire;
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::command::{Command, Start};
use super::process::{MAX_MESSAGE_BYTES, Process, cannot_start, too_long};
use super::rpc::Client;
use crate::agent::Agent;
use crate::base::{Code, Failure, os};
use crate::llm::Usage;
use crate::sandbox;
use crate::services::subagents::{Driver, ProgramReport, RunProgram};

const HOME: &str = "DSH_HOME";

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Permission {
    Allow,
    #[default]
    Reject,
}

pub(super) struct Acp {
    command: Command,
    permission: Permission,
}

impl Acp {
    /// dsh and qdsh must write their home. One that the row names is theirs, unless it overlaps `own_home`, where
    /// a child could change the configuration and the logs of its parent.
    pub(super) fn new(mut command: Command, permission: Permission, own_home: &Path) -> Self {
        let own = sandbox::resolve(own_home);
        let named =
            command.env.get(HOME).map(Path::new).filter(|home| home.is_absolute()).map(sandbox::resolve);
        command
            .writable
            .extend(named.filter(|home| !os::is_within(home, &own) && !os::is_within(&own, home)));
        Self { command, permission }
    }

    async fn converse(&self, process: &mut Process<'_>, run: &mut RunProgram) -> Result<(), Failure> {
        let mut session = Session {
            permission: self.permission,
            report: &mut run.report,
            message: Value::Null,
            has_paused: false,
        };
        let hello = wire::InitializeRequest::new(ProtocolVersion::V1);
        let agreed = process.request(&mut session, "initialize", hello).await?;
        if agreed["protocolVersion"] != 1 {
            let message =
                format!("it speaks version {} of ACP, and qdsh speaks 1", agreed["protocolVersion"]);
            return Err(Failure::new(Code::InvalidResponse, message));
        }
        let opened =
            process.request(&mut session, "session/new", wire::NewSessionRequest::new(&run.cwd)).await?;
        let id = opened["sessionId"].as_str();
        let id = id.ok_or_else(|| Failure::new(Code::InvalidResponse, "it gave its session no id"))?;
        session.report.last_message.clear();
        process.note_ready(session.report);
        let prompt = wire::PromptRequest::new(id.to_owned(), vec![run.prompt.clone().into()]);
        let ended = process.request(&mut session, "session/prompt", prompt).await?;
        run.report.usage = usage_of(&ended["usage"]);
        let (code, why) = match ended["stopReason"].as_str() {
            Some("end_turn") => return Ok(()),
            Some("max_tokens") => (Code::MaxTokens, "its reply was cut off at the output limit".to_owned()),
            Some("refusal") => (Code::Blocked, "it refused the task".to_owned()),
            Some("cancelled") => (Code::Aborted, "it cancelled its turn".to_owned()),
            _ => (Code::Server, format!("it stopped with the reason {}", ended["stopReason"])),
        };
        Err(Failure::new(code, why))
    }
}

#[async_trait]
impl Driver for Acp {
    async fn run(&self, agent: &Agent, run: &mut RunProgram) -> Result<(), Failure> {
        let command = &self.command;
        let home = (!command.env.contains_key(HOME)).then(os::temp_folder).transpose();
        let home = home.map_err(|error| cannot_start(command, error))?.map(|folder| (HOME, folder));
        let start = Start { cwd: &run.cwd, mode: agent.command_mode(), args: Vec::new(), home };
        let mut process = Process::start(command, agent, start)?;
        let result = self.converse(&mut process, run).await;
        process.end(result, &mut run.report).await
    }
}

struct Session<'a> {
    permission: Permission,
    report: &'a mut ProgramReport,
    /// The id of the last message, if the agent gives ids.
    message: Value,
    /// A tool call has come since the last text, so the next text starts another message.
    has_paused: bool,
}

impl Client for Session<'_> {
    fn notified(&mut self, _: &Process<'_>, method: &str, params: &Value) -> Result<(), Failure> {
        let update = &params["update"];
        match update["sessionUpdate"].as_str().filter(|_| method == "session/update") {
            Some("agent_message_chunk") => {
                let (text, id) = (&mut self.report.last_message, &update["messageId"]);
                if std::mem::take(&mut self.has_paused) || self.message != *id {
                    text.clear();
                    self.message = id.clone();
                }
                text.push_str(update["content"]["text"].as_str().unwrap_or_default());
                if text.len() > MAX_MESSAGE_BYTES {
                    text.clear();
                    return Err(too_long());
                }
            }
            Some("tool_call") => self.has_paused = true,
            Some("usage_update") if update["cost"]["currency"] == "USD" => {
                self.report.cost = update["cost"]["amount"].as_f64();
            }
            _ => {}
        }
        Ok(())
    }

    fn answer(&self, method: &str, params: &Value) -> Option<Value> {
        // `reject_always` is left out, since the agent might remember it for the user's own sessions.
        let kinds: &[&str] = match self.permission {
            Permission::Allow => &["allow_once", "allow_always"],
            Permission::Reject => &["reject_once"],
        };
        let offered =
            |kind: &&str| params["options"].as_array()?.iter().find(|option| option["kind"] == *kind);
        let outcome = match kinds.iter().find_map(offered) {
            Some(option) => json!({ "outcome": "selected", "optionId": option["optionId"] }),
            None => json!({ "outcome": "cancelled" }),
        };
        (method == "session/request_permission").then(|| json!({ "outcome": outcome }))
    }
}

/// Few agents report it, since it is not yet a stable part of the protocol.
fn usage_of(usage: &Value) -> Usage {
    let count = |name: &str| usage[name].as_u64().unwrap_or(0);
    Usage {
        input_tokens: count("inputTokens"),
        output_tokens: count("outputTokens"),
        cache_read_tokens: count("cachedReadTokens"),
        cache_write_tokens: count("cachedWriteTokens"),
        reasoning_tokens: count("thoughtTokens"),
        estimated: false,
    }
}
