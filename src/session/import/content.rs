//! Turns dsh's messages into qdsh's. dsh keeps attachments beside its logs, and qdsh keeps images in the log.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use serde::Deserialize;
use serde_json::Value;

use super::records::members;
use crate::base::read_bytes;
use crate::llm::{Block, Image, Message, Role, Source};

pub(super) struct Contents {
    /// The folders that may hold the attachments.
    pub stores: Vec<PathBuf>,
    pub warnings: IndexSet<String>,
}

impl Contents {
    /// `message` is a message of any version, or the `data` of an event from before messages had ids.
    pub(super) fn message(&mut self, role: Role, mut message: Value, id: String) -> Result<Message, String> {
        if !message.is_object() {
            return Err("it has no message".to_owned());
        }
        let id = message["id"].as_str().map_or(id, str::to_owned);
        let source = source(role, &mut message);
        // Before version 4, a result is a user's message with one block around the content.
        let mut inner = match role == Role::Tool && message["content"][0]["type"] == "tool-result" {
            true => message["content"][0].take(),
            false => message,
        };
        let mut converted = Message::new(role, self.blocks(inner["content"].take())?, source);
        converted.id = id;
        if role == Role::Tool {
            let call = inner["toolCallId"].as_str().or(inner["callId"].as_str());
            let call = call.ok_or("its result names no call")?;
            converted.source = Source::new("tool").with("callId", call);
            (converted.tool_call_id, converted.is_error) = (Some(call.to_owned()), inner["isError"] == true);
        }
        Ok(converted)
    }

    pub(super) fn blocks(&mut self, content: Value) -> Result<Vec<Block>, String> {
        let Value::Array(blocks) = content else { return Err("its content is not a list".to_owned()) };
        let mut converted = Vec::with_capacity(blocks.len());
        for block in blocks {
            converted.push(match block["type"].as_str().ok_or("a block of its content has no type")? {
                "text" | "reasoning" | "tool-call" => {
                    Block::deserialize(block).map_err(|it| it.to_string())?
                }
                "image" => self.image(&block["attachment"]),
                "file" => self.file(&block["attachment"]),
                // Each request lists its tools.
                "tool-addition" | "tool-removal" => continue,
                kind => self.left_out(&format!("a block of the type {kind:?}"), "qdsh has no such type"),
            });
        }
        Ok(converted)
    }

    fn image(&mut self, attachment: &Value) -> Block {
        let id = attachment["attachmentId"].as_str().unwrap_or_default();
        let what = format!("the image {:?}", attachment["name"].as_str().unwrap_or(id));
        let Some(path) = self.stored("objects", id) else { return self.left_out(&what, "its file is gone") };
        let read = read_bytes(&path).map_err(|error| error.to_string());
        match read.and_then(|bytes| Image::new(&bytes).map_err(|failure| failure.message)) {
            Ok(image) if image.attachment_id == id => image.into(),
            Ok(_) => self.left_out(&what, &format!("{} is damaged", path.display())),
            Err(cause) => self.left_out(&what, &format!("{}: {cause}", path.display())),
        }
    }

    /// In dsh too, a model is given only the path of an attached file.
    fn file(&mut self, attachment: &Value) -> Block {
        let [id, name] = ["attachmentId", "name"].map(|key| attachment[key].as_str().unwrap_or_default());
        let path = self.stored("files", id).zip(Path::new(name).file_name());
        match path.map(|(folder, name)| folder.join(name)).filter(|path| path.is_file()) {
            Some(path) => Block::text(format!("[Attached file: {}]", path.display())),
            None => self.left_out(&format!("the attachment {name:?}"), "its file is gone"),
        }
    }

    fn stored(&self, folder: &str, id: &str) -> Option<PathBuf> {
        let is_digest = |text: &&str| text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        let digest = id.strip_prefix("sha256:").filter(is_digest)?;
        let mut paths = self.stores.iter().map(|store| store.join(folder).join(&digest[..2]).join(digest));
        paths.find(|path| path.exists())
    }

    fn left_out(&mut self, what: &str, cause: &str) -> Block {
        let note = format!("{what} is left out: {cause}");
        let block = Block::text(format!("[{note}]"));
        self.warnings.insert(note);
        block
    }
}

/// The source under the name that qdsh gives the same producer.
fn source(role: Role, message: &mut Value) -> Source {
    let key = if message.get("source").is_some() { "source" } else { "provenance" };
    let mut details = members(message[key].take());
    // What a provider wants back is in dsh's own format, and the others would mean something here.
    for key in ["replayState", "providerPayload", "leads", crate::session::KEPT_SEQS] {
        details.shift_remove(key);
    }
    let kind = details.shift_remove("kind").unwrap_or_default();
    let kind = kind.as_str().unwrap_or(if role == Role::Assistant { "model" } else { "user" });
    let is_runtime_context = details.get("plugin").is_some_and(|it| it == "@deepseek-ai/dsh-system-prompt");
    let named = |kind: &str| Source { details, ..Source::new(kind) };
    match (kind, kind.strip_prefix("plugin:")) {
        ("compact-checkpoint", _) => named("plugin").with("plugin", "compact"),
        (_, Some(plugin)) => named("plugin").with("plugin", plugin),
        ("plugin", _) if is_runtime_context => named("runtime-context"),
        _ => named(kind),
    }
}
