//! Whether a model is up, as found by a minimal request that all failing requests share.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use dashmap::DashMap;
use parking_lot::Mutex;
use tokio::time::Instant;

use super::wait::timeout;
use super::{Adapter, Message, Request, RetryPolicy, Route, events};
use crate::base::{Code, Failure};

/// The longest time from one probe to the next.
const PROBE_INTERVAL: Duration = Duration::from_secs(10);
const PROBE_TIMEOUT: Duration = Duration::from_secs(9);
/// This many failures with no answer between them call for a probe, though no request has run out of retries.
const SUSPICIOUS_FAILURES: u32 = 32;
const PROBE_TOKENS: u64 = 16;
/// For a model whose thinking cannot be turned off. It is above the smallest thinking budget.
const THINKING_PROBE_TOKENS: u64 = 1100;

#[derive(Default)]
pub(super) struct Health {
    state: Mutex<State>,
    /// The last verdict and when it came. It is locked during a probe, so that there is one at a time.
    last_probe: tokio::sync::Mutex<Option<(Instant, Verdict)>>,
}

#[derive(Default)]
struct State {
    failures_in_a_row: u32,
    outage: Option<Outage>,
}

#[derive(Clone)]
pub(super) struct Outage {
    pub cause: Failure,
    pub next_probe: Instant,
    failed_probes: u32,
}

#[derive(Clone)]
pub(super) enum Verdict {
    Up,
    Down(Failure),
    /// The key, the account or this process is at fault, and waiting will not help.
    Refused(Failure),
}

/// Whether a provider that is down could be the cause. One that finds fault with a request is up.
pub(super) fn is_outage_sign(failure: &Failure) -> bool {
    use Code::{MalformedResponse, RateLimit, Server, StreamClosed, Timeout, Transport};
    matches!(failure.code, MalformedResponse | RateLimit | Server | StreamClosed | Timeout | Transport)
}

impl Health {
    /// Shared by the process. A gateway's models go down one by one, so each has its own.
    pub(super) fn of(provider: &str, model: &str) -> Arc<Self> {
        static ALL: LazyLock<DashMap<(String, String), Arc<Health>>> = LazyLock::new(DashMap::new);
        ALL.entry((provider.to_owned(), model.to_owned())).or_default().clone()
    }

    pub(super) fn answered(&self) {
        *self.state.lock() = State::default();
    }

    pub(super) fn failed(&self, failure: &Failure) {
        // A burst of 429s is how the limiter finds a concurrency limit.
        if is_outage_sign(failure) && failure.code != Code::RateLimit {
            let mut state = self.state.lock();
            state.failures_in_a_row = state.failures_in_a_row.saturating_add(1);
        }
    }

    /// All recent requests failed, and no probe has told why.
    pub(super) fn is_failing(&self) -> bool {
        let state = self.state.lock();
        state.outage.is_none() && state.failures_in_a_row >= SUSPICIOUS_FAILURES
    }

    pub(super) fn outage(&self) -> Option<Outage> {
        self.state.lock().outage.clone()
    }

    /// A verdict that came at `since` or later. It sends a probe only if no other request has.
    pub(super) async fn probe(
        &self,
        adapter: &dyn Adapter,
        route: &Route,
        policy: &RetryPolicy,
        since: Instant,
    ) -> Verdict {
        let mut last = self.last_probe.lock().await;
        if let Some((_, verdict)) = last.as_ref().filter(|(came, _)| *came >= since) {
            return verdict.clone();
        }
        let (began, request) = (Instant::now(), minimal_request(adapter, route));
        let answer = timeout(PROBE_TIMEOUT, adapter.generate(&request, &|_| {})).await;
        let verdict = match answer.unwrap_or_else(|| Err(events::timeout_failure(PROBE_TIMEOUT))) {
            Err(failure) if is_outage_sign(&failure) => Verdict::Down(failure),
            Err(failure) if failure.is_fatal() => Verdict::Refused(failure),
            _ => Verdict::Up,
        };
        let came = Instant::now();
        match &verdict {
            Verdict::Down(cause) => self.note_down(cause, policy, began, came),
            _ => self.answered(),
        }
        *last = Some((came, verdict.clone()));
        verdict
    }

    fn note_down(&self, cause: &Failure, policy: &RetryPolicy, began: Instant, came: Instant) {
        let mut state = self.state.lock();
        let failed_probes = state.outage.as_ref().map_or(0, |outage| outage.failed_probes) + 1;
        let interval =
            policy.backoff(cause, failed_probes, 0.5).clamp(Duration::from_millis(1), PROBE_INTERVAL);
        // Even a slow probe is followed by a pause, which is what the user is told of.
        let least = interval.min(PROBE_INTERVAL.saturating_sub(PROBE_TIMEOUT));
        let asked = Duration::from_millis(cause.retry_after.unwrap_or(0)).min(policy.max_retry_after());
        let next_probe = (began + interval).max(came + asked.max(least));
        state.outage = Some(Outage { cause: cause.clone(), next_probe, failed_probes });
    }
}

/// A request that has only the model in common with the one that failed.
fn minimal_request(adapter: &dyn Adapter, failed: &Route) -> Request {
    let mut route = Route {
        provider: failed.provider.clone(),
        model: failed.model.clone(),
        reasoning_effort: Some("off".to_owned()),
        max_tokens: Some(PROBE_TOKENS),
        ..Route::default()
    };
    if adapter.check(&route).is_err() {
        route.reasoning_effort.clone_from(&failed.reasoning_effort);
        route.max_tokens = Some(THINKING_PROBE_TOKENS);
    }
    Request { route, system: "".into(), tools: Vec::new(), messages: vec![Message::user("Say OK.")] }
}
