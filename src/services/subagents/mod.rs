//! Children that a model or a plugin starts, as opposed to those of a workflow.

mod background;
mod child;
mod events;
mod report;
mod service;

pub(crate) use background::{child_summaries, track_children};
pub(crate) use child::{
    AgentOptions, ChildConfig, Request, SubagentMarker, SubagentProvider, add_literal_persona, add_persona,
    may_delegate,
};
pub(crate) use events::{Ended, RunStarted};
pub(crate) use report::{Delivery, Parent};
pub(crate) use service::{ListedChild, Run, Subagents};
