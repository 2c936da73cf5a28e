//! What a session has cost: its own steps, its summaries, and the requests of all its descendants.

use std::collections::BTreeMap;
use std::mem::take;
use std::ops::AddAssign;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::agent::{Agent, Notice, Purpose, Scope};
use crate::llm::{Price, Usage};
use crate::session::{AssistantEvent, Body};

/// The event for requests that are not steps of the session, and so have no event of their own in its log.
const INDIRECT: &str = "usage/indirect";

/// The sum of some requests.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Charge {
    pub requests: u64,
    pub usage: Usage,
    /// In dollars. Unset if any of them went to a model with no price, since a part would pass for the whole.
    pub cost: Option<f64>,
}

impl Default for Charge {
    fn default() -> Self {
        Self { requests: 0, usage: Usage::default(), cost: Some(0.0) }
    }
}

impl AddAssign for Charge {
    fn add_assign(&mut self, other: Self) {
        self.requests += other.requests;
        self.usage += other.usage;
        self.cost = self.cost.zip(other.cost).map(|(own, other)| own + other);
    }
}

/// The charges by `PROVIDER/MODEL`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Bill(pub BTreeMap<String, Charge>);

impl Bill {
    pub(crate) fn total(&self) -> Charge {
        let mut total = Charge::default();
        self.0.values().for_each(|charge| total += *charge);
        total
    }

    fn add_request(&mut self, scope: &Scope, provider: &str, model: &str, usage: Usage) {
        let cost = price(scope, provider, model).map(|price| price.of(&usage));
        *self.0.entry(format!("{provider}/{model}")).or_default() += Charge { requests: 1, usage, cost };
    }

    fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|(model, charge)| *self.0.entry(model).or_default() += charge);
    }
}

fn price(scope: &Scope, provider: &str, model: &str) -> Option<Price> {
    scope.provider(provider).ok()?.adapter.model(model).price
}

#[derive(Default)]
struct Ledger {
    /// The sum of the events before `next_seq`.
    logged: Bill,
    next_seq: u64,
    /// Held back until a descendant's turn ends, so that a large run does not add an event for each request.
    unlogged: Bill,
}

/// It reads only the events that are new since the last call.
pub(crate) fn bill(agent: &Agent) -> Bill {
    let ledger = agent.scope.state::<Mutex<Ledger>>();
    let Ledger { logged, next_seq, unlogged } = &mut *ledger.lock();
    for event in agent.session.events_from(*next_seq) {
        *next_seq += 1;
        match &event.body {
            // A reply that was stopped has no count.
            Body::Assistant(AssistantEvent { message, usage, .. }) if usage.total() > 0 => {
                let detail =
                    |name| message.source.details.get(name).and_then(Value::as_str).unwrap_or_default();
                logged.add_request(&agent.scope, detail("provider"), detail("model"), *usage);
            }
            Body::Other { kind, data } if kind == INDIRECT => {
                logged.merge(
                    data.get("models").and_then(|bill| Bill::deserialize(bill).ok()).unwrap_or_default(),
                );
            }
            _ => {}
        }
    }
    let mut bill = logged.clone();
    bill.merge(unlogged.clone());
    bill
}

/// From now on, adds the side requests of `root` and all requests of its descendants to its [`bill`].
pub(crate) fn track(root: &Arc<Agent>) {
    let (ledger, root_handle) = (root.scope.state::<Mutex<Ledger>>(), Arc::downgrade(root));
    let install = move |scope: &Scope| {
        let (root, ledger) = (root_handle.clone(), ledger.clone());
        scope.observe(move |agent, notice| note(&root, &ledger, agent, notice));
    };
    install(&root.scope);
    root.install_in_descendants(Arc::new(install));
}

fn note(root: &Weak<Agent>, ledger: &Mutex<Ledger>, agent: &Agent, notice: &Notice<'_>) {
    match *notice {
        Notice::Answered { route, usage, purpose } if agent.is_child() || purpose == Purpose::Aside => {
            ledger.lock().unlogged.add_request(&agent.scope, &route.provider, &route.model, usage);
            if agent.is_child() {
                return;
            }
        }
        Notice::Event(event) if matches!(event.body, Body::TurnEnd(_)) => {}
        Notice::Disposed => {}
        _ => return,
    }
    let bill = take(&mut ledger.lock().unlogged);
    if let Some(root) = root.upgrade().filter(|_| !bill.0.is_empty()) {
        // Not announced, since this runs inside another notice.
        root.session.append(Body::other(INDIRECT, json!({ "models": bill })), None);
    }
}
