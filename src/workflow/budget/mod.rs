//! Holds a run to `--max-cost` and `--max-tokens`. Each request reserves its share before it is sent.
//!
//! A request that does not fit waits for those in flight, which mostly use less than they reserved. If it does not
//! fit even alone, it is refused, and so is every later one.

mod amount;
mod forecast;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

pub(crate) use amount::{Amount, Overrun};
pub(super) use forecast::{CallSite, Unsent};
use forecast::{Forecast, Prediction};
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::RunLimits;
use super::spending::Spending;
use crate::base::{Code, Failure};
use crate::llm::{ModelInfo, Route};

pub(super) struct Budget {
    limits: RunLimits,
    state: Mutex<State>,
}

struct State {
    /// In all attempts.
    used: Amount,
    /// Requests that were cut off count as predicted, since the provider may have billed them.
    cut_off: Amount,
    forecast: Forecast,
    in_flight: HashMap<Ticket, Prediction>,
    waiting: BTreeMap<Ticket, Arc<Notify>>,
    tickets: u64,
    /// It is final, so that a child cannot answer without a subagent or a summary that was refused.
    refusal: Option<Failure>,
    overrun: Option<Overrun>,
}

/// Older children go first, so that the last of the money finishes some children and does not just begin many.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Ticket {
    child: usize,
    number: u64,
}

/// A request's place in the line, and then its share of the budget.
pub(super) struct Reservation<'a> {
    budget: &'a Budget,
    ticket: Ticket,
    request: Unsent,
    /// What the request will likely use.
    pub amount: Amount,
}

impl Budget {
    /// `None` if the run has neither limit. `unanswered` is what earlier attempts reserved and never settled.
    pub(super) fn new(limits: RunLimits, spent: Spending, unanswered: Amount) -> Option<Self> {
        let state = State {
            used: spent.into(),
            cut_off: unanswered,
            forecast: Forecast::after(&spent),
            in_flight: HashMap::new(),
            waiting: BTreeMap::new(),
            tickets: 0,
            refusal: None,
            overrun: None,
        };
        (limits.tokens.is_some() || limits.cost.is_some()).then(|| Self { limits, state: Mutex::new(state) })
    }

    /// The limits at which it refused a request, if it has.
    pub(super) fn overrun(&self) -> Option<Overrun> {
        self.state.lock().overrun
    }

    pub(super) fn check_price(&self, route: &Route, model: &ModelInfo) -> Result<(), Failure> {
        if self.limits.cost.is_none() || model.price.is_some() {
            return Ok(());
        }
        let message = format!(
            "{}/{} has no price, so --max-cost cannot hold; give the model a `cost` in the settings, or start a run \
            with --max-tokens instead",
            route.provider, route.model
        );
        Err(self.state.lock().refusal.get_or_insert(Failure::new(Code::NoPrice, message)).clone())
    }

    /// `child` numbers the run's children in the order that they started.
    pub(super) async fn reserve(&self, child: usize, request: Unsent) -> Result<Reservation<'_>, Failure> {
        let turn = Arc::new(Notify::new());
        let ticket = self.state.lock().join(child, turn.clone());
        let mut reservation = Reservation { budget: self, ticket, request, amount: Amount::default() };
        loop {
            let reserved = self.state.lock().try_reserve(ticket, &reservation.request, &self.limits)?;
            if let Some(amount) = reserved {
                reservation.amount = amount;
                return Ok(reservation);
            }
            turn.notified().await;
        }
    }
}

impl State {
    fn join(&mut self, child: usize, turn: Arc<Notify>) -> Ticket {
        self.tickets += 1;
        let ticket = Ticket { child, number: self.tickets };
        self.waiting.insert(ticket, turn);
        ticket
    }

    /// `None` if the request must wait.
    fn try_reserve(
        &mut self,
        ticket: Ticket,
        request: &Unsent,
        limits: &RunLimits,
    ) -> Result<Option<Amount>, Failure> {
        if let Some(refusal) = &self.refusal {
            return Err(refusal.clone());
        }
        // A plugin may ask from inside one of the child's requests, which would then wait for ever.
        let may_wait = !request.is_aside() || self.in_flight.keys().all(|other| other.child != ticket.child);
        if may_wait && self.waiting.keys().next() != Some(&ticket) {
            return Ok(None);
        }
        let prediction = self.forecast.predict(request);
        let reserved = self.in_flight.values().fold(prediction.cautious, |sum, other| sum + other.cautious);
        if may_wait
            && !self.in_flight.is_empty()
            && Overrun::of(self.used + reserved, self.cut_off, limits).is_some()
        {
            return Ok(None);
        }
        let likely = prediction.likely;
        if let Some(overrun) = Overrun::of(self.used + likely, self.cut_off, limits) {
            self.overrun = Some(overrun);
            return Err(self.refusal.insert(Failure::new(Code::OverBudget, overrun.to_string())).clone());
        }
        self.in_flight.insert(ticket, prediction);
        self.leave_line(ticket);
        Ok(Some(likely))
    }

    fn leave_line(&mut self, ticket: Ticket) {
        self.waiting.remove(&ticket);
        if let Some(first) = self.waiting.values().next() {
            first.notify_one();
        }
    }
}

impl Reservation<'_> {
    /// Replaces the reserved amount with the real one, or with nothing if the request failed.
    pub(super) fn settle(self, spent: Option<Spending>) {
        let mut state = self.budget.state.lock();
        state.in_flight.remove(&self.ticket);
        if let Some(spent) = spent {
            state.used = state.used + spent.into();
            state.forecast.learn(&self.request, &spent.usage);
        }
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let mut state = self.budget.state.lock();
        if state.in_flight.remove(&self.ticket).is_some() {
            state.cut_off = state.cut_off + self.amount;
        }
        state.leave_line(self.ticket);
    }
}
