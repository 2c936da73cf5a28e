//! The Anthropic Messages dialect.

mod assembly;
mod encode;
#[cfg(test)]
mod tests;

pub(super) use assembly::Assembly;
pub(super) use encode::encode;

pub(crate) const VERSION: &str = "2023-06-01";

/// Marks a signature that is the whole of a redacted thinking block. Real ones are base64.
const REDACTED: &str = "redacted:";
