//! The `ralph` tool: one objective, and a fresh child for each round. It is a workflow with a fixed script,
//! so its rounds are journalled and reported like those of any run.

use std::num::NonZeroUsize;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Feature, Mount};
use crate::agent::{Agent, Call, Effect, Native, Output, Scope, ToolError};
use crate::base::Code;
use crate::script::Script;
use crate::services::need;
use crate::workflow::{Folder, Run, RunLimits, Runner, Source};

const DESCRIPTION: &str = "Work towards one objective in rounds, each by a fresh agent that gets only the workspace \
    and the last round's report. It returns on completion, a blocker or the round limit. Use it only when the user \
    asks for a Ralph loop.";

const SCRIPT: &str = r#"const text = { type: 'string', minLength: 1 }
const list = { type: 'array', items: text }
const status = { type: 'string', enum: ['continue', 'complete', 'blocked'] }
const properties = { status, summary: text, evidence: list, nextSteps: list, blocker: { type: 'string' } }
const schema = { type: 'object', properties, required: ['status', 'summary'], additionalProperties: false }
const needs = { continue: 'nextSteps', complete: 'evidence', blocked: 'blocker' }

let report = null
for (let round = 1; round <= args.maxRounds; round++) {
  const failed = cause => ({ status: 'round-failed', roundsStarted: round, cause, report })
  const next = await agent(`Objective: ${args.objective}

You have round ${round} of at most ${args.maxRounds}. Earlier rounds left their work in the workspace: look at it, \
take it further, and check what you did. Then report, in under ${args.maxHandoffChars} characters: "continue" with \
nextSteps, "complete" with evidence, or "blocked" with a blocker that only a person can remove.

The last report: ${JSON.stringify(report)}`, { label: `round ${round}`, schema })
  if (!next) return failed('its agent gave no report')
  if (!next[needs[next.status]]?.length) return failed(`it said "${next.status}" without ${needs[next.status]}`)
  if (JSON.stringify(next).length > args.maxHandoffChars) return failed('its report exceeds maxHandoffChars')
  report = next
  if (report.status !== 'continue') return { status: report.status, roundsStarted: round, report }
}
return { status: 'budget-limited', roundsStarted: args.maxRounds, report }
"#;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct RalphTool {
    #[expect(dead_code, reason = "it has one value; any other is refused")]
    subagent_provider: Option<Fresh>,
    /// The default, and the most that a call may ask for.
    max_rounds: Option<NonZeroUsize>,
    max_handoff_chars: Option<NonZeroUsize>,
    max_result_chars: Option<NonZeroUsize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Fresh {
    Spawn,
}

impl Feature for RalphTool {
    const NAME: &'static str = "@deepseek-ai/dsh-tool-ralph";
    const INJECTS: &'static [&'static str] = &["workflowEngine"];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let ralph = Ralph {
            scope: at.scope.clone(),
            rounds: self.max_rounds.map_or(256, NonZeroUsize::get),
            handoff_chars: self.max_handoff_chars.map_or(16_384, NonZeroUsize::get),
            result_chars: self.max_result_chars.map_or(16_384, NonZeroUsize::get),
        };
        at.scope.add_tool("ralph", DESCRIPTION, ralph);
        Ok(())
    }
}

struct Ralph {
    scope: Scope,
    rounds: usize,
    handoff_chars: usize,
    result_chars: usize,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Args {
    objective: String,
    max_rounds: Option<NonZeroUsize>,
}

fn failed(cause: impl ToString) -> ToolError {
    ToolError::new(Code::WorkflowFailed, cause.to_string())
}

impl Ralph {
    fn begin(&self, agent: &Agent, args: Value) -> Result<Run, ToolError> {
        let meta = json!({ "name": "ralph-loop", "description": "A fresh agent for each round" });
        let script = Script::from_tool(serde_json::from_value(meta).map_err(failed)?, SCRIPT.to_owned());
        let source = Source { script: script.map_err(failed)?, text: SCRIPT.to_owned(), path: None };
        let limits = *need::<RunLimits>(&self.scope)?;
        let runner =
            Runner { branch: None, template: agent.child_spec()?, limits, watcher: agent.scope.nearest() };
        let folder = Folder::fresh(&agent.host().env.home, None).map_err(failed)?;
        Run::begin(folder, source, args, false, runner).map_err(failed)
    }
}

impl Native for Ralph {
    type Args = Args;
    const EFFECT: Effect = Effect::Records;

    fn is_offered(&self, agent: &Agent) -> bool {
        !agent.is_child() && agent.may_have_children()
    }

    async fn run(&self, Args { objective, max_rounds }: Args, call: &Arc<Call>) -> Result<Output, ToolError> {
        let rounds = max_rounds.map_or(self.rounds, NonZeroUsize::get);
        if objective.trim().is_empty() {
            return Err(ToolError::invalid("`objective` is empty"));
        }
        if rounds > self.rounds {
            return Err(ToolError::invalid(format!(
                "maxRounds {rounds} exceeds the limit of {}",
                self.rounds
            )));
        }
        let args =
            json!({ "objective": objective, "maxRounds": rounds, "maxHandoffChars": self.handoff_chars });
        let outcome = self.begin(&call.agent, args)?.execute(&call.cancel).await;
        let value = outcome.result.map_err(|stop| failed(format!("the Ralph loop stopped: {stop}")))?;

        let (round, mut report) = (&value["roundsStarted"], format!("{:#}", value["report"]));
        if let Some((cut, _)) = report.char_indices().nth(self.result_chars) {
            report.replace_range(cut.., "\n[truncated]");
        }
        let text = match value["status"].as_str() {
            Some("complete") => {
                format!("The agent of round {round} reports completion, which nobody has checked")
            }
            Some("blocked") => format!("The agent of round {round} reports a blocker"),
            Some("budget-limited") => format!("Work remains after the last round, {round}"),
            _ => {
                let (cause, failures) =
                    (value["cause"].as_str().unwrap_or_default(), outcome.summary.failures(1));
                return Err(failed(format!(
                    "round {round} failed: {cause}\n{failures}The last good report: {report}"
                )));
            }
        };
        Ok(Output { value: Some(value), ..format!("{text}:\n{report}").into() })
    }
}
