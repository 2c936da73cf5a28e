//! The tools of a scope as plugins see them, and native tools as definitions that a plugin can wrap.

use std::sync::Arc;

use futures_util::FutureExt;
use serde::Deserialize;
use serde_json::{Value, json};

use super::methods::Request;
use super::results::show_result;
use super::schemas::GivenSchema;
use super::{Bridge, Methods, misuse};
use crate::agent::{Call, Effect, Scope, ScopeId, Tool};
use crate::base::Failure;

/// Finds a tool by the identity of its schema, even if the tool is hidden or shadowed.
fn find(bridge: &Bridge, scope: &Scope, tool: GivenSchema) -> Result<Arc<dyn Tool>, Failure> {
    let schema = bridge.schema(tool)?;
    let found = scope.all::<Arc<dyn Tool>>().into_iter().find(|tool| Arc::ptr_eq(tool.schema(), &schema));
    found.ok_or_else(|| misuse(format!("the tool \"{}\" is out of reach here", schema.name)))
}

#[derive(Deserialize)]
struct Adopt {
    scope: ScopeId,
    tool: GivenSchema,
}

/// Runs the body of a tool for a call that has passed its guards already.
async fn run(
    request: Request,
    (tool, call, arguments): (GivenSchema, ScopeId, Value),
) -> Result<Value, Failure> {
    let outer = request.bridge.call(call)?;
    let tool = find(&request.bridge, &outer.agent.scope, tool)?;
    let inner = Call::new(
        &outer.agent,
        outer.id.clone(),
        tool.schema().name.clone(),
        arguments,
        outer.cancel.clone(),
    );
    let inner = Arc::new(Call { parent: outer.parent.clone(), scope: outer.scope.clone(), ..inner });
    Ok(show_result(&tool.run(&inner).await.into()))
}

pub(super) fn define(methods: &mut Methods) {
    methods.later("tools.run", run);
    methods.now("tools.adopt", |bridge, Adopt { scope, tool }| {
        let scope = bridge.scope(scope)?;
        Ok(bridge.hold_registered(scope.add(find(bridge, &scope, tool)?)))
    });
    // A native tool answers at once. JavaScript asks a plugin's tool itself.
    methods.now("tools.onlyReads", |bridge, (scope, tool, arguments): (ScopeId, GivenSchema, Value)| {
        let tool = find(bridge, &bridge.scope(scope)?, tool)?;
        let effect = tool.effect(&arguments).now_or_never();
        Ok(effect == Some(Effect::Reads))
    });
    methods.now("tools.view", |bridge, id| {
        let scope = bridge.scope(id)?;
        let visible = bridge.live_agent(id).map_or_else(|| scope.tools(), |agent| agent.tools());
        Ok(bridge.show_schemas(visible.values().map(|tool| tool.schema())))
    });
    methods.now("tools.layers", |bridge, id| {
        let layers = bridge.scope(id)?.layers::<Arc<dyn Tool>>().into_iter().map(|tools| {
            let restrictable = tools.iter().filter(|tool| tool.is_restrictable());
            json!({
                "tools": bridge.show_schemas(tools.iter().map(|tool| tool.schema())),
                "restrictable": restrictable.map(|tool| &tool.schema().name).collect::<Vec<_>>(),
            })
        });
        Ok(layers.collect::<Vec<_>>())
    });
}
