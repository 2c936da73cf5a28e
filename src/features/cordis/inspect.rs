//! The `cordis_inspect_*` tools, which describe the plugin API and the session's plugins.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::registry::{Plugin, Registry};
use crate::agent::{Call, Effect, Native, NoArgs, Output, Scope, ToolError};
use crate::services::session_thread::Request;

pub(super) fn add_tools(scope: &Scope) {
    scope.add_tool(
        "cordis_inspect_list",
        "List the providers and methods that cordis_inspect_query takes.",
        List,
    );
    let query = "Look up the services, events, globals or tools that a plugin can use. It changes nothing.";
    scope.add_tool("cordis_inspect_query", query, Query);
    let own = "List this session's plugins. With pluginId, list its packages; with packageId too, show the code and any error.";
    scope.add_tool("cordis_inspect_self", own, Own);
}

struct List;

impl Native for List {
    type Args = NoArgs;
    const EFFECT: Effect = Effect::Reads;
    const IS_OFFERED_TO_CHILDREN: bool = false;

    async fn run(&self, _: NoArgs, call: &Arc<Call>) -> Result<Output, ToolError> {
        let thread = Registry::of(&call.agent)?.thread(&call.agent)?;
        let providers = thread.ask(Request::Providers).await?;
        Ok(Output::json(json!({ "providers": providers })))
    }
}

struct Query;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct QueryArgs {
    platform: Platform,
    provider: String,
    method: String,
    input: Option<Map<String, Value>>,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Platform {
    Host,
    Client,
}

impl Native for Query {
    type Args = QueryArgs;
    const EFFECT: Effect = Effect::Reads;
    const IS_OFFERED_TO_CHILDREN: bool = false;

    async fn run(&self, args: QueryArgs, call: &Arc<Call>) -> Result<Output, ToolError> {
        let QueryArgs { platform, provider, method, input } = args;
        if platform == Platform::Client {
            return Err(ToolError::invalid(
                "qdsh does not load a browser half, so the only platform is host",
            ));
        }
        let thread = Registry::of(&call.agent)?.thread(&call.agent)?;
        let input = Value::Object(input.unwrap_or_default());
        let data = thread.ask(Request::Query { provider: &provider, method: &method, input }).await?;
        Ok(Output::json(json!({ "platform": "host", "provider": provider, "method": method, "data": data })))
    }
}

struct Own;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct OwnArgs {
    plugin_id: Option<String>,
    package_id: Option<String>,
}

impl Native for Own {
    type Args = OwnArgs;
    const EFFECT: Effect = Effect::Reads;
    const IS_OFFERED_TO_CHILDREN: bool = false;

    async fn run(&self, args: OwnArgs, call: &Arc<Call>) -> Result<Output, ToolError> {
        let registry = Registry::of(&call.agent)?;
        Ok(Output::json(match (args.plugin_id, args.package_id) {
            (None, Some(_)) => return Err(ToolError::invalid("packageId needs a pluginId")),
            (None, None) => {
                let plugins = registry.state.lock().plugins.clone();
                let mut summaries = Vec::new();
                for (id, plugin) in &plugins {
                    summaries.push(summary(id, plugin).await.0);
                }
                json!({ "mode": "plugins", "plugins": summaries })
            }
            (Some(id), None) => with_packages(&id, &registry.plugin(&id)?).await,
            (Some(id), Some(package)) => with_code(&id, &registry.plugin(&id)?, &package).await?,
        }))
    }
}

/// The plugin in brief, and the status of its run if it has one.
pub(super) async fn summary(id: &str, plugin: &Plugin) -> (Value, Option<Value>) {
    let name = plugin.packages.values().next_back().map(|package| package.name.as_str());
    let mut summary = json!({ "pluginId": id, "name": name, "packageCount": plugin.packages.len(), "state": plugin.state() });
    if let Some(current) = &plugin.current {
        summary["currentPackageId"] = json!(current);
    }
    if let Some((next, _)) = &plugin.failed {
        summary["nextPackageId"] = json!(next);
    }
    let Some(run) = &plugin.run else { return (summary, None) };
    let status = run.thread.ask(Request::Status { plugin: id }).await.ok();
    if let Some(status) = &status {
        summary["activeRun"] = json!({ "pluginRunId": run.id, "packageId": run.package });
        summary["state"] = status["status"].clone();
    }
    (summary, status)
}

async fn with_packages(id: &str, plugin: &Plugin) -> Value {
    let (mut shown, _) = summary(id, plugin).await;
    let packages = plugin.packages.iter().map(|(id, package)| {
        json!({
            "packageId": id, "name": package.name, "purpose": package.purpose,
            "hasHostHalf": true, "hasClientHalf": package.client.is_some(),
            "isCurrent": plugin.current.as_ref() == Some(id),
            "isNext": plugin.failed.as_ref().is_some_and(|(next, _)| next == id),
        })
    });
    shown["packages"] = packages.collect();
    shown["mode"] = json!("plugin");
    shown
}

async fn with_code(id: &str, plugin: &Plugin, package_id: &str) -> Result<Value, ToolError> {
    let package = plugin.package(package_id)?;
    let (shown, status) = summary(id, plugin).await;
    let is_run = plugin.run.as_ref().is_some_and(|run| run.package == package_id);
    let failed = plugin.failed.clone().filter(|(failed, _)| failed == package_id).map(|(_, cause)| cause);
    let host = match failed.or(plugin.crash().filter(|_| is_run)) {
        Some(cause) => json!({ "status": "failed", "error": { "message": cause } }),
        None => status.filter(|_| is_run).unwrap_or(json!({ "status": "stopped" })),
    };
    let mut code = json!({ "host": package.host });
    if let Some(client) = &package.client {
        code["client"] = json!(client);
    }
    let runtime = json!({ "state": shown["state"], "host": host, "client": { "status": "absent" } });
    Ok(json!({
        "mode": "package", "plugin": shown, "packageId": package_id, "name": package.name,
        "purpose": package.purpose, "code": code, "runtime": runtime,
    }))
}
