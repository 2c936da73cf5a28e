//! How an agent is shown its tools: one by one, as declarations for a program, or both.

use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::TOOL;
use super::declare::declarations;
use crate::agent::{Agent, Assemble, Assembly, Call, Guard, Listener, Next, Part, Scope};
use crate::base::Failure;

const GUIDE: &str = "`run_code` runs the body of an async TypeScript function. Call a tool as `await tools.name(args)`; \
one that fails throws a ToolCallError. Under Promise.all, calls that only read overlap and the others run in order. You see \
only what the program returns or passes to console.log, so keep that to what you need. It has no imports, files or timers.";

/// The nearest in an agent's scope counts.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Presentation {
    #[default]
    Native,
    #[serde(alias = "ptc")]
    Code,
    Both,
}

impl Presentation {
    pub(crate) fn of(scope: &Scope) -> Self {
        scope.nearest().unwrap_or_default()
    }
}

pub(super) struct Presenter;

#[async_trait]
impl Listener<Assemble> for Presenter {
    async fn handle(
        &self,
        agent: &Arc<Agent>,
        hook: &mut Assemble,
        next: Next<'_, Assemble>,
    ) -> Result<Assembly, Failure> {
        let mode = Presentation::of(&agent.scope);
        if mode != Presentation::Native {
            let mut tools = agent.tools();
            tools.remove(TOOL);
            let text = format!("{GUIDE}\n\n```ts\n{}```", declarations(&tools));
            // Break up `{{` in tool descriptions, so that it is not read as a prompt variable.
            hook.0.sections.push(Part { name: "tools:sdk".into(), text: text.replace("{{", "{ {").into() });
        }
        if mode == Presentation::Code {
            hook.0.tools.retain(|tool| tool.name == TOOL);
        }
        next.run(hook).await
    }
}

#[async_trait]
impl Guard for Presenter {
    async fn deny_reason(&self, call: &Arc<Call>) -> Result<Option<String>, Failure> {
        let was_offered = || {
            call.agent
                .request_header()
                .is_some_and(|sent| sent.tools.iter().any(|tool| tool.name == call.name))
        };
        let bypasses_program = call.parent.is_none()
            && Presentation::of(&call.agent.scope) == Presentation::Code
            && !was_offered();
        Ok(bypasses_program
            .then(|| format!("call {0} from a program: {TOOL} with `await tools.{0}(...)`", call.name)))
    }
}
