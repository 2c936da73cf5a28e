//! Answers that match a schema. The child gives one by calling `structured_output`.
//! No tool choice is forced, because DeepSeek refuses one while thinking.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::agent::{
    Agent, Assemble, Assembly, Call, Effect, Listener, Next, Notice, Order, Output, Scope, Tool, ToolError,
};
use crate::base::{Code, Failure, parse_json};
use crate::llm::{Message, Source, ToolSchema};
use crate::session::Body;

const TOOL: &str = "structured_output";
const MAX_SCHEMA_BYTES: usize = 1 << 20;
pub(crate) const ATTEMPTS: usize = 5;
const SHOWN_VIOLATIONS: usize = 10;
const CACHED_SCHEMAS: usize = 64;
const DESCRIPTION: &str =
    "Give your final answer. Call it once, when the work is done. An answer in prose is not read.";
const REMINDER: &str =
    "Your answer counts only when it is given through the structured_output tool. Call it now.";

pub(crate) struct Schema {
    validator: jsonschema::Validator,
    pub tool: Arc<ToolSchema>,
    /// Tool arguments are an object, so any other answer goes under `value`.
    wrapped: bool,
}

/// Siblings nearly always share a schema, so each is compiled once.
#[derive(Default)]
pub(crate) struct Schemas(HashMap<Box<str>, Arc<Schema>>);

impl Schemas {
    pub(crate) fn get(&mut self, json: &RawValue) -> Result<Arc<Schema>, String> {
        if let Some(schema) = self.0.get(json.get()) {
            return Ok(schema.clone());
        }
        let schema = Arc::new(
            Schema::compile(json).map_err(|cause| format!("agent(): the schema is not usable: {cause}"))?,
        );
        if self.0.len() == CACHED_SCHEMAS {
            self.0.clear();
        }
        self.0.insert(json.get().into(), schema.clone());
        Ok(schema)
    }
}

impl Schema {
    pub(crate) fn compile(json: &RawValue) -> Result<Self, String> {
        if json.get().len() > MAX_SCHEMA_BYTES {
            return Err(format!("it is larger than the limit of {} MiB", MAX_SCHEMA_BYTES >> 20));
        }
        let mut schema = parse_json(json.get()).map_err(|error| error.to_string())?;
        if !schema.is_object() {
            return Err("it must be a JSON Schema object".to_owned());
        }
        let validator = jsonschema::validator_for(&schema).map_err(|error| error.to_string())?;
        let wrapped = schema["type"] != "object";
        if wrapped {
            rebase_references(&mut schema);
            schema = json!({ "type": "object", "properties": { "value": schema }, "required": ["value"] });
        }
        Ok(Self { validator, tool: ToolSchema::new(TOOL, DESCRIPTION, schema), wrapped })
    }

    /// The answer in the `arguments` of the tool, if it is valid.
    pub(crate) fn check<'a>(&self, arguments: &'a Value) -> Result<&'a Value, String> {
        let answer = if self.wrapped {
            arguments.get("value").ok_or("the answer goes under `value`")?
        } else {
            arguments
        };
        self.validate(answer).map(|()| answer)
    }

    pub(crate) fn validate(&self, answer: &Value) -> Result<(), String> {
        let violations = self.validator.iter_errors(answer).take(SHOWN_VIOLATIONS);
        let violations: Vec<_> = violations
            .map(|error| format!("{}: {}", or_root(&error.instance_path().to_string()), error.masked()))
            .collect();
        if violations.is_empty() { Ok(()) } else { Err(violations.join("; ")) }
    }
}

fn or_root(pointer: &str) -> &str {
    if pointer.is_empty() { "/" } else { pointer }
}

fn rebase_references(schema: &mut Value) {
    match schema {
        Value::Object(members) => members.iter_mut().for_each(|(key, value)| match value {
            Value::String(target) if key == "$ref" && (target == "#" || target.starts_with("#/")) => {
                target.insert_str(1, "/properties/value")
            }
            _ => rebase_references(value),
        }),
        Value::Array(items) => items.iter_mut().for_each(rebase_references),
        _ => {}
    }
}

/// The `structured_output` tool of one child. It validates and keeps the answer, and counts failed attempts.
pub(crate) struct AnswerCollector {
    pub schema: Arc<Schema>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    answer: Option<Value>,
    misses: usize,
    last_miss: String,
}

