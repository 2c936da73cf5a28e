//! What each method takes.

use std::num::NonZeroU64;
use std::path::PathBuf;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{INVALID_PARAMS, RpcError};
use crate::llm::{Block, Image, Route};

pub(super) fn read<T: DeserializeOwned>(params: &Value) -> Result<T, RpcError> {
    serde_path_to_error::deserialize(params)
        .map_err(|error| RpcError(INVALID_PARAMS, format!("invalid params: {error}")))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an object")]
pub(super) struct Initialize {
    pub cwd: PathBuf,
    provider: String,
    model: String,
    reasoning_effort: Option<String>,
    max_tokens: Option<NonZeroU64>,
}

impl Initialize {
    /// What the client leaves out stays as it is configured.
    pub(super) fn route(&self, mut route: Route) -> Route {
        route.set_provider(&self.provider);
        Route {
            model: self.model.clone(),
            reasoning_effort: self.reasoning_effort.clone().or(route.reasoning_effort),
            max_tokens: self.max_tokens.map(NonZeroU64::get).or(route.max_tokens),
            ..route
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an object")]
pub(super) struct Named {
    pub session_id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an object")]
pub(super) struct Move {
    pub session_id: String,
    pub path: PathBuf,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an object")]
pub(super) struct Prompt {
    pub session_id: String,
    content_blocks: Vec<Content>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Content {
    Text { text: String },
    Image { data: String },
}

impl Prompt {
    pub(super) fn content(&self) -> Result<Vec<Block>, RpcError> {
        let is_blank = |block: &Content| matches!(block, Content::Text { text } if text.trim().is_empty());
        if self.content_blocks.iter().all(is_blank) {
            return Err(RpcError(INVALID_PARAMS, "the prompt is empty".into()));
        }
        let blocks = self.content_blocks.iter().enumerate().map(|(index, block)| match block {
            Content::Text { text } => Ok(Block::text(text)),
            Content::Image { data } => Image::from_base64(data)
                .map(Block::from)
                .map_err(|failure| RpcError(INVALID_PARAMS, format!("contentBlocks[{index}]: {failure}"))),
        });
        blocks.collect()
    }
}
