//! The Chat Completions dialect.

mod assembly;
mod calls;
mod chunk;
mod encode;
#[cfg(test)]
mod tests;

pub(super) use assembly::Assembly;
pub(super) use encode::encode;

/// Where requests go, below the base URL.
pub(super) const PATH: &str = "chat/completions";
