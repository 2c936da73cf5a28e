//! Lets a workflow or a front end limit and record what the file tools write.

use async_trait::async_trait;

use super::Target;
use crate::agent::{Agent, ToolError};
use crate::sandbox::Policy;

/// A write that a file tool is about to make.
pub(crate) struct PendingEdit<'a> {
    pub target: &'a Target,
    /// `None` if the file does not exist.
    pub before: Option<&'a [u8]>,
    pub after: &'a [u8],
    /// The policy that the write will have.
    pub policy: &'a mut Policy,
}

#[async_trait]
pub(crate) trait EditHook: Send + Sync {
    /// An error stops the write.
    async fn before_write(&self, agent: &Agent, edit: &mut PendingEdit<'_>) -> Result<(), ToolError>;
}
