//! A dry run: the script really runs, but each child gets a placeholder answer. No model request is sent.

mod estimate;
mod pattern;
mod sample;

use std::collections::{HashMap, VecDeque};
use std::io;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use serde_json::value::to_raw_value;
use serde_json::{Value, json};

use self::estimate::{Estimate, Estimator};
use self::sample::Fill;
use super::call::Work;
use super::plan::{Plan, Planner};
use super::{RunLimits, Runner, Stop, Throws, start_script};
use crate::script::{Output, Script, SeedAndClock, ThrowKind};
use crate::services::InDryRun;
use crate::session::now_ms;

/// How many iterations an otherwise endless loop gets before its answers become empty.
pub(crate) const ROUNDS: usize = 3;
const TEXT_ANSWER: &str = "An example answer from a dry run.";

pub(crate) struct DryRun {
    pub result: Result<Value, Stop>,
    pub tally: Tally,
}

#[derive(Default)]
pub(crate) struct Tally {
    pub phases: IndexMap<String, Phase>,
    pub logs: Vec<String>,
    pub throws: Throws,
    /// Whether a loop was given empty answers after [`ROUNDS`].
    pub ran_out: bool,
    /// Why a placeholder answer does not match its schema, by the line of the call.
    pub mismatches: IndexMap<Option<u32>, String>,
}

#[derive(Default)]
pub(crate) struct Phase {
    pub agents: usize,
    /// The estimated tokens of each child's first request, summed.
    pub tokens: u64,
    /// The dollars for those tokens, on the models that have a price.
    pub cost: f64,
    pub unpriced_models: IndexSet<String>,
    pub models: IndexSet<String>,
    /// The first prompt from each line of the script.
    pub prompts: IndexMap<Option<u32>, String>,
    pub commands: usize,
    /// The commands and checks that would run, without repeats.
    pub command_lines: IndexSet<String>,
}

impl Tally {
    pub(crate) fn agents(&self) -> usize {
        self.phases.values().map(|phase| phase.agents + phase.commands).sum()
    }

    fn count(&mut self, plan: &Plan, line: Option<u32>, estimate: Estimate) {
        let phase = self.phases.entry(plan.call.phase().to_owned()).or_default();
        if let Work::Command(command) = &plan.call.work {
            phase.commands += 1;
            phase.command_lines.insert(format!("$ {command}"));
            return;
        }
        phase.command_lines.extend(plan.call.options.check.iter().map(|command| format!("check: {command}")));
        phase.agents += 1;
        phase.tokens += estimate.tokens;
        match estimate.cost() {
            Some(cost) => phase.cost += cost,
            None => drop(phase.unpriced_models.insert(estimate.route.model.clone())),
        }
        phase.models.insert(estimate.route.model);
        phase.prompts.entry(line).or_insert_with(|| plan.call.text().into_owned());
    }
}

impl DryRun {
    /// Non-empty answers exercise every stage, but never end a loop that waits for an empty one. So a script that
    /// reaches the agent limit gets a second pass, in which answers become empty after [`ROUNDS`] iterations.
    pub(crate) async fn of(
        script: Script,
        args: &Value,
        Runner { mut template, limits, branch, .. }: Runner,
    ) -> Self {
        template.inheritance.installers.push(Arc::new(|scope| drop(scope.add(InDryRun))));
        let mut driver = Driver {
            planner: Planner::new(script, template, branch.as_ref()),
            estimator: Estimator::default(),
            limits,
        };
        let full = driver.pass(args, usize::MAX).await;
        if matches!(full.result, Err(Stop::TooManyAgents(_))) {
            let second = driver.pass(args, ROUNDS).await;
            if second.result.is_ok() {
                return second;
            }
        }
        full
    }
}

struct Driver {
    planner: Planner,
    estimator: Estimator,
    limits: RunLimits,
}

/// The calls from one line with one schema.
#[derive(Default)]
struct Site {
    /// The depths at which it was reached. A fan-out has one; a loop has one for each round.
    rounds: IndexSet<usize>,
    answers: HashMap<Fill, Value>,
}

impl Driver {
    async fn pass(&mut self, args: &Value, full_rounds: usize) -> DryRun {
        let mut tally = Tally::default();
        DryRun { result: self.serve(args, full_rounds, &mut tally).await, tally }
    }

    async fn serve(&mut self, args: &Value, full_rounds: usize, tally: &mut Tally) -> Result<Value, Stop> {
        let tick = || SeedAndClock { seed: fastrand::u64(..), now_ms: now_ms() };
        let mut worker = start_script(&self.planner.script, args, tick(), &self.limits)?;
        let mut sites: HashMap<_, Site> = HashMap::new();
        let mut waiting = VecDeque::new();
        // The length of the chain of answers that led to the script's current calls.
        let mut depth = 0;
        loop {
            match worker.next().await {
                Output::Call { id, request, line } => {
                    let plan = self.planner.plan(&request, line).await?;
                    tally.count(&plan, line, self.estimator.estimate(&plan).await.map_err(Stop::Fatal)?);
                    let schema = plan.call.options.schema.as_ref().map(|json| json.get().to_owned());
                    let site =
                        sites.entry((line, schema, matches!(plan.call.work, Work::Command(_)))).or_default();
                    site.rounds.insert(depth);
                    let fill = if site.rounds.len() > full_rounds { Fill::Empty } else { Fill::Full };
                    tally.ran_out |= fill == Fill::Empty;
                    let answer = site.answers.entry(fill).or_insert_with(|| {
                        let (answer, mismatch) = placeholder_answer(&plan, fill);
                        tally.mismatches.extend(mismatch.map(|why| (line, why)));
                        answer
                    });
                    waiting.push_back((id, depth + 1, to_raw_value(answer).map_err(io::Error::from)?));
                }
                // Any other error may be the fault of a made-up answer.
                Output::Threw(throw) if throw.kind == ThrowKind::Reference => tally.throws.add(throw),
                Output::Phase(_) | Output::Threw(_) => {}
                Output::Log(text) => tally.logs.push(text),
                Output::Idle if tally.agents() > self.limits.agents => {
                    return Err(Stop::TooManyAgents(self.limits.agents));
                }
                Output::Idle => {
                    if let Some((id, reached, answer)) = waiting.pop_front() {
                        depth = reached;
                        worker.answer(id, answer, tick());
                    }
                }
                Output::Returned(value) => {
                    return Ok(serde_json::from_str(value.get()).map_err(io::Error::from)?);
                }
                Output::Failed(fault) => return Err(fault.into()),
            }
        }
    }
}

/// A placeholder answer, and the validation error if no candidate matches the schema.
fn placeholder_answer(plan: &Plan, fill: Fill) -> (Value, Option<String>) {
    if let Work::Command(_) = plan.call.work {
        let answer = json!({ "exitCode": 0, "stdout": "", "stderr": "", "timedOut": false, "signal": null, "truncated": false });
        return (answer, None);
    }
    let (Some(json), Some(schema)) = (&plan.call.options.schema, &plan.schema) else {
        return (TEXT_ANSWER.into(), None);
    };
    let root = serde_json::from_str(json.get()).expect("the schema has compiled");
    let valid = sample::candidates(&root, fill).find(|value| schema.validate(value).is_ok());
    let answer = valid.or_else(|| sample::candidates(&root, fill).next()).unwrap_or_default();
    let mismatch = schema.validate(&answer).err();
    (answer, mismatch)
}
