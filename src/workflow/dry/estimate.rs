//! The size of a child's first request, taken from a real agent that is stopped before it sends.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;

use crate::agent::{Agent, Generate, Listener, Next, Order};
use crate::base::Failure;
use crate::llm::{Message, Price, Reply, Route, Usage, estimate_tokens};
use crate::services::structured::AnswerCollector;
use crate::session::{self, Log};
use crate::workflow::call::Work;
use crate::workflow::plan::Plan;

/// A router may choose by the prompt. If it leaves this many children of a kind alone, the rest are not measured.
const MEASURED_CHILDREN: usize = 20;

/// Children of the same kind send the same first request, apart from the prompt.
#[derive(PartialEq, Eq, Hash)]
struct Kind {
    preset: String,
    agent_type: Option<String>,
    provider: String,
    model: String,
    schema: Option<String>,
}

/// A child's first request.
#[derive(Clone, Default)]
pub(super) struct Estimate {
    /// After any router.
    pub route: Route,
    pub tokens: u64,
    price: Option<Price>,
}

impl Estimate {
    pub(super) fn cost(&self) -> Option<f64> {
        self.price.map(|price| price.of(&Usage { input_tokens: self.tokens, ..Usage::default() }))
    }
}

/// What is known of one kind of child.
#[derive(Default)]
struct Measured {
    /// The latest request, less its prompt.
    overhead: Estimate,
    /// How many children have been measured.
    count: usize,
    is_routed: bool,
}

#[derive(Default)]
pub(super) struct Estimator(HashMap<Kind, Measured>);

impl Estimator {
    pub(super) async fn estimate(&mut self, plan: &Plan) -> Result<Estimate, Failure> {
        let Work::Prompt(prompt) = &plan.call.work else { return Ok(Estimate::default()) };
        let (route, prompt) = (&plan.spec.route, estimate_tokens(prompt) as u64);
        if let Some(child) = &plan.program {
            let route = Route { model: child.program.name().to_owned(), ..Route::default() };
            return Ok(Estimate { route, tokens: prompt, price: None });
        }
        let kind = Kind {
            preset: plan.spec.preset.id.clone(),
            agent_type: plan.call.options.agent_type.clone(),
            provider: route.provider.clone(),
            model: route.model.clone(),
            schema: plan.call.options.schema.as_ref().map(|json| json.get().to_owned()),
        };
        let known = self.0.entry(kind).or_default();
        if known.count >= MEASURED_CHILDREN && !known.is_routed {
            return Ok(Estimate { tokens: known.overhead.tokens + prompt, ..known.overhead.clone() });
        }
        let estimate = first_request(plan).await?;
        known.count += 1;
        known.is_routed |= estimate.route.provider != route.provider || estimate.route.model != route.model;
        known.overhead = Estimate { tokens: estimate.tokens.saturating_sub(prompt), ..estimate.clone() };
        Ok(estimate)
    }
}

async fn first_request(plan: &Plan) -> Result<Estimate, Failure> {
    let (probe, collector) = (Arc::new(SizeProbe::default()), plan.schema.clone().map(AnswerCollector::new));
    let session = plan.spec.new_session(session::new_id(), Log::nowhere());
    let agent = Agent::create(plan.spec.clone(), session, |scope| {
        collector.iter().for_each(|collector| collector.install(scope));
        scope.listen::<Generate>(Order::First, probe.clone());
    })
    .await?;
    let ended = agent.ask(Message::user(plan.call.text().into_owned())).await;
    let measured = probe.0.lock().take();
    measured
        .map_or_else(|| ended.map(|_| Estimate { route: plan.spec.route.clone(), ..Estimate::default() }), Ok)
}

/// Estimates the tokens of a request instead of sending it.
#[derive(Default)]
struct SizeProbe(Mutex<Option<Estimate>>);

#[async_trait]
impl Listener<Generate> for Arc<SizeProbe> {
    async fn handle(
        &self,
        agent: &Arc<Agent>,
        hook: &mut Generate,
        _: Next<'_, Generate>,
    ) -> Result<Reply, Failure> {
        let (route, tokens) = (hook.request.route.clone(), hook.request.tokens());
        let price = agent.scope.provider(&route.provider)?.adapter.model(&route.model).price;
        self.0.lock().get_or_insert(Estimate { route, tokens, price });
        agent.cancel();
        std::future::pending().await
    }
}
