//! Adapts an MCP server's tool to the `Tool` trait.

use std::sync::Arc;

use async_trait::async_trait;
use rmcp::model::CallToolRequestParams;
use serde_json::{Value, json};

use super::names::public_name;
use super::result;
use super::server::Server;
use crate::agent::{Call, Effect, Output, Tool, ToolError};
use crate::llm::ToolSchema;

pub(super) struct McpTool {
    server: Arc<Server>,
    /// What the server calls it.
    name: String,
    schema: Arc<ToolSchema>,
    effect: Effect,
}

impl McpTool {
    pub(super) fn wrap(server: &Arc<Server>, listed: rmcp::model::Tool) -> Arc<dyn Tool> {
        let mut parameters = Arc::unwrap_or_clone(listed.input_schema);
        // Strict providers reject the whole request if any tool schema lacks these keys.
        parameters.entry("type").or_insert(json!("object"));
        parameters.entry("properties").or_insert(json!({}));
        let name = public_name(&server.options.name, &listed.name);
        let only_reads = listed.annotations.is_some_and(|hints| hints.read_only_hint == Some(true));
        Arc::new(Self {
            server: server.clone(),
            name: listed.name.into_owned(),
            schema: ToolSchema::new(name, listed.description.unwrap_or_default(), parameters.into()),
            effect: if only_reads { Effect::Reads } else { Effect::Changes },
        })
    }
}

#[async_trait]
impl Tool for McpTool {
    fn schema(&self) -> &Arc<ToolSchema> {
        &self.schema
    }

    async fn effect(&self, _: &Value) -> Effect {
        self.effect
    }

    async fn run(&self, call: &Arc<Call>) -> Result<Output, ToolError> {
        let Value::Object(arguments) = call.arguments.clone() else {
            return Err(ToolError::invalid(format!("the arguments of {} must be an object", call.name)));
        };
        let request = CallToolRequestParams::new(self.name.clone()).with_arguments(arguments);
        let answer = self.server.ask(|peer| async move { peer.call_tool(request).await }).await?;
        // Refresh now, so that any tool added by this call is offered at the next step.
        self.server.refresh().await;
        result::output(answer)
    }
}
