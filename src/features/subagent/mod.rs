//! Delegation: the tools with which a model uses the `subagents` service, and the rows that mount it.

mod control;
mod report;
mod routes;
mod row;
mod runtime;
mod tool;

pub(super) use control::{ControlTools, ListTool};
pub(super) use report::ReportTool;
pub(super) use routes::ModelSelection;
pub(super) use row::SubagentTool;
pub(super) use runtime::{ForkProvider, Runtime, SpawnProvider};
