//! The size of a child's first request, taken from a real agent that is stopped before it sends.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;

use crate::agent::{Agent, Generate, Listener, Next, Order};
use crate::base::Failure;
use crate::llm::{Message, Reply, Request, estimate_tokens};
use crate::services::structured::AnswerCollector;
use crate::session::{self, Log};
use crate::workflow::call::Work;
use crate::workflow::plan::Plan;

/// Children of the same kind send the same first request, apart from the prompt.
#[derive(PartialEq, Eq, Hash)]
struct Kind {
    preset: String,
    model: String,
    schema: Option<String>,
}

/// Caches the tokens that each kind of child sends in addition to its prompt.
#[derive(Default)]
pub(super) struct Estimator(HashMap<Kind, usize>);

impl Estimator {
    pub(super) async fn tokens(&mut self, plan: &Plan) -> Result<usize, Failure> {
        let Work::Prompt(prompt) = &plan.call.work else { return Ok(0) };
        let kind = Kind {
            preset: plan.spec.preset.id.clone(),
            model: plan.spec.route.model.clone(),
            schema: plan.call.options.schema.as_ref().map(|json| json.get().to_owned()),
        };
        let prompt = estimate_tokens(prompt);
        if let Some(overhead) = self.0.get(&kind) {
            return Ok(overhead + prompt);
        }
        let tokens = first_request(plan).await?;
        self.0.insert(kind, tokens.saturating_sub(prompt));
        Ok(tokens)
    }
}

async fn first_request(plan: &Plan) -> Result<usize, Failure> {
    let (probe, collector) = (Arc::new(SizeProbe::default()), plan.schema.clone().map(AnswerCollector::new));
    let session = plan.spec.new_session(session::new_id(), Log::nowhere());
    let agent = Agent::create(plan.spec.clone(), session, |scope| {
        collector.iter().for_each(|collector| collector.install(scope));
        scope.listen::<Generate>(Order::First, probe.clone());
    })
    .await?;
    let ended = agent.ask(Message::user(plan.call.text().into_owned())).await;
    let measured = *probe.0.lock();
    measured.map_or_else(|| ended.map(|_| 0), Ok)
}

/// Estimates the tokens of a request instead of sending it.
#[derive(Default)]
struct SizeProbe(Mutex<Option<usize>>);

#[async_trait]
impl Listener<Generate> for Arc<SizeProbe> {
    async fn handle(
        &self,
        agent: &Arc<Agent>,
        hook: &mut Generate,
        _: Next<'_, Generate>,
    ) -> Result<Reply, Failure> {
        self.0.lock().get_or_insert_with(|| request_tokens(&hook.request));
        agent.cancel();
        std::future::pending().await
    }
}

fn request_tokens(request: &Request) -> usize {
    let tools = request.tools.iter().map(|tool| serde_json::to_string(tool).expect("a schema is JSON"));
    let messages = request.messages.iter().map(|message| message.text());
    estimate_tokens(&request.system) + tools.chain(messages).map(|text| estimate_tokens(&text)).sum::<usize>()
}
