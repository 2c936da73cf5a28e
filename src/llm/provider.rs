//! A named adapter, with retries, a limit on concurrent requests, and patience in an outage.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep, sleep_until};

use super::health::{Health, Verdict, is_outage_sign};
use super::limiter::Limiter;
use super::wait::length;
use super::{Adapter, Delta, Reply, Request, RetryPolicy, Route, Sink};
use crate::base::{Code, Failure};

/// After this many 429s in a row, the request itself is assumed to be the cause, and stops lowering the shared limit.
const MAX_COUNTED_429S: u32 = 3;
/// A request whose failure starts more outages than this is assumed to be what brings the server down.
const MAX_OUTAGES: u32 = 3;
const FORBIDDEN: u16 = 403;

#[derive(Clone)]
pub(crate) struct Provider {
    pub name: String,
    pub adapter: Arc<dyn Adapter>,
    /// It is built in, and no settings name it.
    pub is_implicit: bool,
    /// Its models may have names such as `google/gemma`, which begin with the name of another provider.
    pub is_gateway: bool,
    pub retry: RetryPolicy,
    limiter: Arc<Limiter>,
}

/// Who a request is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Caller {
    /// A session of its own, whose failure goes straight to the user.
    Session,
    /// A child, whose failure a script would take for a result.
    Child,
}

impl Provider {
    pub(crate) fn new(name: &str, adapter: Arc<dyn Adapter>, retry: RetryPolicy) -> Self {
        let limiter = Limiter::of(name);
        Self { name: name.to_owned(), adapter, is_implicit: false, is_gateway: true, retry, limiter }
    }

    /// Checks, without a request, that `model` can be asked: above all, that there is a credential.
    pub(crate) fn check_model(&self, model: &str) -> Result<(), Failure> {
        self.adapter.check(&Route {
            provider: self.name.clone(),
            model: model.to_owned(),
            ..Route::default()
        })
    }

    /// Whether the user has given it settings or a credential.
    pub(crate) fn is_set_up(&self) -> bool {
        !self.is_implicit || self.check_model("any").is_ok()
    }

    /// Makes attempts until one succeeds or the policy gives up. Dropping the future cancels it.
    pub(crate) async fn complete(
        &self,
        request: &Request,
        caller: Caller,
        sink: Sink<'_>,
    ) -> Result<Reply, Failure> {
        let health = Health::of(&self.name, &request.route.model);
        let answered = self.limiter.answered();
        let counts = Counts { answered, ..Counts::default() };
        Attempts { provider: self, health, request, caller, sink, counts }.run().await
    }
}

/// The attempts at one request.
struct Attempts<'a> {
    provider: &'a Provider,
    health: Arc<Health>,
    request: &'a Request,
    caller: Caller,
    sink: Sink<'a>,
    counts: Counts,
}

#[derive(Default)]
struct Counts {
    retries: u32,
    /// 429s in a row.
    refusals: u32,
    outages: u32,
    /// The provider's count of answers when this request last failed.
    answered: u64,
    /// The retries ran out and a probe passed, so one more failure is this request's own.
    is_last_attempt: bool,
}

