//! The Anthropic Messages dialect.

mod assembly;
mod encode;
#[cfg(test)]
mod tests;

pub(in crate::llm) use assembly::Assembly;
pub(super) use encode::budget;
pub(in crate::llm) use encode::encode;

pub(in crate::llm) const VERSION: &str = "2023-06-01";

/// Prefixes a signature that holds the data of a redacted thinking block. Real signatures are base64, with no colon.
pub(super) const REDACTED: &str = "redacted:";
