//! The size of a child's first request, taken from a real agent that is stopped before it sends.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;

use crate::agent::{Agent, Generate, Listener, Next, Order};
use crate::llm::{Failure, Message, Reply, Request, estimate_tokens};
use crate::session::{self, Log};
use crate::workflow::plan::Plan;
use crate::workflow::structured::Form;

/// Children that share these send the same but for their prompts.
#[derive(PartialEq, Eq, Hash)]
struct Kind {
    preset: String,
    model: String,
    schema: Option<String>,
}

/// The tokens that each kind of child sends beside its prompt.
#[derive(Default)]
pub(super) struct Estimator(HashMap<Kind, usize>);

impl Estimator {
    pub(super) async fn tokens(&mut self, plan: &Plan) -> Result<usize, Failure> {
        let kind = Kind {
            preset: plan.spec.preset.id.clone(),
            model: plan.spec.route.model.clone(),
            schema: plan.call.options.schema.as_ref().map(|json| json.get().to_owned()),
        };
        let prompt = estimate_tokens(&plan.call.prompt);
        if let Some(overhead) = self.0.get(&kind) {
            return Ok(overhead + prompt);
        }
        let tokens = first_request(plan).await?;
        self.0.insert(kind, tokens.saturating_sub(prompt));
        Ok(tokens)
    }
}

async fn first_request(plan: &Plan) -> Result<usize, Failure> {
    let (scale, form) = (Arc::new(Scale::default()), plan.schema.clone().map(Form::new));
    let session = plan.spec.new_session(session::new_id(), Log::nowhere());
    let agent = Agent::create(plan.spec.clone(), session, |scope| {
        form.iter().for_each(|form| form.install(scope));
        scope.listen::<Generate>(Order::First, scale.clone());
    })
    .await?;
    let ended = agent.ask(Message::user(plan.call.prompt.clone())).await;
    let weighed = *scale.0.lock();
    weighed.map_or_else(|| ended.map(|_| 0), Ok)
}

/// Weighs a request in place of sending it.
#[derive(Default)]
struct Scale(Mutex<Option<usize>>);

#[async_trait]
impl Listener<Generate> for Arc<Scale> {
    async fn handle(
        &self,
        agent: &Arc<Agent>,
        hook: &mut Generate,
        _: Next<'_, Generate>,
    ) -> Result<Reply, Failure> {
        self.0.lock().get_or_insert_with(|| weigh(&hook.request));
        agent.cancel();
        std::future::pending().await
    }
}

fn weigh(request: &Request) -> usize {
    let tools = request.tools.iter().map(|tool| serde_json::to_string(tool).expect("a schema is JSON"));
    let messages = request.messages.iter().map(|message| message.text());
    estimate_tokens(&request.system) + tools.chain(messages).map(|text| estimate_tokens(&text)).sum::<usize>()
}
