//! `qdsh doctor --live`: three requests that try what an agent needs of a model.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::Section;
use crate::base::parse_json;
use crate::cli::terminal::{Terminal, one_line};
use crate::llm::{
    Block, Caller, Delta, Message, ModelInfo, Provider, Request, Role, Route, Source, ToolSchema, Usage,
    describe_wait, estimate_tokens,
};

const LOOK_UP: &str = "look_up";
const ANSWER: &str = "structured_output";
/// Some providers cache no prompt of under 4,096 tokens.
const PADDING_TOKENS: u64 = 5000;
const SHOWN_CHARS: usize = 200;

#[derive(Clone, Copy)]
enum Step {
    ToolCall,
    SecondTurn,
    StructuredAnswer,
}

const STEPS: [(Step, &str); 3] = [
    (Step::ToolCall, "tool call"),
    (Step::SecondTurn, "second turn"),
    (Step::StructuredAnswer, "structured answer"),
];

pub(super) struct Exchange<'a> {
    provider: &'a Provider,
    terminal: &'a Terminal,
    /// For one request, with its retries.
    time_limit: Duration,
    request: Request,
    /// What the tool returns. The model cannot guess it.
    code: String,
    /// Of each request that was answered.
    usages: Vec<Usage>,
    info: ModelInfo,
}

impl<'a> Exchange<'a> {
    pub(super) fn new(
        provider: &'a Provider,
        route: &Route,
        time_limit: Duration,
        terminal: &'a Terminal,
    ) -> Self {
        let info = provider.adapter.model(&route.model);
        let request = Request {
            route: route.clone(),
            system: system_prompt(PADDING_TOKENS.min(info.context_window / 4)).into(),
            tools: vec![
                ToolSchema::new(LOOK_UP, "Returns the code of a locker.", locker_schema()),
                ToolSchema::new(
                    ANSWER,
                    "Gives the final answer, when you are asked for it.",
                    answer_schema(),
                ),
            ],
            messages: Vec::new(),
        };
        let code = fastrand::u32(100_000..1_000_000).to_string();
        Self { provider, terminal, time_limit, request, code, usages: Vec::new(), info }
    }

    pub(super) async fn run(mut self, section: &mut Section) {
        let mut has_stopped = false;
        for (step, name) in STEPS {
            if has_stopped {
                section.fact(format_args!("{name}: not tried"));
                continue;
            }
            self.terminal.say(&format!("trying a {name}..."));
            self.add_prompt(step);
            let began = Instant::now();
            let asked = self.ask().await;
            has_stopped = asked.is_err();
            match asked.and_then(|(message, truncated)| self.judge(step, &message, truncated)) {
                Ok(()) => section.fact(format_args!("{name}: works ({:.1}s)", began.elapsed().as_secs_f64())),
                Err(cause) => section.fault(format_args!("{name}: {cause}")),
            }
        }
        section.fact(format_args!("cache: {}", self.cache()));
        self.report_cost(section);
    }

    fn add_prompt(&mut self, step: Step) {
        let is_after_result = self.request.messages.last().is_some_and(|message| message.role == Role::Tool);
        let text = match step {
            Step::ToolCall => {
                format!("Call {LOOK_UP} for the locker named \"north\". Then tell me its code in plain text.")
            }
            Step::SecondTurn if is_after_result => return,
            Step::SecondTurn => format!("The code is {}. Say it back to me.", self.code),
            Step::StructuredAnswer => format!("Now call {ANSWER} with the code, and whether it was found."),
        };
        self.request.messages.push(Message::user(text));
    }

