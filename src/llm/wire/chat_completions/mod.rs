//! The Chat Completions dialect.

mod assembly;
mod calls;
mod chunk;
mod details;
mod encode;
#[cfg(test)]
mod tests;
mod text;

pub(in crate::llm) use assembly::Assembly;
pub(in crate::llm) use encode::encode;

/// Where requests go, below the base URL.
pub(in crate::llm) const PATH: &str = "chat/completions";

/// The lists in a payload: OpenRouter's entries, and for each tool call Gemini's object or null.
const REASONING_DETAILS: &str = "reasoning_details";
const EXTRA_CONTENT: &str = "extra_content";
