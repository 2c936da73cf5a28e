//! The protocols that providers speak. Each folder encodes a request and assembles a reply from a stream.

pub(super) mod anthropic;
pub(super) mod chat_completions;
pub(super) mod converse;
pub(super) mod responses;
