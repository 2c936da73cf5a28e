//! One prompt, from its content to the reason why it stopped.

use url::Url;

use super::wire::{ContentBlock, EmbeddedResourceResource, StopReason};
use super::{Error, failed, invalid};
use crate::base::{Code, Failure};
use crate::llm::{Block, Image};
use crate::serve::Conversation;
use crate::services::commands;
use crate::session::{Body, TurnEnd};

pub(super) struct Ending {
    /// The output of a slash command, or the cause of a refusal.
    pub note: Option<String>,
    pub stop: Result<StopReason, Error>,
}

pub(super) async fn run(conversation: &Conversation, content: Vec<ContentBlock>) -> Ending {
    let (agent, before) = (&conversation.agent, conversation.agent.session.next_seq());
    let note = match submit(conversation, content).await {
        Ok(note) => note,
        Err(error) => return Ending { note: None, stop: Err(error) },
    };
    agent.finished().await;
    let end = agent.session.events_from(before).iter().rev().find_map(|event| match &event.body {
        Body::TurnEnd(ended) => Some(ended.reason.clone()),
        _ => None,
    });
    // A slash command's output comes after the reply of the turn that it started.
    let mut note = note.map(|note| if end.is_some() { format!("\n\n{note}") } else { note });
    let stop = match end {
        None | Some(TurnEnd::Completed) => Ok(StopReason::EndTurn),
        Some(TurnEnd::Aborted | TurnEnd::Interrupted) => Ok(StopReason::Cancelled),
        Some(TurnEnd::MaxTokens) => Ok(StopReason::MaxTokens),
        Some(TurnEnd::Blocked) => Ok(StopReason::Refusal),
        Some(TurnEnd::Error { error }) if error.code == Code::ContentFilter => {
            // A stop reason has no room for the cause.
            note = Some(format!("{}\n\n{error}", note.unwrap_or_default()));
            Ok(StopReason::Refusal)
        }
        Some(TurnEnd::Error { error }) => Err(turn_error(&error)),
    };
    Ending { note, stop }
}

fn turn_error(failure: &Failure) -> Error {
    let kind = match failure.code {
        Code::MissingCredential | Code::InvalidCredential | Code::Auth => Error::auth_required(),
        _ => Error::internal_error(),
    };
    Error::new(kind.code, failure.to_string()).data(serde_json::json!({ "code": failure.code }))
}

pub(super) async fn cancelled(conversation: &Conversation) -> Ending {
    conversation.agent.idle().await;
    Ending { note: None, stop: Ok(StopReason::Cancelled) }
}

async fn submit(conversation: &Conversation, content: Vec<ContentBlock>) -> Result<Option<String>, Error> {
    let mut blocks: Vec<Block> = Vec::new();
    // An editor splits a sentence around each file that it mentions.
    for block in content {
        match (blocks.last_mut(), read(block)?) {
            (Some(Block::Text { text }), Block::Text { text: more }) => text.push_str(&more),
            (_, block) => blocks.push(block),
        }
    }
    if blocks.iter().all(|block| matches!(block, Block::Text { text } if text.trim().is_empty())) {
        return Err(invalid("the prompt is empty"));
    }
    if let [Block::Text { text }] = &blocks[..]
        && let Some(result) = commands::execute(&conversation.agent, text).await
    {
        return result.map(Some).map_err(failed);
    }
    conversation.send(blocks);
    Ok(None)
}

fn read(block: ContentBlock) -> Result<Block, Error> {
    let image = |data: &str| Image::from_base64(data).map(Block::from).map_err(invalid);
    match block {
        ContentBlock::Text(content) => Ok(Block::text(content.text)),
        ContentBlock::Image(content) => image(&content.data),
        ContentBlock::ResourceLink(link) => Ok(Block::text(format!("[{}]({})", link.name, place(&link.uri)))),
        ContentBlock::Resource(embedded) => match embedded.resource {
            EmbeddedResourceResource::TextResourceContents(file) => Ok(Block::text(format!(
                "\n<resource uri={:?}>\n{}\n</resource>\n",
                place(&file.uri),
                file.text
            ))),
            EmbeddedResourceResource::BlobResourceContents(file) => image(&file.blob),
            _ => Err(invalid("a resource must be text or an image")),
        },
        _ => Err(invalid("a prompt may hold text, images and resources")),
    }
}

/// Turns a `file:` URI into a path for the tools, keeping any `#L1:5`. Other URIs are unchanged.
fn place(uri: &str) -> String {
    let file = Url::parse(uri).ok().filter(|url| url.scheme() == "file").and_then(|url| {
        let lines = url.fragment().map(|lines| format!("#{lines}")).unwrap_or_default();
        Some(format!("{}{lines}", url.to_file_path().ok()?.display()))
    });
    file.unwrap_or_else(|| uri.to_owned())
}
