//! The `subagents` service.

use std::any::Any;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::{Bridge, Held, Methods, methods, misuse};
use crate::agent::{Agent, MaxDepth, Queue, Registration, ScopeId};
use crate::base::Failure;
use crate::llm::Message;
use crate::services::need;
use crate::services::structured::{AnswerCollector, Schema};
use crate::services::subagents::{AgentOptions, ChildConfig, Ended, Request, SubagentProvider, Subagents};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Start {
    parent: ScopeId,
    profile: ChildConfig,
    prompt: Arc<Message>,
    child_id: Option<String>,
    agent_options: Option<AgentOptions>,
    output_schema: Option<Box<RawValue>>,
    continuable: bool,
}

/// A child's first run, held while a plugin waits for it to end.
struct Started {
    ended: Shared<BoxFuture<'static, Option<Ended>>>,
    /// Stops a one-shot child.
    stop: CancellationToken,
    /// Guards that stop the child if the parent ends, and keep the parent from finishing before the child.
    _ties: Box<dyn Any + Send + Sync>,
}

fn service(bridge: &Bridge, agent: ScopeId) -> Result<(Arc<Subagents>, Arc<Agent>), Failure> {
    let agent = bridge.agent(agent)?;
    Ok((need(&agent.scope)?, agent))
}

async fn start(methods::Request { bridge, .. }: methods::Request, given: Start) -> Result<Value, Failure> {
    let Start { parent, profile, prompt, child_id, agent_options, output_schema, continuable } = given;
    let (subagents, parent) = service(&bridge, parent)?;
    let schema = output_schema.map(|schema| Schema::compile(&schema)).transpose();
    let schema = schema.map_err(|cause| misuse(format!("outputSchema is not usable: {cause}")))?;
    let (route, message_id) = (agent_options.map(|options| options.over(parent.route())), prompt.id.clone());
    let request = Request { profile, prompt, route, id: child_id };
    let (id, stop, ended) = match (continuable, schema) {
        (true, Some(_)) => return Err(misuse("outputSchema needs a child whose result goes to the caller")),
        (true, None) => {
            let (id, first) = subagents.start_continuable(&parent, request).await?;
            (id, CancellationToken::new(), first.map(Result::ok).boxed())
        }
        (false, schema) => {
            let run =
                subagents.start(&parent, request, schema.map(Arc::new).map(AnswerCollector::new)).await?;
            (run.id.clone(), run.stop.clone(), run.ended().map(Some).boxed())
        }
    };
    let with_parent = scopeguard::guard(parent.scope.add(stop.clone().drop_guard()), Registration::undo);
    let started =
        Started { ended: ended.shared(), stop, _ties: Box::new((with_parent, parent.expect_wakeup())) };
    Ok(json!({ "handle": bridge.hold(started), "childId": id, "messageId": message_id }))
}

#[derive(Deserialize)]
struct Followup {
    parent: ScopeId,
    id: String,
    message: Arc<Message>,
    target: Queue,
}

pub(super) fn define(methods: &mut Methods) {
    methods.later("subagents.start", start);
    methods.later("subagents.ended", async |request, started: Held| {
        let ended = request.bridge.held::<Started>(started)?.ended.clone();
        ended.await.ok_or_else(|| misuse("the parent ended before its child began"))
    });
    methods.now("subagents.stop", |bridge, started| {
        bridge.held::<Started>(started)?.stop.cancel();
        Ok(())
    });
    methods.later("subagents.followup", async |request, Followup { parent, id, message, target }| {
        let (subagents, parent) = service(&request.bridge, parent)?;
        subagents.followup(&parent, &id, message.clone(), target).await.map(|()| message.id.clone())
    });
    methods.later("subagents.release", async |request, (parent, id): (ScopeId, String)| {
        // If the parent has ended, its children have already been released.
        if let Ok((subagents, parent)) = service(&request.bridge, parent) {
            subagents.release(&parent, &id).await;
        }
        Ok(())
    });
    methods.now("subagents.descendants", |bridge, parent| {
        service(bridge, parent).map(|(subagents, parent)| subagents.list(&parent))
    });
    methods.now("subagents.maxDepth", |bridge, scope| Ok(MaxDepth::of(&bridge.scope(scope)?)));
    methods.now("subagents.providers", |bridge, scope| {
        let providers = bridge.scope(scope)?.all().into_iter();
        Ok(providers.map(|SubagentProvider { name, forks, .. }| (name, forks)).collect::<Vec<_>>())
    });
}