impl Attempts<'_> {
    async fn run(mut self) -> Result<Reply, Failure> {
        loop {
            self.wait_out_outage().await?;
            let (failure, is_free) = match self.attempt().await {
                Ok(reply) => return Ok(reply),
                Err(failed) => failed,
            };
            tracing::debug!(provider = self.provider.name, self.counts.retries, %failure, "attempt failed");
            let delay = self.after_failure(&failure, is_free).await?;
            (self.sink)(Delta::Retry(&failure));
            // In an outage, the shared pause takes the place of the backoff.
            if failure.retry_after.is_some() || !self.is_paused() {
                (self.sink)(Delta::Wait { cause: &failure, delay, outage: false });
                sleep(delay).await;
            }
        }
    }

    /// A failure comes with whether it is free, that is, does not count against the retry limit.
    async fn attempt(&mut self) -> Result<Reply, (Failure, bool)> {
        let Provider { adapter, limiter, retry, .. } = self.provider;
        let permit = limiter.enter(self.sink).await;
        let failure = match adapter.generate(self.request, self.sink).await {
            Ok(mut reply) => {
                permit.answered();
                self.health.answered();
                reply.estimate_missing_usage(self.request);
                return Ok(reply);
            }
            Err(failure) => failure,
        };
        self.health.failed(&failure);
        let is_refusal = failure.code == Code::RateLimit;
        let earlier = std::mem::replace(&mut self.counts.answered, limiter.answered());
        // While other requests are in flight or succeeding, a 429 says nothing about this one.
        let is_free = is_refusal && (permit.others() > 0 || self.counts.answered > earlier);
        self.counts.refusals = if is_refusal { self.counts.refusals + 1 } else { 0 };
        if (1..=MAX_COUNTED_429S).contains(&self.counts.refusals) {
            permit.refused(&failure, retry.max_retry_after());
        }
        Err((failure, is_free))
    }

    /// The backoff before the next attempt, or the failure that ends the request.
    async fn after_failure(&mut self, failure: &Failure, is_free: bool) -> Result<Duration, Failure> {
        let policy = &self.provider.retry;
        if failure.code == Code::Auth && failure.status == Some(FORBIDDEN) {
            return self.after_forbidden(failure).await;
        }
        if !policy.is_retryable(failure) {
            return Err(failure.clone());
        }
        self.check_retry_after(failure)?;
        let retries = if is_free { 0 } else { self.counts.retries };
        if let Some(delay) = policy.delay(failure, retries, fastrand::f64()) {
            self.counts.retries += u32::from(!is_free);
            if self.health.is_failing() && self.patience(failure).is_some() {
                // If the provider is down, this starts the pause.
                self.probe(Instant::now()).await;
            }
            return Ok(delay);
        }
        if !is_outage_sign(failure) || (self.caller == Caller::Session && self.patience(failure).is_none()) {
            return Err(failure.clone());
        }
        match self.probe(Instant::now()).await {
            Verdict::Refused(refusal) => Err(refusal),
            Verdict::Down(_) => self.start_again(failure),
            Verdict::Up if self.counts.is_last_attempt || policy.has_own_limit() => Err(failure.clone()),
            // An outage may have ended just now.
            Verdict::Up => {
                self.counts.is_last_attempt = true;
                Ok(policy.backoff(failure, 0, fastrand::f64()))
            }
        }
    }

    /// A 403 can mean a bad key, or a prompt that moderation turned down.
    async fn after_forbidden(&mut self, failure: &Failure) -> Result<Duration, Failure> {
        match self.probe(Instant::now()).await {
            Verdict::Up => Err(Failure {
                code: Code::Other(format!("HTTP_{FORBIDDEN}")),
                message: format!("{failure} (it accepts other requests)"),
                ..failure.clone()
            }),
            Verdict::Down(cause) if self.patience(&cause).is_some() && self.counts.outages < MAX_OUTAGES => {
                self.start_again(&cause)
            }
            Verdict::Down(_) | Verdict::Refused(_) => {
                let key = self.provider.adapter.key_name();
                let hint = key.map(|key| format!(" (check {key})")).unwrap_or_default();
                Err(Failure { message: format!("{failure}{hint}"), ..failure.clone() })
            }
        }
    }

    /// The provider is down: the request gets its retries back for when it is up, if it may wait.
    fn start_again(&mut self, failure: &Failure) -> Result<Duration, Failure> {
        if self.patience(failure).is_none() {
            return Err(self.unavailable("is down", failure));
        }
        self.counts.outages += 1;
        if self.counts.outages > MAX_OUTAGES {
            return Err(failure.clone());
        }
        (self.counts.retries, self.counts.is_last_attempt) = (0, false);
        Ok(self.provider.retry.backoff(failure, 0, fastrand::f64()))
    }

    async fn wait_out_outage(&self) -> Result<(), Failure> {
        let began = Instant::now();
        while let Some(outage) = self.health.outage()
            && let Some(patience) = self.patience(&outage.cause)
        {
            let delay = outage.next_probe.saturating_duration_since(Instant::now());
            let left = patience.saturating_sub(began.elapsed());
            if left.is_zero() {
                return Err(self.unavailable(&format!("was down for {}", length(patience)), &outage.cause));
            }
            if !delay.is_zero() {
                self.check_retry_after(&outage.cause)?;
                (self.sink)(Delta::Wait { cause: &outage.cause, delay: delay.min(left), outage: true });
                sleep_until(Instant::now() + delay.min(left)).await;
            }
            if delay <= left
                && let Verdict::Refused(refusal) = self.probe(outage.next_probe).await
            {
                return Err(refusal);
            }
        }
        Ok(())
    }

    fn is_paused(&self) -> bool {
        self.health.outage().is_some_and(|outage| self.patience(&outage.cause).is_some())
    }

    /// How long this request waits in an outage that shows as `cause`, or `None` if it does not.
    fn patience(&self, cause: &Failure) -> Option<Duration> {
        // A server that has never answered is more likely a wrong address. An HTTP status shows that it exists.
        let is_known =
            self.provider.limiter.answered() > 0 || (self.caller == Caller::Child && cause.status.is_some());
        self.provider.retry.max_outage(is_known)
    }

    async fn probe(&self, since: Instant) -> Verdict {
        let Provider { adapter, retry, .. } = self.provider;
        self.health.probe(&**adapter, &self.request.route, retry, since).await
    }

    fn check_retry_after(&self, failure: &Failure) -> Result<(), Failure> {
        let most = self.provider.retry.max_retry_after();
        let Some(asked) = failure.retry_after.map(Duration::from_millis).filter(|asked| *asked > most) else {
            return Ok(());
        };
        let (asked, most) = (length(asked), length(most));
        let what = format!("asks for a wait of {asked}, and retryPolicy.maxRetryAfterMs allows {most}");
        Err(self.unavailable(&what, failure))
    }

    fn unavailable(&self, what: &str, cause: &Failure) -> Failure {
        let message = format!("`{}` {what}: {cause}", self.provider.name);
        Failure { code: Code::ProviderUnavailable, message, ..cause.clone() }
    }
}
