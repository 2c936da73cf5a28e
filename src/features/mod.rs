//! The built-in rows (config entries implemented in Rust). Each registers things in a scope, as a plugin would.

mod clock;
pub(crate) mod code;
pub(crate) mod commands;
pub(crate) mod context;
mod deepseek;
pub(crate) mod defaults;
mod feature;
pub(crate) mod fs;
pub(crate) mod goal;
mod instructions;
pub(crate) mod jobs;
pub(crate) mod mcp;
pub(crate) mod model;
pub(crate) mod permission;
mod persona;
pub(crate) mod plan;
mod present;
pub(crate) mod presets;
mod project;
mod prompt;
pub(crate) mod providers;
pub(crate) mod questions;
mod ralph;
mod repeats;
mod search;
pub(crate) mod shell;
pub(crate) mod skills;
pub(crate) mod subagent;
mod terminal;
mod todo;
pub(crate) mod web;
mod workflow;

use feature::Feature;
pub(crate) use feature::{Config, Mount, RowKind, need};

pub(crate) const ROWS: &[RowKind] = &[
    RowKind::of::<model::DefaultModel>(),
    RowKind::of::<model::AgentLoop>(),
    RowKind::of::<deepseek::DeepSeek>(),
    RowKind::of::<providers::Providers>(),
    RowKind::of::<prompt::SystemPrompt>(),
    RowKind::of::<persona::Persona>(),
    RowKind::of::<presets::AgentPresets>(),
    RowKind::of::<permission::SandboxPolicy>(),
    RowKind::of::<permission::UserApproval>(),
    RowKind::of::<permission::PermissionPresets>(),
    RowKind::of::<fs::LocalFs>(),
    RowKind::of::<fs::ObservationPolicy>(),
    RowKind::of::<fs::FileTools>(),
    RowKind::of::<search::SearchTools>(),
    RowKind::of::<shell::LocalShell>(),
    RowKind::of::<shell::BashTool>(),
    RowKind::of::<shell::WorkingDirectoryTool>(),
    RowKind::of::<terminal::TerminalBash>(),
    RowKind::of::<terminal::PersistentBash>(),
    RowKind::of::<fs::EditorTool>(),
    RowKind::of::<jobs::LocalJobs>(),
    RowKind::of::<jobs::JobTools>(),
    RowKind::of::<context::LocalSpill>(),
    RowKind::of::<context::SpillPolicy>(),
    RowKind::of::<context::CompactionConfig>(),
    RowKind::of::<context::CompactCommand>(),
    RowKind::of::<context::Pruner>(),
    RowKind::of::<web::Web>(),
    RowKind::of::<web::DeepSeekSearch>(),
    RowKind::of::<web::HttpFetch>(),
    RowKind::of::<web::WebTools>(),
    RowKind::of::<instructions::AgentInstructions>(),
    RowKind::of::<mcp::McpClient>(),
    RowKind::of::<mcp::McpResources>(),
    RowKind::of::<skills::SkillFilesystem>(),
    RowKind::of::<skills::SkillTool>(),
    RowKind::of::<todo::TodoTool>(),
    RowKind::of::<goal::Goals>(),
    RowKind::of::<goal::RoundDriver>(),
    RowKind::of::<goal::GoalTools>(),
    RowKind::of::<goal::GoalCommand>(),
    RowKind::of::<plan::PlanMode>(),
    RowKind::of::<questions::AskTool>(),
    RowKind::of::<present::PresentTool>(),
    RowKind::of::<repeats::RepeatReminder>(),
    RowKind::of::<clock::TimeContext>(),
    RowKind::of::<code::Runtime>(),
    RowKind::of::<code::Tools>(),
    RowKind::of::<code::ToolPresentation>(),
    RowKind::of::<subagent::Runtime>(),
    RowKind::of::<subagent::SpawnProvider>(),
    RowKind::of::<subagent::ForkProvider>(),
    RowKind::of::<subagent::ModelSelection>(),
    RowKind::of::<subagent::SubagentTool>(),
    RowKind::of::<subagent::ControlTools>(),
    RowKind::of::<subagent::ListTool>(),
    RowKind::of::<subagent::ReportTool>(),
    RowKind::of::<ralph::RalphTool>(),
    RowKind::of::<workflow::Engine>(),
    RowKind::of::<workflow::WorkflowTool>(),
];
