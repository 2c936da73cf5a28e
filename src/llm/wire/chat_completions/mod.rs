//! The Chat Completions dialect.

mod assembly;
mod calls;
mod chunk;
mod encode;
#[cfg(test)]
mod tests;

pub(in crate::llm) use assembly::Assembly;
pub(in crate::llm) use encode::encode;

/// Where requests go, below the base URL.
pub(in crate::llm) const PATH: &str = "chat/completions";