    /// Adds the reply, and a result for each of its calls, to the conversation. Says whether it was cut short.
    async fn ask(&mut self) -> Result<(Arc<Message>, bool), String> {
        let (terminal, last_failure) = (self.terminal, Mutex::new(None));
        let sink = |delta: Delta<'_>| {
            if let Delta::Wait { cause, delay, outage } = delta {
                terminal.say(&describe_wait(cause, delay, outage));
                *last_failure.lock() = Some(cause.to_string());
            }
        };
        let completion = self.provider.complete(&self.request, Caller::Session, &sink);
        let Ok(completed) = tokio::time::timeout(self.time_limit, completion).await else {
            let cause = last_failure.lock().take().map(|cause| format!("; the last attempt failed: {cause}"));
            let seconds = self.time_limit.as_secs();
            return Err(format!(
                "no complete answer in {seconds}s (--timeout sets this){}",
                cause.unwrap_or_default()
            ));
        };
        let mut reply =
            completed.map_err(|failure| format!("{}: {failure}", String::from(failure.code.clone())))?;
        if reply.truncated {
            reply.content.retain(|block| !matches!(block, Block::ToolCall(_)));
        }
        self.usages.push(reply.usage);
        let Route { provider, model, .. } = &self.request.route;
        let mut source =
            Source::new("model").with("provider", provider.as_str()).with("model", model.as_str());
        source.payload = reply.payload.map(Box::new);
        let message = Arc::new(Message::new(Role::Assistant, reply.content, source));
        self.request.messages.push(message.clone());
        for call in message.tool_calls() {
            let result = vec![Block::text(format!("The code is {}.", self.code))];
            self.request.messages.push(Message::tool_result(&call.id, result, false));
        }
        Ok((message, reply.truncated))
    }

    fn judge(&self, step: Step, message: &Message, truncated: bool) -> Result<(), String> {
        if truncated {
            return Err("the output limit cut the reply short; raise maxTokens".to_owned());
        }
        match step {
            Step::ToolCall => check_call(message, LOOK_UP, &locker_schema()),
            Step::StructuredAnswer => check_call(message, ANSWER, &answer_schema()),
            Step::SecondTurn => {
                let mut arguments = message.tool_calls().map(|call| &call.arguments);
                // A model may group the digits.
                let digits: String = message.text().chars().filter(char::is_ascii_digit).collect();
                if digits.contains(&self.code) || arguments.any(|text| text.contains(&self.code)) {
                    return Ok(());
                }
                Err(format!(
                    "the model was given the code {} and did not repeat it; {}",
                    self.code,
                    describe(message)
                ))
            }
        }
    }

    /// A miss is no fault: many servers have no cache, or promise no hit.
    fn cache(&self) -> String {
        let later = self.usages.get(1..).unwrap_or_default();
        let read: u64 = later.iter().fold(0, |sum, usage| sum.saturating_add(usage.cache_read_tokens));
        let prompt: u64 = later.iter().fold(0, |sum, usage| sum.saturating_add(usage.prompt()));
        match read {
            _ if later.is_empty() => "not tried".to_owned(),
            0 => "not seen: the provider reported no cached tokens, so expect to pay for the whole prompt at each step".to_owned(),
            _ => format!("works ({read} of {prompt} input tokens after the first request were cached)"),
        }
    }

    fn report_cost(&self, section: &mut Section) {
        if self.usages.is_empty() {
            return section.fact("tokens and cost: none reported");
        }
        let mut total = Usage::default();
        self.usages.iter().for_each(|&usage| total += usage);
        let Usage { input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, estimated, .. } =
            total;
        let doubt = if estimated { " (estimated, as the provider did not report them all)" } else { "" };
        section.fact(format_args!(
            "tokens: {input_tokens} input, {cache_read_tokens} cache read, {cache_write_tokens} cache write, {output_tokens} output{doubt}"
        ));
        match self.usages.iter().map(|usage| self.info.cost(usage)).sum::<Option<f64>>() {
            Some(dollars) => section.fact(format_args!("cost: ${dollars:.6}")),
            None => {
                section.fact("cost: unknown, as the model has no price; give it a `cost` in the settings")
            }
        }
    }
}

fn check_call(message: &Message, tool: &str, schema: &Value) -> Result<(), String> {
    let Some(call) = message.tool_calls().find(|call| call.name == tool) else {
        return Err(format!("the model did not call `{tool}`; {}", describe(message)));
    };
    let fault = |cause: &str| format!("the arguments of `{tool}` {cause}: {}", excerpt(&call.arguments));
    let arguments: Value = parse_json(&call.arguments).map_err(|_| fault("are not JSON"))?;
    jsonschema::validate(schema, &arguments)
        .map_err(|error| fault(&format!("do not fit its schema ({})", error.masked())))
}

fn describe(message: &Message) -> String {
    match message.tool_calls().next() {
        Some(call) => format!("it called `{}`", excerpt(&call.name)),
        None => format!("it said \"{}\"", excerpt(&message.text())),
    }
}

fn excerpt(text: &str) -> String {
    one_line(text).chars().take(SHOWN_CHARS).collect()
}

fn locker_schema() -> Value {
    json!({ "type": "object", "properties": { "name": { "type": "string" } }, "required": ["name"] })
}

fn answer_schema() -> Value {
    json!({
        "type": "object",
        "properties": { "code": { "type": "string" }, "found": { "type": "boolean" } },
        "required": ["code", "found"],
    })
}

fn system_prompt(tokens: u64) -> String {
    const PADDING: &str = "This line is here to make the text long so that it can be put in a cache.\n";
    let lines = usize::try_from(tokens).unwrap_or_default() / estimate_tokens(PADDING);
    format!("This is a test of the connection. Do as the user asks, briefly.\n\n{}", PADDING.repeat(lines))
}
