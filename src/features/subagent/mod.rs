//! Delegation: the `subagents` service, and the tools with which a model uses it.

mod child;
mod control;
mod family;
mod news;
mod report;
mod routes;
mod row;
mod service;
mod tool;

pub(crate) use child::{ChildConfig, Request, SubagentProvider};
pub(super) use control::{ControlTools, ListTool};
pub(crate) use family::child_summaries;
pub(crate) use news::{Ended, RunStarted};
pub(super) use report::ReportTool;
pub(super) use routes::ModelSelection;
pub(crate) use row::AgentOptions;
pub(super) use row::SubagentTool;
pub(crate) use service::Subagents;
pub(super) use service::{ForkProvider, Runtime, SpawnProvider};
