//! `run_code`: runs a program in the sandboxed worker. Its tool calls take the same path as the model's own.

use std::sync::Arc;
use std::time::Duration;

use futures_util::stream::{FuturesUnordered, StreamExt};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::value::to_raw_value;
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use super::nested::dispatch;
use super::{Presentation, TOOL};
use crate::agent::{Agent, Call, Effect, Native, Output, ToolError, ToolResult};
use crate::base::Code;
use crate::llm::Block;
use crate::script::{self, SeedAndClock, Worker};
use crate::session::now_ms;

#[derive(Clone, Copy)]
pub(super) struct ParallelSubCalls(pub usize);

pub(super) struct RunCode {
    pub timeout: Option<Duration>,
    pub spin: Duration,
    pub output_bytes: usize,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Args {
    code: String,
    /// What it does, in a few words, for the user.
    #[expect(dead_code, reason = "front ends show it from the call")]
    description: Option<String>,
}

#[derive(Deserialize)]
struct ToolRequest {
    name: String,
    arguments: Value,
}

fn tick() -> SeedAndClock {
    SeedAndClock { seed: fastrand::u64(..), now_ms: now_ms() }
}

impl Native for RunCode {
    type Args = Args;
    const EFFECT: Effect = Effect::Records;
    const IS_RESTRICTABLE: bool = false;

    fn is_offered(&self, agent: &Agent) -> bool {
        Presentation::of(&agent.scope) != Presentation::Native
    }

    async fn run(&self, args: Args, call: &Arc<Call>) -> Result<Output, ToolError> {
        if !self.is_offered(&call.agent) || call.parent.is_some() {
            return Err(ToolError::new(
                Code::UnknownTool,
                format!("{TOOL} cannot be used here; call the tool that you need"),
            ));
        }
        let mut program = Program { call, printed: String::new(), output: Output::default() };
        let ran =
            tokio::time::timeout(self.timeout.unwrap_or(Duration::MAX), program.run(args.code, self)).await;
        let Program { mut printed, mut output, .. } = program;
        match ran.unwrap_or_else(|_| Err("the program ran out of time".to_owned())) {
            Ok(Value::Null) => {}
            Ok(Value::String(text)) => printed += &text,
            Ok(value) => printed += &value.to_string(),
            Err(cause) => {
                output.contexts.into_iter().for_each(|context| call.agent.inject(context));
                let before = if printed.is_empty() { "" } else { "\nIt had printed:\n" };
                return Err(ToolError::new(
                    Code::ProgramFailed,
                    format!("{cause}{before}{}", printed.trim_end()),
                ));
            }
        }
        output
            .content
            .insert(0, Block::text(if printed.is_empty() { "(no output)" } else { printed.trim_end() }));
        Ok(output)
    }
}

struct Program<'a> {
    call: &'a Arc<Call>,
    printed: String,
    /// What its calls pass on to the model: images, context, and the end of the turn.
    output: Output,
}

impl Program<'_> {
    async fn run(&mut self, code: String, limits: &RunCode) -> Result<Value, String> {
        let mut worker =
            Worker::start_program(code, tick(), limits.spin).map_err(|error| error.to_string())?;
        let width = self.call.agent.scope.nearest().map_or(10, |ParallelSubCalls(count)| count.min(1 << 16));
        // A fair read-write lock: a read-only call takes one permit, and any other call takes them all.
        let (permits, mut running, outer) = (&Semaphore::new(width), FuturesUnordered::new(), self.call);
        let ending = loop {
            tokio::select! {
                output = worker.next() => match output {
                    script::Output::Call { id, request, .. } => {
                        let ToolRequest { name, arguments } = serde_json::from_str(request.get()).map_err(|error| error.to_string())?;
                        let tool = outer.agent.scope.tools().remove(&name);
                        let reads = match &tool {
                            Some(tool) => tool.effect(&arguments).await == Effect::Reads,
                            None => true,
                        };
                        let is_typed = tool.is_some_and(|tool| tool.returns().is_some());
                        let inner = Call::new(&outer.agent, format!("{}:code:{id}", outer.id), name, arguments, outer.cancel.clone());
                        running.push(async move {
                            let _turn = permits.acquire_many(if reads { 1 } else { width as u32 }).await;
                            (id, is_typed, dispatch(Call { parent: Some(outer.clone()), ..inner }, outer).await)
                        });
                    }
                    script::Output::Log(line) if self.printed.len() + line.len() > limits.output_bytes => {
                        return Err(format!("the program printed more than {} bytes", limits.output_bytes));
                    }
                    script::Output::Log(line) => self.printed += &(line + "\n"),
                    script::Output::Returned(value) => break serde_json::from_str(value.get()).map_err(|error| error.to_string()),
                    script::Output::Failed(fault) => return Err(fault.to_string()),
                    script::Output::Phase(_) | script::Output::Threw(_) | script::Output::Idle => {}
                },
                Some((id, is_typed, result)) = running.next() => {
                    let answer = to_raw_value(&self.take(result, is_typed)).map_err(|error| error.to_string())?;
                    worker.answer(id, answer, tick());
                }
            }
        };
        // Finish calls that the program did not `await`, so that no write is lost and no failure goes unreported.
        while let Some((_, is_typed, result)) = running.next().await {
            if let Some(error) = self.take(result, is_typed)["error"].as_str() {
                self.printed += &format!("a call that was not awaited failed: {error}\n");
            }
        }
        ending
    }

    /// Moves the parts of `result` meant for the model into `self.output`, and returns the program's part.
    fn take(&mut self, result: ToolResult, is_typed: bool) -> Value {
        let text = result.text();
        let ToolResult { output, error } = result;
        self.output.contexts.extend(output.contexts);
        self.output.concludes_turn |= output.concludes_turn;
        self.output
            .content
            .extend(output.content.into_iter().filter(|block| !matches!(block, Block::Text { .. })));
        match error {
            // Use the result's text, not the raw error, since listeners may have masked secrets in the text.
            Some(_) => json!({ "error": text.strip_prefix("Error: ").unwrap_or(&text) }),
            None => json!({ "value": output.value.filter(|_| is_typed).unwrap_or(text.into()) }),
        }
    }
}
