//! Translates a conversation's updates into ACP session updates.

use std::mem::take;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::wire::{self, ContentBlock, ContentChunk, SessionUpdate, ToolCallContent, ToolCallStatus};
use crate::agent::Agent;
use crate::llm::{Block, Message};
use crate::serve::{CallCard, CallSummary, Card, Kind, PartialReply, ResultCard, RunCard, Update};
use crate::services::commands::Usage;
use crate::session::{Body, Event};

const TITLE_CHARS: usize = 200;

pub(super) struct Translator<'a> {
    agent: &'a Agent,
    /// The part of the current reply that has already been sent to the client.
    streamed: PartialReply,
}

impl<'a> Translator<'a> {
    pub(super) fn new(agent: &'a Agent) -> Self {
        Self { agent, streamed: PartialReply::default() }
    }

    pub(super) fn translate(&mut self, update: Update) -> Vec<SessionUpdate> {
        Vec::from_iter(match update {
            Update::Event(event) => return self.event(&event),
            Update::Text(text) => {
                self.streamed.text.push_str(&text);
                message_chunk(text)
            }
            Update::Reasoning(text) => {
                self.streamed.reasoning.push_str(&text);
                thought_chunk(text)
            }
            // ACP cannot retract text that was already sent.
            Update::Retry(failure) if !take(&mut self.streamed).text.is_empty() => {
                message_chunk(format!("\n\n[The reply broke off, and starts again: {failure}]\n\n"))
            }
            Update::Wait(wait) => thought_chunk(format!("\n\nRetrying: {wait}\n\n")),
            Update::Retry(_) | Update::Status(_) | Update::Asked(_) | Update::Settled(_) => None,
        })
    }

    /// Translates a stored event for replay. Unlike live updates, this includes the user's messages.
    pub(super) fn translate_stored(&mut self, event: &Event) -> Vec<SessionUpdate> {
        match &event.body {
            Body::User(message) if message.source.is_user() && event.replaces.is_none() => content(message)
                .map(|block| SessionUpdate::UserMessageChunk(ContentChunk::new(block)))
                .collect(),
            _ => self.event(event),
        }
    }

    fn event(&mut self, event: &Event) -> Vec<SessionUpdate> {
        if let Some(card) = Card::of(event) {
            return vec![match card {
                Card::Call(call) => SessionUpdate::ToolCall(self.call(call)),
                Card::Run(run) => SessionUpdate::ToolCallUpdate(started(run)),
                Card::Result(result) => {
                    SessionUpdate::ToolCallUpdate(self.result(result, event.body.message()))
                }
            }];
        }
        match &event.body {
            // A summary or pruned form of earlier events, which only the model sees.
            _ if event.replaces.is_some() => Vec::new(),
            Body::Assistant(responded) => self.rest_of(&responded.message),
            Body::StepEnd(_) => {
                self.streamed = PartialReply::default();
                Vec::new()
            }
            Body::Other { kind, data } if kind == "todo/write" => {
                Vec::from_iter(data.get("todos").and_then(plan))
            }
            _ => Vec::new(),
        }
    }

    /// The part of a reply not yet sent. One that comes from a plugin or the log was never streamed.
    fn rest_of(&mut self, reply: &Message) -> Vec<SessionUpdate> {
        let (streamed, whole) = (take(&mut self.streamed), PartialReply::of(&reply.content));
        let rest = |whole: &str, sent: &str| match whole.strip_prefix(sent) {
            Some(rest) => rest.to_owned(),
            None if sent.contains(whole) => String::new(),
            None => format!("\n\n{whole}"),
        };
        let reasoning = thought_chunk(rest(&whole.reasoning, &streamed.reasoning));
        reasoning.into_iter().chain(message_chunk(rest(&whole.text, &streamed.text))).collect()
    }

    fn call(&self, card: CallCard) -> wire::ToolCall {
        let CallCard { id, tool, category, subject, path, arguments, detail, .. } = card;
        let kind = match category {
            Kind::Read => wire::ToolKind::Read,
            Kind::Edit => wire::ToolKind::Edit,
            Kind::Search => wire::ToolKind::Search,
            Kind::Execute => wire::ToolKind::Execute,
            Kind::Fetch => wire::ToolKind::Fetch,
            Kind::Other => wire::ToolKind::Other,
        };
        let location =
            path.as_ref().map(|path| wire::ToolCallLocation::new(self.agent.directory().join(path)));
        wire::ToolCall::new(id, title(&tool, CallSummary { kind: category, subject, path }))
            .name(tool)
            .kind(kind)
            .status(ToolCallStatus::InProgress)
            .locations(Vec::from_iter(location))
            .content(Vec::from_iter(detail.map(ToolCallContent::from)))
            .raw_input(arguments)
    }