impl AnswerCollector {
    pub(crate) fn new(schema: Arc<Schema>) -> Arc<Self> {
        Arc::new(Self { schema, state: Mutex::default() })
    }

    pub(crate) fn install(self: &Arc<Self>, scope: &Scope) {
        scope.add::<Arc<dyn Tool>>(self.clone());
        scope.listen(Order::First, AlwaysOffered(self.schema.tool.clone()));
        let collector = self.clone();
        // Take the answer from the call's final result, since a listener may reject what the schema allows.
        scope.observe(move |agent, notice| match notice {
            Notice::ToolResult(call, result) if call.name == TOOL => match &result.error {
                None => collector.state.lock().answer.clone_from(&result.output.value),
                Some(error) if !collector.miss(&error.message) => agent.cancel(),
                Some(_) => {}
            },
            _ => {}
        });
    }

    /// Counts a failed attempt, and says whether another is allowed.
    fn miss(&self, why: &str) -> bool {
        let mut state = self.state.lock();
        if state.misses < ATTEMPTS {
            state.misses += 1;
            why.clone_into(&mut state.last_miss);
        }
        state.misses < ATTEMPTS
    }

    pub(crate) async fn obtain(&self, agent: &Arc<Agent>, prompt: Arc<Message>) -> Result<Value, Failure> {
        self.follow_up(agent, agent.ask(prompt).await).await
    }

    /// The answer with which the agent's history ends, if it ends with one.
    pub(crate) fn given_in(&self, agent: &Agent) -> Option<Value> {
        let mut accepted = Vec::new();
        agent.session.latest(|body| match body {
            Body::Result(result) if result.error.is_none() => {
                accepted.extend(result.message.tool_call_id.clone());
                None
            }
            Body::Call(call) if call.name == TOOL && accepted.contains(&call.call_id) => Some(
                parse_json(&call.arguments)
                    .ok()
                    .and_then(|arguments| self.schema.check(&arguments).ok().cloned()),
            ),
            Body::User(_) | Body::Assistant(_) => Some(None),
            _ => None,
        })?
    }

    /// Reminds the agent until it gives an answer. `ended` is how its last turn ended.
    pub(crate) async fn follow_up(
        &self,
        agent: &Arc<Agent>,
        mut ended: Result<String, Failure>,
    ) -> Result<Value, Failure> {
        loop {
            if let Some(answer) = self.state.lock().answer.take() {
                return Ok(answer);
            }
            if ended.is_ok() && self.miss("it answered in prose") {
                ended = agent.ask(Message::context(Source::new("workflow"), REMINDER)).await;
                continue;
            }
            let state = self.state.lock();
            return Err(ended.err().filter(|_| state.misses < ATTEMPTS).unwrap_or_else(|| {
                Failure::new(
                    Code::SchemaViolation,
                    format!("no valid answer in {ATTEMPTS} attempts; the last: {}", state.last_miss),
                )
            }));
        }
    }
}

#[async_trait]
impl Tool for AnswerCollector {
    fn schema(&self) -> &Arc<ToolSchema> {
        &self.schema.tool
    }

    async fn effect(&self, _: &Value) -> Effect {
        Effect::Records
    }

    async fn run(&self, call: &Arc<Call>) -> Result<Output, ToolError> {
        let mismatch =
            |violations| ToolError::invalid(format!("the answer does not match the schema: {violations}"));
        let answer = self.schema.check(&call.arguments).map_err(mismatch)?;
        Ok(Output { value: Some(answer.clone()), concludes_turn: true, ..Output::from("Recorded.") })
    }
}

/// Puts the tool back if a preset filters it out of the tool list, since the child cannot finish without it.
struct AlwaysOffered(Arc<ToolSchema>);

#[async_trait]
impl Listener<Assemble> for AlwaysOffered {
    async fn handle(
        &self,
        _: &Arc<Agent>,
        hook: &mut Assemble,
        next: Next<'_, Assemble>,
    ) -> Result<Assembly, Failure> {
        let mut assembly = next.run(hook).await?;
        if assembly.tools.iter().all(|tool| tool.name != TOOL) {
            assembly.tools.push(self.0.clone());
        }
        Ok(assembly)
    }
}
