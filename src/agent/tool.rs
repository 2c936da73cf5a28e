//! What a tool is, what it is called with, and what it gives back.

use std::sync::Arc;

use async_trait::async_trait;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::structure::Structure;
use super::{Agent, Registration, Scope};
use crate::base::{Code, Failure};
use crate::llm::{Block, Message, ToolSchema, text_of};
use crate::session::ToolView;

pub(crate) struct Call {
    pub agent: Arc<Agent>,
    pub id: String,
    pub name: String,
    pub arguments: Value,
    /// Cancellation drops the tool's future. This token is for work that outlives that future.
    pub cancel: CancellationToken,
    /// The call that made this one, or `None` if the model made it.
    pub parent: Option<Arc<Call>>,
    /// State that features keep for the duration of the call.
    pub scope: Scope,
}

impl Call {
    /// Whether another tool made this call. Such a caller wants structured data, and can take more than a model can.
    pub(crate) fn is_from_program(&self) -> bool {
        self.parent.is_some()
    }

    pub(crate) fn args<T: DeserializeOwned>(&self) -> Result<T, ToolError> {
        serde_path_to_error::deserialize(&self.arguments)
            .map_err(|error| ToolError::invalid(format!("invalid arguments for {}: {error}", self.name)))
    }

    pub(crate) fn new(
        agent: &Arc<Agent>,
        id: String,
        name: String,
        arguments: Value,
        cancel: CancellationToken,
    ) -> Self {
        Self { agent: agent.clone(), id, name, arguments, cancel, parent: None, scope: Scope::default() }
    }
}

#[async_trait]
pub(crate) trait Tool: Send + Sync {
    fn schema(&self) -> &Arc<ToolSchema>;

    /// Whether `agent` could use it at all.
    fn is_offered(&self, _agent: &Agent) -> bool {
        true
    }

    /// Whether a [`Restriction`](super::Restriction) can hide it. False for a tool that only forwards calls to others.
    fn is_restrictable(&self) -> bool {
        true
    }

    /// The TypeScript type of [`Output::value`]. With `None`, a calling program gets the output as text.
    fn returns(&self) -> Option<&str> {
        None
    }

    async fn effect(&self, arguments: &Value) -> Effect;

    /// How front ends should show `call`, or its `result` once it has one, if not in their usual way.
    async fn present(&self, _call: &Arc<Call>, _result: Option<&ToolResult>) -> Option<ToolView> {
        None
    }

    async fn run(&self, call: &Arc<Call>) -> Result<Output, ToolError>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    /// Read-only, so it can run concurrently with other read-only calls.
    Reads,
    /// Changes only the session's state.
    Records,
    /// Writes files or runs commands.
    Changes,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Output {
    pub content: Vec<Block>,
    /// The result as data, for plugins and programs. Without it they get the text.
    pub value: Option<Value>,
    /// For plugins, in place of a `value`.
    pub structure: Option<Structure>,
    /// Extra data for a front end to display. The model does not see this.
    pub meta: Option<Value>,
    /// Messages for the next step.
    pub contexts: Vec<Arc<Message>>,
    pub concludes_turn: bool,
}

impl Output {
    /// A value that the model reads as JSON.
    pub(crate) fn json(value: Value) -> Self {
        let text = value.to_string();
        Self { value: Some(value), ..text.into() }
    }
}

impl<T: Into<String>> From<T> for Output {
    fn from(text: T) -> Self {
        Self { content: vec![Block::text(text)], ..Self::default() }
    }
}

/// A failure for the model to read and recover from.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub(crate) struct ToolError {
    pub code: Code,
    pub message: String,
}

impl ToolError {
    pub(crate) fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(Code::InvalidArgs, message)
    }
}

impl From<ToolError> for Failure {
    fn from(error: ToolError) -> Self {
        Self::new(error.code, error.message)
    }
}

impl From<Failure> for ToolError {
    fn from(failure: Failure) -> Self {
        Self { code: failure.code, message: failure.message }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct ToolResult {
    pub output: Output,
    pub error: Option<ToolError>,
}

impl ToolResult {
    pub(crate) fn text(&self) -> String {
        text_of(&self.output.content)
    }
}

impl From<ToolError> for ToolResult {
    fn from(error: ToolError) -> Self {
        Self { output: format!("Error: {error}").into(), error: Some(error) }
    }
}

impl From<Result<Output, ToolError>> for ToolResult {
    fn from(result: Result<Output, ToolError>) -> Self {
        result.map_or_else(Self::from, |output| Self { output, error: None })
    }
}

/// A tool written in Rust. Its `Args` type, doc comments included, generates the schema and validates the arguments.
pub(crate) trait Native: Send + Sync + 'static {
    type Args: DeserializeOwned + JsonSchema + Send;
    const EFFECT: Effect;
    const IS_RESTRICTABLE: bool = true;
    const IS_OFFERED_TO_CHILDREN: bool = true;
    const RETURNS: Option<&'static str> = None;

    fn is_offered(&self, agent: &Agent) -> bool {
        Self::IS_OFFERED_TO_CHILDREN || !agent.is_child()
    }

    /// How front ends should show its `output`, if not in their usual way.
    fn present(&self, _output: &Output) -> Option<ToolView> {
        None
    }

    fn run(
        &self,
        args: Self::Args,
        call: &Arc<Call>,
    ) -> impl Future<Output = Result<Output, ToolError>> + Send;
}

/// The arguments of a tool that takes none.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct NoArgs {}

struct WithSchema<T> {
    schema: Arc<ToolSchema>,
    tool: T,
}

#[async_trait]
impl<T: Native> Tool for WithSchema<T> {
    fn schema(&self) -> &Arc<ToolSchema> {
        &self.schema
    }

    fn is_offered(&self, agent: &Agent) -> bool {
        self.tool.is_offered(agent)
    }

    fn is_restrictable(&self) -> bool {
        T::IS_RESTRICTABLE
    }

    fn returns(&self) -> Option<&str> {
        T::RETURNS
    }

    async fn effect(&self, _: &Value) -> Effect {
        T::EFFECT
    }

    async fn present(&self, _: &Arc<Call>, result: Option<&ToolResult>) -> Option<ToolView> {
        self.tool.present(&result?.output)
    }

    async fn run(&self, call: &Arc<Call>) -> Result<Output, ToolError> {
        self.tool.run(call.args()?, call).await
    }
}

impl Scope {
    pub(crate) fn add_tool<T: Native>(
        &self,
        name: &str,
        description: impl Into<String>,
        tool: T,
    ) -> Registration {
        let schema = ToolSchema::new(name, description, parameters::<T::Args>());
        self.add::<Arc<dyn Tool>>(Arc::new(WithSchema { schema, tool }))
    }
}

/// A schema without the keywords that cost tokens and tell a model nothing.
fn parameters<T: JsonSchema>() -> Value {
    let trim = RecursiveTransform(|schema: &mut Schema| {
        for keyword in ["title", "format", "default", "minimum", "additionalProperties"] {
            schema.remove(keyword);
        }
        for keyword in ["type", "enum"] {
            if let Some(Value::Array(options)) = schema.get_mut(keyword) {
                options.retain(|option| !option.is_null() && option != "null");
            }
        }
        if let Some([only]) = schema.get("type").and_then(Value::as_array).map(Vec::as_slice) {
            schema.insert("type".to_owned(), only.clone());
        }
    });
    let settings = SchemaSettings::draft07().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = settings.with_transform(trim).into_generator().into_root_schema_for::<T>();
    schema.remove("description");
    schema.ensure_object().entry("properties").or_insert(json!({}));
    schema.to_value()
}
