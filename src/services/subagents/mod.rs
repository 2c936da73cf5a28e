//! Children that a model or a plugin starts, as opposed to those of a workflow.

mod background;
mod child;
mod descriptor;
mod events;
mod external;
mod program;
mod provider;
mod report;
mod seed;
mod service;

pub(crate) use background::{child_summaries, track_children};
pub(crate) use child::{
    AgentOptions, ChildConfig, Request, SubagentMarker, add_literal_persona, add_persona, may_delegate,
};
pub(crate) use descriptor::one_shot_descriptor;
pub(crate) use events::{Ended, RunStarted};
pub(crate) use program::{Driver, Program, ProgramReport, ProgramTool, RunProgram};
pub(crate) use provider::{Answer, ExternalProvider, ExternalRun, SubagentProvider};
pub(crate) use report::{Delivery, Parent};
pub(crate) use seed::{END_OF_SEED, Seed};
pub(crate) use service::{ListedChild, Run, Subagents};
