//! Turns a server's answer into what a model reads. Binary data stays in the value, for programs.

use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};
use serde_json::json;

use crate::agent::{Output, ToolError};
use crate::base::Code;
use crate::llm::{Block, Image, text_of};

pub(super) fn output(answer: CallToolResult) -> Result<Output, ToolError> {
    let mut content = blocks(&answer.content);
    if content.is_empty() {
        let text = answer.structured_content.as_ref().map_or("(no output)".to_owned(), ToString::to_string);
        content.push(Block::text(text));
    }
    if answer.is_error == Some(true) {
        return Err(ToolError::new(Code::McpToolError, text_of(&content)));
    }
    let mut value = json!({ "content": answer.content });
    if let Some(structured) = answer.structured_content {
        value["structuredContent"] = structured;
    }
    Ok(Output { content, value: Some(value), ..Output::default() })
}

/// The parts in their order, with neighbouring texts as the lines of one block.
fn blocks(parts: &[ContentBlock]) -> Vec<Block> {
    let mut blocks = Vec::new();
    for part in parts {
        let line = match part {
            ContentBlock::Text(text) => text.text.clone(),
            ContentBlock::Image(image) => match Image::from_base64(&image.data) {
                Ok(image) => {
                    blocks.push(image.into());
                    continue;
                }
                Err(fault) => format!("[image unavailable: {}; {}]", image.mime_type, fault.message),
            },
            ContentBlock::Audio(audio) => format!("[audio result unsupported: {}]", audio.mime_type),
            ContentBlock::ResourceLink(link) => format!("Resource link: {} ({})", link.name, link.uri),
            ContentBlock::Resource(embedded) => resource_text(&embedded.resource),
            _ => "[unsupported MCP content type]".to_owned(),
        };
        match blocks.last_mut() {
            Some(Block::Text { text }) => text.extend(["\n", &line]),
            _ if line.is_empty() => {}
            _ => blocks.push(Block::text(line)),
        }
    }
    blocks
}

pub(super) fn resource_text(resource: &ResourceContents) -> String {
    match resource {
        ResourceContents::TextResourceContents { uri, text, .. } => format!("Resource {uri}:\n{text}"),
        ResourceContents::BlobResourceContents { uri, blob, .. } => {
            format!("Resource {uri}: [binary resource: {} base64 characters]", blob.len())
        }
        _ => "[unsupported MCP content type]".to_owned(),
    }
}
