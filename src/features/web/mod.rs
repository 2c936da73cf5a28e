//! Web search and fetch: a service that selects a provider, the two built-in providers, and the tools.

mod address;
mod deepseek;
mod http;
mod markdown;
mod row;
mod tools;

pub(super) use deepseek::DeepSeekSearch;
pub(super) use http::HttpFetch;
pub(super) use tools::WebTools;

use crate::agent::ToolError;
use crate::base::{Code, Failure};

fn provider_error(message: impl Into<String>) -> ToolError {
    ToolError::new(Code::WebProviderError, message)
}

/// Keeps the first `most` characters, and tells whether there were more.
fn cut(text: &mut String, most: usize) -> bool {
    let end = text.char_indices().nth(most).map(|(end, _)| end);
    end.inspect(|&end| text.truncate(end)).is_some()
}

/// A limit of the machine keeps its code, so that it fails the turn.
fn network_error(failure: Failure) -> ToolError {
    if failure.code == Code::MachineLimit { failure.into() } else { provider_error(failure.message) }
}
