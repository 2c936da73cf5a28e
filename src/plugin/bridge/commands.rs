//! The `commands` service.

use std::sync::Arc;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Value, json};

use super::methods::Request;
use super::{Callback, Function, Methods};
use crate::agent::{Agent, ScopeId};
use crate::base::Failure;
use crate::services::commands::{self, Command, RUN_EVENT, Usage};

struct PluginCommand {
    handler: Callback,
    records_input: bool,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Outcome {
    Success { text: Option<String> },
    Error { text: String },
}

#[async_trait]
impl Command for PluginCommand {
    async fn run(&self, agent: &Arc<Agent>, input: &str) -> Result<String, Failure> {
        let run = agent.session.latest_data(RUN_EVENT).unwrap_or_default();
        match self.handler.call(Some(agent), &(&run["commandId"], input)).await? {
            Outcome::Success { text } => Ok(text.unwrap_or_default()),
            Outcome::Error { text } => Err(commands::refusal(text)),
        }
    }

    fn records_input(&self) -> bool {
        self.records_input
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Register {
    scope: ScopeId,
    usage: Usage,
    handler: Function,
    record_input: bool,
}

async fn execute(request: Request, (agent, line): (ScopeId, String)) -> Result<Option<Value>, Failure> {
    let ran = commands::execute_with_id(&request.bridge.agent(agent)?, &line).await;
    Ok(ran.map(|(id, result)| {
        let (kind, text) = result.map_or_else(|failure| ("error", failure.message), |text| ("success", text));
        json!({ "commandId": id, "result": { "kind": kind, "text": text } })
    }))
}

pub(super) fn define(methods: &mut Methods) {
    methods.later("commands.execute", execute);
    methods.now("commands.list", |bridge, scope| Ok(commands::registered(&bridge.scope(scope)?)));
    methods.now("commands.register", |bridge, Register { scope, usage, handler, record_input }| {
        let command = PluginCommand { handler: handler.bind(bridge), records_input: record_input };
        Ok(bridge.hold_registered(bridge.scope(scope)?.add_command(usage, command)))
    });
}
