//! Predicts what a request will use, from the replies so far.

use std::collections::HashMap;

use super::Amount;
use crate::llm::{ModelInfo, Price, Request, Role, Usage};
use crate::workflow::spending::Spending;

/// The longest reply that is planned for. Some models may write ten times as much, and to reserve that would make
/// most runs send one request at a time.
const LONG_REPLY: u64 = 32_000;
/// Steps from this one on count as one kind.
const LATE_STEP: usize = 16;

/// Where in its script a child was asked for.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::workflow) struct CallSite {
    pub phase: String,
    pub line: Option<u32>,
}

/// Requests whose replies are likely to be of a similar length. A short tool call says little about the answer that
/// follows it, or about another stage of the script.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Kind {
    site: CallSite,
    model: String,
    /// Unset for a side request, such as a summary.
    step: Option<usize>,
}

/// What is known of a request before it is sent.
pub(in crate::workflow) struct Unsent {
    kind: Kind,
    /// Estimated from its length.
    input: u64,
    longest_reply: u64,
    price: Option<Price>,
}

impl Unsent {
    pub(in crate::workflow) fn new(
        request: &Request,
        is_aside: bool,
        site: &CallSite,
        model: &ModelInfo,
    ) -> Self {
        let replies = request.messages.iter().filter(|message| message.role == Role::Assistant);
        let step = (!is_aside).then(|| replies.take(LATE_STEP).count());
        Self {
            kind: Kind { site: site.clone(), model: request.route.model.clone(), step },
            input: request.tokens(),
            longest_reply: request.route.max_tokens.unwrap_or(model.max_tokens).min(LONG_REPLY),
            price: model.price,
        }
    }

    pub(super) fn is_aside(&self) -> bool {
        self.kind.step.is_none()
    }

    /// Assumes that the cache has none of the input, and charges for storing it.
    fn amount(&self, input: u64, output_tokens: u64) -> Amount {
        let output = Usage { output_tokens, ..Usage::default() };
        let cases = [Usage { input_tokens: input, ..output }, Usage { cache_write_tokens: input, ..output }];
        let [missed, stored] = cases.map(|usage| Amount::from(Spending::of(usage, self.price)));
        if stored.cost > missed.cost { stored } else { missed }
    }
}

pub(super) struct Prediction {
    /// Its input and the mean output so far.
    pub likely: Amount,
    /// The same, with one reply of the greatest length counted into the mean. That is all there is to go by at first,
    /// and it makes up for the short replies being the first to arrive.
    pub cautious: Amount,
}

#[derive(Clone, Copy, Default)]
struct Mean {
    sum: u64,
    count: u64,
}

impl Mean {
    fn with(self, value: u64) -> Self {
        Self { sum: self.sum.saturating_add(value), count: self.count + 1 }
    }

    fn get(self) -> Option<u64> {
        self.sum.checked_div(self.count)
    }
}

pub(super) struct Forecast {
    outputs: HashMap<Kind, Mean>,
    /// Stands in for a kind that has had no reply.
    all_outputs: Mean,
    /// The input as estimated and as the provider counted it. Their ratio corrects later estimates.
    estimated_input: f64,
    counted_input: f64,
}

impl Forecast {
    pub(super) fn after(earlier: &Spending) -> Self {
        let all_outputs = Mean { sum: earlier.usage.output_tokens, count: earlier.requests as u64 };
        Self { outputs: HashMap::new(), all_outputs, estimated_input: 1.0, counted_input: 1.0 }
    }

    pub(super) fn predict(&self, request: &Unsent) -> Prediction {
        let input = (request.input as f64 * self.counted_input / self.estimated_input) as u64;
        let outputs = self.outputs.get(&request.kind).copied().unwrap_or_default();
        let likely = outputs.get().or(self.all_outputs.get()).unwrap_or_default();
        let cautious = outputs.with(request.longest_reply).get().unwrap_or_default().max(likely);
        Prediction { likely: request.amount(input, likely), cautious: request.amount(input, cautious) }
    }

    pub(super) fn learn(&mut self, request: &Unsent, usage: &Usage) {
        let outputs = self.outputs.entry(request.kind.clone()).or_default();
        *outputs = outputs.with(usage.output_tokens);
        self.all_outputs = self.all_outputs.with(usage.output_tokens);
        self.estimated_input += request.input as f64;
        self.counted_input += usage.prompt() as f64;
    }
}
