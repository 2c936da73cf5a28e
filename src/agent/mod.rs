//! The agent: its loop, and the scopes through which features and plugins take part in it.
//! This module does not depend on any particular feature.

mod choices;
mod directory;
mod handle;
mod hook;
mod hooks;
mod host;
mod inbox;
mod inheritance;
mod json_text;
mod machine_limit;
mod no_sandbox;
mod notice;
mod overlay;
mod partial;
mod pending;
mod permissions;
mod pipeline;
mod preset_switch;
mod presets;
mod prompt;
mod recording;
mod repetition;
mod replaceable;
mod scope;
mod seen;
mod spec;
mod starting;
mod structure;
#[cfg(test)]
mod tests;
mod tool;
mod toolbox;
mod turn;
mod withhold;

pub(crate) use choices::{MODE_EVENT, restate_choices};
pub(crate) use directory::StaysInWorkspace;
pub(crate) use handle::{Agent, OwnedAgent, Status};
pub(crate) use hook::{Hook, Listener, Next, Order};
pub(crate) use hooks::{
    Approve, Assemble, ChooseRoute, Created, Execute, Generate, PostExecute, PreExecute, PreStep, Prepare,
    Purpose, RequestFailed, TurnStopping, Verdict,
};
pub(crate) use host::{Host, Preset};
pub(crate) use inbox::Queue;
pub(crate) use inheritance::{Inheritance, Installer, MaxDepth};
pub(crate) use notice::{Notice, Observer, Reach};
pub(crate) use overlay::Overlay;
pub(crate) use partial::PartialReply;
pub(crate) use pending::PendingInput;
pub(crate) use permissions::{Approval, MaxSandboxMode, capped};
pub(crate) use pipeline::{Guard, ParallelCalls};
pub(crate) use presets::{Listing, Presets};
pub(crate) use prompt::{Assembly, Compute, Context, NoRuntimeContext, Part, Section, Text, Variable};
pub(crate) use scope::{Registration, Scope, ScopeId, Service};
pub(crate) use seen::NewlySeen;
pub(crate) use spec::Spec;
pub(crate) use starting::StartsInBackground;
pub(crate) use tool::{Call, Effect, Native, NoArgs, Output, Tool, ToolError, ToolResult};
pub(crate) use toolbox::Restriction;
pub(crate) use withhold::WITHHELD;
