//! One exchange with a model, and the trait that every provider implements.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::{Block, Message, Payload, Price, ToolSchema, Usage, tokens_of};
use crate::base::Failure;

/// A rough token count, close enough for English and JSON. Each provider has its own tokeniser.
pub(crate) fn estimate_tokens(text: &str) -> usize {
    text.len().div_ceil(4)
}

/// The provider, the model and the generation settings for a request.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Route {
    pub provider: String,
    pub model: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reasoning_effort: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_tokens: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub temperature: Option<f64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stop: Vec<String>,
}

impl Route {
    /// Efforts and output limits mean different things to different providers, so they do not carry over.
    pub(crate) fn set_provider(&mut self, provider: &str) {
        if self.provider != provider {
            (self.provider, self.reasoning_effort, self.max_tokens) = (provider.to_owned(), None, None);
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Request {
    pub route: Route,
    /// Empty for no system message.
    pub system: Arc<str>,
    pub tools: Vec<Arc<ToolSchema>>,
    pub messages: Vec<Arc<Message>>,
}

impl Request {
    /// A rough count of its input tokens.
    pub(crate) fn tokens(&self) -> u64 {
        let tools = self.tools.iter().map(|tool| tool.tokens());
        let messages = self.messages.iter().map(|message| message.tokens());
        estimate_tokens(&self.system) as u64 + tools.chain(messages).sum::<u64>()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Reply {
    pub content: Vec<Block>,
    pub usage: Usage,
    /// The output limit cut the reply short.
    pub truncated: bool,
    #[serde(rename = "providerPayload", default, skip_serializing_if = "Option::is_none")]
    pub payload: Option<Payload>,
}

impl Reply {
    /// Fills in the counts that the server left out or gave as zero, so that budgets still hold.
    pub(super) fn estimate_missing_usage(&mut self, request: &Request) {
        let usage = &mut self.usage;
        if usage.prompt() == 0 {
            (usage.input_tokens, usage.estimated) = (request.tokens(), true);
        }
        if usage.output_tokens == 0 && !self.content.is_empty() {
            (usage.output_tokens, usage.estimated) = (tokens_of(&self.content), true);
        }
    }
}

/// A streamed piece of a reply, for live display only. The finished [`Reply`] is authoritative.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Delta<'a> {
    Text(&'a str),
    Reasoning(&'a str),
    /// The attempt failed and will be retried: discard its deltas.
    Retry(&'a Failure),
    /// A wait of `delay` is about to start: a backoff, a `Retry-After`, or a pause between the probes of an outage.
    Wait {
        cause: &'a Failure,
        delay: Duration,
        outage: bool,
    },
}

pub(crate) type Sink<'a> = &'a (dyn Fn(Delta<'_>) + Send + Sync);

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ModelInfo {
    pub id: String,
    pub context_window: u64,
    /// The output limit of a request that names none.
    pub max_tokens: u64,
    pub takes_images: bool,
    /// The most that the model can write in one reply, if that is known.
    #[serde(skip)]
    pub output_limit: Option<u64>,
    /// The reasoning efforts that the model is known to have.
    #[serde(skip)]
    pub efforts: Vec<String>,
    #[serde(skip)]
    pub price: Option<Price>,
}

impl ModelInfo {
    /// The dollars that one request to this model costs, if its price is known.
    pub(crate) fn cost(&self, usage: &Usage) -> Option<f64> {
        self.price.map(|price| price.of(usage))
    }
}

/// A way to reach models. Dropping the future of `generate` cancels the attempt.
#[async_trait]
pub(crate) trait Adapter: Send + Sync {
    /// Makes one attempt. The caller handles retries.
    async fn generate(&self, request: &Request, sink: Sink<'_>) -> Result<Reply, Failure>;

    /// Checks for errors that would fail every request on `route`, such as a missing key, without sending one.
    fn check(&self, route: &Route) -> Result<(), Failure>;

    /// The variable that holds its key, if it takes one.
    fn key_name(&self) -> Option<String> {
        None
    }

    /// Its address, key and headers, unless a plugin makes its requests.
    fn as_endpoint(&self) -> Option<&super::Endpoint> {
        None
    }

    /// The models that it knows by name.
    fn models(&self) -> Vec<ModelInfo>;

    /// The information on `model`, or defaults if it is not listed.
    fn model(&self, model: &str) -> ModelInfo;
}