    /// `message` is what the model read, which may hold images.
    fn result(&self, card: ResultCard, message: Option<&Arc<Message>>) -> wire::ToolCallUpdate {
        let ResultCard { id, failed, title, text, is_presented, path, diff, .. } = card;
        let diffs = path.zip(diff).map(|(path, diff)| hunks(&self.agent.directory().join(path), &diff));
        let shown = diffs.filter(|diffs| !diffs.is_empty()).unwrap_or_else(|| match message {
            Some(message) if !is_presented => content(message).map(Into::into).collect(),
            _ => vec![text.into()],
        });
        let status = if failed { ToolCallStatus::Failed } else { ToolCallStatus::Completed };
        wire::ToolCallUpdate::new(
            id,
            wire::ToolCallUpdateFields::new().status(status).title(title).content(shown),
        )
    }
}

fn started(RunCard { id, run, name, script }: RunCard) -> wire::ToolCallUpdate {
    let fields = wire::ToolCallUpdateFields::new().title(format!("workflow {name} (run {run})"));
    wire::ToolCallUpdate::new(id, fields.content(vec![script.into()]))
}

pub(super) fn message_chunk(text: String) -> Option<SessionUpdate> {
    (!text.is_empty()).then(|| SessionUpdate::AgentMessageChunk(ContentChunk::new(text.into())))
}

fn thought_chunk(text: String) -> Option<SessionUpdate> {
    (!text.is_empty()).then(|| SessionUpdate::AgentThoughtChunk(ContentChunk::new(text.into())))
}

/// A command is never cut short, since a user may approve it by its title.
pub(super) fn title(tool: &str, CallSummary { kind, subject, .. }: CallSummary) -> String {
    let room = if kind == Kind::Execute { usize::MAX } else { TITLE_CHARS };
    format!("{tool} {}", subject.chars().take(room).collect::<String>()).trim_end().to_owned()
}

pub(super) fn commands(usages: Vec<Usage>) -> SessionUpdate {
    let commands = usages.into_iter().map(|Usage { name, description, hint }| {
        let input = (!hint.is_empty()).then(|| wire::UnstructuredCommandInput::new(hint));
        wire::AvailableCommand::new(name, description)
            .input(input.map(wire::AvailableCommandInput::Unstructured))
    });
    SessionUpdate::AvailableCommandsUpdate(wire::AvailableCommandsUpdate::new(commands.collect()))
}

fn content(message: &Message) -> impl Iterator<Item = ContentBlock> {
    message.content.iter().filter_map(|block| match block {
        Block::Text { text } => Some(text.clone().into()),
        Block::Image { attachment } => {
            Some(ContentBlock::Image(wire::ImageContent::new(&attachment.data, &attachment.media_type)))
        }
        Block::Reasoning { .. } | Block::ToolCall(_) => None,
    })
}

fn plan(todos: &Value) -> Option<SessionUpdate> {
    let entries = todos.as_array()?.iter().map(|todo| {
        let status = serde_json::from_value(todo["status"].clone()).ok()?;
        Some(wire::PlanEntry::new(todo["content"].as_str()?, wire::PlanEntryPriority::Medium, status))
    });
    Some(SessionUpdate::Plan(wire::Plan::new(entries.collect::<Option<_>>()?)))
}

/// The log holds a unified diff, and the protocol wants the text before and after. Each hunk gives one pair.
fn hunks(path: &Path, diff: &str) -> Vec<ToolCallContent> {
    let mut hunks: Vec<(String, String)> = Vec::new();
    for line in diff.split_inclusive('\n') {
        match (line.split_at_checked(1), hunks.last_mut()) {
            (Some(("@", _)), _) => hunks.push(Default::default()),
            (Some(("-", text)), Some((old, _))) => old.push_str(text),
            (Some(("+", text)), Some((_, new))) => new.push_str(text),
            (Some((" ", text)), Some((old, new))) => {
                [old, new].into_iter().for_each(|side| side.push_str(text))
            }
            _ => {}
        }
    }
    let pair =
        |(old, new): (String, String)| wire::Diff::new(path, new).old_text((!old.is_empty()).then_some(old));
    hunks.into_iter().map(pair).map(Into::into).collect()
}
