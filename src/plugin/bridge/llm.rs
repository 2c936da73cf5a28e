//! The `llm` and `agentDefaultModel` services.

use std::sync::Arc;

use async_trait::async_trait;
use indexmap::{IndexMap, IndexSet};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};

use super::callback::Step;
use super::schemas::GivenSchema;
use super::{Bridge, Callback, Function, Held, Methods, misuse};
use crate::agent::{Generate, Purpose, ScopeId};
use crate::base::Failure;
use crate::features::providers::Cost;
use crate::llm::{
    Adapter, Caller, Delta, Message, ModelInfo, Provider, Reply, Request, RetryPolicy, Route, Sink,
};
use crate::services::defaults::DefaultModel;

/// Plugins could find these without a key in the first release, as they must in a dry run or `preset check`.
const ALWAYS_LISTED: [&str; 3] = ["anthropic", "openai", "openrouter"];

/// Defaults for a model that its adapter does not describe.
const ASSUMED_WINDOW: u64 = 128_000;
const ASSUMED_OUTPUT: u64 = 8_192;

struct PluginAdapter {
    stream: Callback,
    /// Adapters describe their models asynchronously, so this fills as they do.
    models: Mutex<IndexMap<String, ModelInfo>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Progress {
    Text(String),
    Reasoning(String),
}

fn show_request(Request { route, system, tools, messages }: &Request, bridge: &Bridge) -> Value {
    json!({ "route": route, "system": system, "tools": bridge.show_schemas(tools), "messages": messages })
}

#[async_trait]
impl Adapter for PluginAdapter {
    async fn generate(&self, request: &Request, sink: Sink<'_>) -> Result<Reply, Failure> {
        let mut task = self.stream.task();
        let request = &request.without_foreign_payloads();
        // It gets only the agent's id. Run on behalf of the agent, an adapter that asks another model would be charged twice.
        let mut params = show_request(request, &self.stream.bridge);
        params["sessionId"] = Generate::asking_session().into();
        let mut step = task.start(None, &params).await?;
        loop {
            match step {
                Step::Done(reply) => return Ok(reply),
                Step::Ask(Progress::Text(text)) => sink(Delta::Text(&text)),
                Step::Ask(Progress::Reasoning(text)) => sink(Delta::Reasoning(&text)),
            }
            step = task.resume(Ok(())).await?;
        }
    }

    fn check(&self, _: &Route) -> Result<(), Failure> {
        self.stream.bridge.port.check_alive()
    }

    fn models(&self) -> Vec<ModelInfo> {
        self.models.lock().values().cloned().collect()
    }

    fn model(&self, model: &str) -> ModelInfo {
        let known = self.models.lock().get(model).cloned();
        known.unwrap_or_else(|| Described { id: model.to_owned(), ..Described::default() }.into())
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Described {
    id: String,
    context_window: Option<u64>,
    max_tokens: Option<u64>,
    takes_images: bool,
    cost: Option<Cost>,
}

impl From<Described> for ModelInfo {
    fn from(Described { id, context_window, max_tokens, takes_images, .. }: Described) -> Self {
        let (context_window, max_tokens) =
            (context_window.unwrap_or(ASSUMED_WINDOW), max_tokens.unwrap_or(ASSUMED_OUTPUT));
        Self { id, context_window, max_tokens, takes_images, ..Self::default() }
    }
}

#[derive(Deserialize)]
struct Register {
    scope: ScopeId,
    provider: String,
    adapter: Held,
    retry: Option<RetryPolicy>,
}

#[derive(Deserialize)]
struct Ask {
    scope: ScopeId,
    /// The agent that the request is made for. Its hooks see the request, and its run is charged the tokens.
    agent: Option<ScopeId>,
    route: Route,
    system: Arc<str>,
    tools: Vec<GivenSchema>,
    messages: Vec<Arc<Message>>,
}

async fn ask(
    bridge: Arc<Bridge>,
    Ask { scope, agent, route, system, tools, messages }: Ask,
) -> Result<Reply, Failure> {
    let tools = tools.into_iter().map(|tool| bridge.schema(tool)).collect::<Result<_, _>>()?;
    let request = Request { route, system, tools, messages };
    match agent.and_then(|agent| bridge.live_agent(agent)) {
        Some(agent) => agent.run_hook(&mut Generate::new(request, Purpose::Aside)).await,
        None => {
            bridge
                .scope(scope)?
                .provider(&request.route.provider)?
                .complete(&request, Caller::Session, &|_| {})
                .await
        }
    }
}

pub(super) fn define(methods: &mut Methods) {
    methods.later("llm.ask", |request, given| ask(request.bridge, given));
    methods.now("llm.listModels", |bridge, (scope, provider): (ScopeId, String)| {
        // A router that picks from these must not get a model that cannot be asked.
        let provider = bridge.scope(scope)?.provider(&provider)?;
        Ok(if provider.is_set_up() { provider.adapter.models() } else { Vec::new() })
    });
    methods.now("llm.model", |bridge, (scope, provider, model): (ScopeId, String, String)| {
        Ok(bridge.scope(scope)?.provider(&provider)?.adapter.model(&model))
    });
    methods.now("llm.retryPolicy", |bridge, (scope, provider): (ScopeId, String)| {
        Ok(bridge.scope(scope)?.provider(&provider)?.retry.resolved())
    });
    methods.now("llm.defaultRoute", |bridge, scope| {
        Ok(bridge.scope(scope)?.service::<DefaultModel>().unwrap_or_default().route())
    });
    methods.now("llm.createAdapter", |bridge, stream: Function| {
        Ok(bridge.hold(PluginAdapter { stream: stream.bind(bridge), models: Mutex::default() }))
    });
    methods.now("llm.describeModel", |bridge, (adapter, model): (Held, Described)| {
        let adapter = bridge.held::<PluginAdapter>(adapter)?;
        let price = model.cost.map(|cost| cost.over(None)).transpose().map_err(misuse)?;
        let price = price.or(adapter.model(&model.id).price);
        adapter.models.lock().insert(model.id.clone(), ModelInfo { price, ..ModelInfo::from(model) });
        Ok(())
    });
    methods.now("llm.registerAdapter", |bridge, Register { scope, provider, adapter, retry }| {
        let provider =
            Provider::new(&provider, bridge.held::<PluginAdapter>(adapter)?, retry.unwrap_or_default());
        bridge.register(scope, Arc::new(provider))
    });
    methods.now("llm.listProviders", |bridge, scope| {
        let providers = bridge.scope(scope)?.all::<Arc<Provider>>();
        let is_listed = |it: &&Arc<Provider>| ALWAYS_LISTED.contains(&it.name.as_str()) || it.is_set_up();
        let names: IndexSet<_> = providers.iter().filter(is_listed).map(|it| it.name.clone()).collect();
        Ok(Vec::from_iter(names))
    });
}
