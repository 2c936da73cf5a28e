//! OpenAI's Responses dialect, with nothing stored on the server.

mod assembly;
mod encode;
mod event;

pub(in crate::llm) use assembly::Assembly;
pub(in crate::llm) use encode::encode;

/// Where requests go, below the base URL.
pub(in crate::llm) const PATH: &str = "responses";

/// The list in a payload that outlines the reply's output: each reasoning item whole, and the `type`, `id` and
/// `phase` of the others. Their text is only in the message, so what a plugin rewrites there stays rewritten.
const OUTLINE: &str = "output";
