//! Amazon Bedrock: the Converse protocol, and AWS credentials.

mod converse;
mod credentials;
pub(super) mod fake;
