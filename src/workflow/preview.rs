//! What resuming a run would do. The script runs on the recorded answers until it needs a new one, and no child starts.

use std::collections::{HashMap, HashSet};
use std::io;

use indexmap::IndexMap;
use serde::Serialize;

use super::call::CallId;
use super::plan::Planner;
use super::report::{Agent, AgentStatus};
use super::{Fold, Recorded, Runner, Source, Stop, add_costs, start_script};
use crate::script::{Output, SeedAndClock};

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Preview {
    /// How many children are answered from the journal, whatever else happens.
    pub kept: usize,
    pub will_run: Vec<Rerun>,
    /// Children that completed, and that the script asks for only once it has a new answer.
    pub may_run: Vec<Child>,
    /// What those cost the last time.
    pub may_cost: Option<f64>,
    pub script_changed: bool,
    /// Why the script would fail before it needs a new answer.
    pub error: Option<String>,
}

#[derive(Serialize)]
pub(crate) struct Child {
    id: CallId,
    pub label: String,
    phase: String,
}

#[derive(Serialize)]
pub(crate) struct Rerun {
    #[serde(flatten)]
    pub child: Child,
    pub reason: Reason,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Reason {
    Failed,
    Unfinished,
    /// It was still queued, or the script had not asked for it.
    NotStarted,
    /// Its prompt or its options differ from those of the child that had its label.
    Changed,
    /// It completed, but a child before it has changed files since.
    Outdated,
}

impl Reason {
    fn of(agent: &Agent) -> Self {
        match agent.work.status {
            AgentStatus::Completed => Self::Outdated,
            AgentStatus::Failed => Self::Failed,
            _ if agent.work.tries > 0 => Self::Unfinished,
            _ => Self::NotStarted,
        }
    }
}

impl From<&Agent> for Child {
    fn from(agent: &Agent) -> Self {
        Self { id: agent.id, label: agent.label.clone(), phase: agent.phase.clone() }
    }
}

/// The calls that the script made before it needed a new answer.
#[derive(Default)]
struct Calls {
    replayed: HashSet<CallId>,
    unanswered: Vec<Child>,
    /// The script returned or failed, so it makes no others.
    are_all: bool,
}

impl Recorded {
    pub(crate) async fn preview(mut self, source: Source, mut runner: Runner) -> io::Result<Preview> {
        self.restore(&mut runner.template);
        let mut planner = Planner::new(source.script, runner.template, None);
        planner.has_branch = self.branch.is_some();
        (self.limits.items, self.limits.spin) = (runner.limits.items, runner.limits.spin);
        let mut calls = Calls::default();
        let error = self.replay(&mut planner, &mut calls).await.err().map(|stop| stop.to_string());
        calls.are_all |= error.is_some();
        let fold = Fold::read(&self.folder)?;
        let preview = Preview::of(calls, &fold.report(false).agents);
        Ok(Preview { script_changed: source.text != self.last_source, error, ..preview })
    }

    async fn replay(&mut self, planner: &mut Planner, calls: &mut Calls) -> Result<(), Stop> {
        let (header, replay) = (&self.header, &mut self.past.replay);
        let tick = SeedAndClock { seed: header.seed, now_ms: header.created_at };
        let mut worker = start_script(&planner.script, &header.args, tick, &self.limits)?;
        loop {
            match worker.next().await {
                Output::Call { id: ticket, request, line } => {
                    let plan = planner.plan(&request, line).await?;
                    let id = planner.identify(&plan);
                    if replay.recall(id, ticket).is_some() {
                        calls.replayed.insert(id);
                    } else {
                        let (label, phase) = (plan.call.label(), plan.call.phase().to_owned());
                        calls.unanswered.push(Child { id, label, phase });
                    }
                }
                Output::Idle => {
                    let Some(answer) = replay.next() else { return Ok(()) };
                    answer.send(&mut worker, header.seed)?;
                }
                Output::Returned(_) => {
                    calls.are_all = true;
                    return Ok(());
                }
                Output::Failed(fault) => return Err(fault.into()),
                Output::Phase(_) | Output::Log(_) | Output::Threw(_) => {}
            }
        }
    }
}

impl Preview {
    /// `earlier` has the children in the run's report.
    fn of(Calls { replayed, unanswered, are_all }: Calls, earlier: &[Agent]) -> Self {
        let mut preview = Self { kept: replayed.len(), may_cost: Some(0.0), ..Self::default() };
        let asked: HashSet<_> = unanswered.iter().map(|child| child.id).chain(replayed).collect();
        let by_id: HashMap<_, _> = earlier.iter().map(|agent| (agent.id, agent)).collect();
        let mut not_reached = IndexMap::<_, Vec<&Agent>>::new();
        for agent in earlier.iter().filter(|agent| !asked.contains(&agent.id)) {
            not_reached.entry((agent.label.clone(), agent.phase.clone())).or_default().push(agent);
        }
        for child in unanswered {
            let reason = by_id.get(&child.id).map(|agent| Reason::of(agent)).unwrap_or_else(|| {
                let namesakes = not_reached.get_mut(&(child.label.clone(), child.phase.clone()));
                namesakes.and_then(Vec::pop).map_or(Reason::NotStarted, |_| Reason::Changed)
            });
            preview.will_run.push(Rerun { child, reason });
        }
        for agent in not_reached.into_values().flatten().filter(|_| !are_all) {
            match Reason::of(agent) {
                _ if agent.work.landed => preview.kept += 1,
                Reason::Outdated => {
                    preview.may_cost = add_costs(preview.may_cost, agent.work.cost);
                    preview.may_run.push(agent.into());
                }
                reason => preview.will_run.push(Rerun { child: agent.into(), reason }),
            }
        }
        preview
    }
}
