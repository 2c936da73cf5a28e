//! What the `shell`, `shellEnv` and `spillStore` services need beyond a process.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::json;

use crate::agent::{Call, ScopeId};
use crate::base::Failure;
use crate::plugin::bridge::methods::Request;
use crate::plugin::bridge::{Bridge, Callback, Function, Methods, misuse};
use crate::services::shell::{Form, LocalShell, Variables};
use crate::services::spill::SpillStore;

struct PluginVariables(Callback);

#[async_trait]
impl Variables for PluginVariables {
    async fn of(&self, call: &Arc<Call>) -> Result<BTreeMap<String, String>, Failure> {
        self.0.call(Some(&call.agent), &self.0.bridge.show_call(call)).await
    }
}

#[derive(Deserialize)]
struct Contribute {
    scope: ScopeId,
    variables: Function,
}

/// The native shell, even if a plugin replaces it, because that plugin may be the caller.
fn local_shell(bridge: &Bridge, scope: ScopeId) -> Result<Arc<LocalShell>, Failure> {
    bridge.scope(scope)?.service().ok_or_else(|| misuse("no row provides the `shell` service"))
}

pub(super) fn define(methods: &mut Methods) {
    methods.now("shell.limits", |bridge, scope| {
        let shell = local_shell(bridge, scope)?;
        let LocalShell { limits, grace, .. } = &*shell;
        Ok(json!({
            "timeoutMs": limits.timeout.as_millis(),
            "maxTimeoutMs": limits.max_timeout.as_millis(),
            "maxOutputBytes": limits.output_bytes,
            "graceMs": grace.as_millis(),
        }))
    });
    methods.now("shell.argv", |bridge, (scope, script): (_, String)| {
        let shell = local_shell(bridge, scope)?;
        let invocation = shell.invocation(&script, shell.dialect, &Form::Tool);
        let invocation = invocation.map_err(misuse)?;
        let argv = [invocation.program].into_iter().chain(invocation.args);
        Ok(argv.map(|word| word.to_string_lossy().into_owned()).collect::<Vec<_>>())
    });
    methods
        .now("shellEnv.home", |bridge, ()| Ok(bridge.host()?.env.home.root().to_string_lossy().into_owned()));
    methods.now("shellEnv.register", |bridge, Contribute { scope, variables }| {
        let variables = Arc::new(PluginVariables(variables.bind(bridge)));
        bridge.register::<Arc<dyn Variables>>(scope, variables)
    });
    methods.later("spillStore.save", async |Request { bridge, .. }, (scope, text): (_, String)| {
        let store = bridge.scope(scope)?.service::<SpillStore>();
        let saved = store.ok_or_else(|| misuse("no row provides the `spillStore` service"))?.save(text).await;
        let path = saved.map_err(|error| misuse(format!("cannot save the text: {error}")))?;
        Ok(path.to_string_lossy().into_owned())
    });
}
