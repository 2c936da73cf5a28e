//! Three tools for the resources of the MCP servers in scope. They are offered only if some server has resources.

use std::collections::BTreeMap;
use std::sync::Arc;

use rmcp::model::{PaginatedRequestParams, ReadResourceRequestParams};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::result::resource_text;
use super::server::{HasResources, PROMPT_ORDER, Server};
use crate::agent::{Agent, Call, Effect, Native, Output, Section, Text, ToolError};
use crate::features::{Feature, Mount};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct McpResources {}

impl Feature for McpResources {
    const NAME: &'static str = "@deepseek-ai/dsh-mcp-resources";

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        at.scope.add_tool("list_mcp_resources", "List an MCP server's resources.", List::Resources);
        at.scope.add_tool(
            "list_mcp_resource_templates",
            "List an MCP server's URI templates.",
            List::Templates,
        );
        at.scope.add_tool("read_mcp_resource", "Read a listed URI, or a template filled in.", Read);
        let text = Text::computed(|agent| match names(agent).as_str() {
            "" => String::new(),
            names => format!("MCP servers with resources: {names}."),
        });
        at.scope.add(Section::new("mcp-resource-servers", PROMPT_ORDER + 1.0, text));
        Ok(())
    }
}

/// The servers that have resources, by name. One in an inner scope shadows one in an outer scope.
fn servers(agent: &Agent) -> BTreeMap<String, Arc<Server>> {
    agent.scope.all().into_iter().map(|HasResources(server)| (server.options.name.clone(), server)).collect()
}

fn names(agent: &Agent) -> String {
    servers(agent).into_keys().collect::<Vec<_>>().join(", ")
}

fn find(agent: &Agent, name: &str) -> Result<Arc<Server>, ToolError> {
    servers(agent).remove(name).ok_or_else(|| {
        ToolError::invalid(format!("no MCP server `{name}` has resources; those that do: {}", names(agent)))
    })
}

fn output(server: &str, text: &str, value: Value) -> Output {
    Output { value: Some(value), ..format!("MCP server: {server}\n{text}").into() }
}

enum List {
    Resources,
    Templates,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ListArgs {
    server: String,
    /// The `nextCursor` of the page before.
    cursor: Option<String>,
}

impl Native for List {
    type Args = ListArgs;
    const EFFECT: Effect = Effect::Reads;

    fn is_offered(&self, agent: &Agent) -> bool {
        agent.scope.nearest::<HasResources>().is_some()
    }

    async fn run(&self, args: ListArgs, call: &Arc<Call>) -> Result<Output, ToolError> {
        let page = Some(PaginatedRequestParams::default().with_cursor(args.cursor));
        let request = |peer: rmcp::Peer<rmcp::RoleClient>| async move {
            Ok(match self {
                Self::Resources => json!(peer.list_resources(page).await?),
                Self::Templates => json!(peer.list_resource_templates(page).await?),
            })
        };
        let listed = find(&call.agent, &args.server)?.ask(request).await?;
        Ok(output(&args.server, &listed.to_string(), listed))
    }
}

struct Read;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ReadArgs {
    server: String,
    uri: String,
}

impl Native for Read {
    type Args = ReadArgs;
    const EFFECT: Effect = Effect::Reads;

    fn is_offered(&self, agent: &Agent) -> bool {
        agent.scope.nearest::<HasResources>().is_some()
    }

    async fn run(&self, args: ReadArgs, call: &Arc<Call>) -> Result<Output, ToolError> {
        let request = ReadResourceRequestParams::new(args.uri);
        let server = find(&call.agent, &args.server)?;
        let read = server.ask(|peer| async move { peer.read_resource(request).await }).await?;
        let texts: Vec<_> = read.contents.iter().map(resource_text).collect();
        Ok(output(&args.server, &texts.join("\n"), json!(read)))
    }
}
