//! Delegation: the `subagents` service, and the tools with which a model uses it.

mod child;
mod control;
mod family;
mod report;
mod routes;
mod row;
mod service;
mod tool;

pub(super) use control::{ControlTools, ListTool};
pub(super) use report::ReportTool;
pub(super) use routes::ModelSelection;
pub(super) use row::SubagentTool;
pub(super) use service::{ForkProvider, Runtime, SpawnProvider};
