//! `cordis_run`, `cordis_stop` and `cordis_undefine`.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::registry::{Package, Registry};
use crate::agent::{Call, Effect, Native, Output, Scope, ToolError, capped};
use crate::base::Code;
use crate::sandbox::Mode;

pub(super) fn add_tools(scope: &Scope) {
    let run = "Start a package, in place of the plugin's running one. It runs outside the sandbox, so the user is shown the code and \
        may refuse; do not ask again then. It lasts until it is stopped or the session closes. Its guards bind subagents too.";
    scope.add_tool("cordis_run", run, Start);
    scope.add_tool("cordis_stop", "Stop a plugin and undo what it registered. Its packages are kept.", Stop);
    scope.add_tool("cordis_undefine", "Stop a plugin and delete all its packages.", Undefine);
}

struct Start;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct StartArgs {
    plugin_id: String,
    package_id: String,
    /// `update` to change from the package that last ran to another; otherwise `run`.
    mode: StartMode,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum StartMode {
    Run,
    Update,
}

impl Native for Start {
    type Args = StartArgs;
    const EFFECT: Effect = Effect::Changes;
    const RETURNS: Option<&str> = Some(
        "{ pluginRunId: string; host: { status: string; waitingFor: string[]; unknownEvents: string[] } }",
    );
    const IS_OFFERED_TO_CHILDREN: bool = false;

    async fn run(&self, args: StartArgs, call: &Arc<Call>) -> Result<Output, ToolError> {
        let StartArgs { plugin_id, package_id, mode } = args;
        let registry = Registry::of(&call.agent)?;
        let plugin = registry.plugin(&plugin_id)?;
        let (package, is_other) =
            (plugin.package(&package_id)?, plugin.current.as_ref().is_some_and(|id| *id != package_id));
        // It holds the thread, which must be free to end during the wait for the user.
        drop(plugin);
        let needed = if is_other { StartMode::Update } else { StartMode::Run };
        if mode != needed {
            return Err(ToolError::invalid(format!("{plugin_id}/{package_id} needs mode {}", json!(needed))));
        }
        approve(call, &format!("{plugin_id}/{package_id}"), &package).await?;
        let (run_id, host) = registry.start(call, &plugin_id, &package_id).await?;
        let mut text = match names(&host["waitingFor"]) {
            Some(services) => format!(
                "{plugin_id}/{package_id} waits for {services}, and does not run until a plugin of this session provides that."
            ),
            None => format!("{plugin_id}/{package_id} is running ({run_id})."),
        };
        text.extend(names(&host["unknownEvents"]).map(|events| format!(" qdsh never emits {events}.")));
        text.extend(package.client.as_ref().map(|_| " Its browser half is not loaded."));
        let value = json!({
            "status": "running", "pluginId": plugin_id, "packageId": package_id, "pluginRunId": run_id,
            "currentPackageId": package_id, "host": host, "client": { "status": "absent", "waitingFor": [] },
        });
        Ok(Output { value: Some(value), ..text.into() })
    }
}

fn names(list: &Value) -> Option<String> {
    let names: Vec<_> = list.as_array()?.iter().filter_map(Value::as_str).collect();
    (!names.is_empty()).then(|| names.join(", "))
}

/// A plugin can do all that the user can, so it needs what a command needs to run in `danger-full-access`.
async fn approve(call: &Arc<Call>, id: &str, package: &Package) -> Result<(), ToolError> {
    let (agent, full) = (&call.agent, Mode::DangerFullAccess);
    if agent.mode() == full {
        return Ok(());
    }
    if capped(full, &agent.scope) < full {
        let cause =
            format!("a plugin runs outside the sandbox, and this agent's preset does not allow {full} mode");
        return Err(ToolError::new(Code::ApprovalDenied, cause));
    }
    // The model's own arguments are only ids, which would tell the user nothing.
    let shown =
        json!({ "plugin": id, "name": package.name, "purpose": package.purpose, "code": package.host });
    let asking = Call::new(agent, call.id.clone(), call.name.clone(), shown, call.cancel.clone());
    let reason = format!("run {id} with your rights, outside the sandbox");
    Arc::new(Call { parent: call.parent.clone(), ..asking }).approve(reason, Some(full)).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Named {
    plugin_id: String,
}

struct Stop;

impl Native for Stop {
    type Args = Named;
    const EFFECT: Effect = Effect::Records;
    const IS_OFFERED_TO_CHILDREN: bool = false;

    async fn run(&self, Named { plugin_id }: Named, call: &Arc<Call>) -> Result<Output, ToolError> {
        Registry::of(&call.agent)?.stop(&plugin_id, &call.scope).await?;
        Ok(Output {
            value: Some(json!({ "pluginId": plugin_id })),
            ..format!("{plugin_id} is stopped.").into()
        })
    }
}

struct Undefine;

impl Native for Undefine {
    type Args = Named;
    const EFFECT: Effect = Effect::Records;
    const IS_OFFERED_TO_CHILDREN: bool = false;

    async fn run(&self, Named { plugin_id }: Named, call: &Arc<Call>) -> Result<Output, ToolError> {
        let registry = Registry::of(&call.agent)?;
        let was_running = registry.stop(&plugin_id, &call.scope).await?;
        registry.state.lock().plugins.shift_remove(&plugin_id);
        let value = json!({ "pluginId": plugin_id, "wasRunning": was_running });
        Ok(Output { value: Some(value), ..format!("{plugin_id} is removed.").into() })
    }
}
