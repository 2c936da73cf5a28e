//! The limits of workflow runs, and the `workflow` tool with which a model starts one.

mod cost;
mod engine;
mod start;
mod tool;

pub(super) use engine::Engine;
pub(crate) use start::START_EVENT;
pub(super) use tool::WorkflowTool;
