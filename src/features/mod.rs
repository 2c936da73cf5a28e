//! The built-in rows (config entries implemented in Rust). Each registers things in a scope, as a plugin would.

mod clock;
pub(crate) mod code;
pub(crate) mod context;
pub(crate) mod cordis;
mod deepseek;
mod feature;
mod fs;
mod goal;
pub(crate) mod hooks;
mod instructions;
mod jobs;
pub(crate) mod lsp;
pub(crate) mod mcp;
mod model;
mod permission;
mod persona;
pub(crate) mod plan;
mod present;
pub(crate) mod presets;
mod programs;
mod project;
mod prompt;
pub(crate) mod providers;
mod questions;
mod ralph;
mod repeats;
pub(crate) mod schedule;
mod search;
mod session_query;
mod shell;
pub(crate) mod skills;
mod subagent;
pub(crate) mod terminal;
mod todo;
mod web;
pub(crate) mod workflow;

use feature::Feature;
pub(crate) use feature::{Config, Mount, RowKind};

use crate::services;

pub(crate) const ROWS: &[RowKind] = &[
    RowKind::of::<services::defaults::DefaultModel>(),
    RowKind::of::<model::AgentLoop>(),
    RowKind::of::<deepseek::DeepSeek>(),
    RowKind::of::<providers::Providers>(),
    RowKind::of::<prompt::SystemPrompt>(),
    RowKind::of::<persona::Persona>(),
    RowKind::of::<presets::AgentPresets>(),
    RowKind::of::<permission::SandboxPolicy>(),
    RowKind::of::<permission::UserApproval>(),
    RowKind::of::<services::permission::PermissionPresets>(),
    RowKind::of::<fs::LocalFs>(),
    RowKind::of::<services::fs::observed::ObservationPolicy>(),
    RowKind::of::<fs::FileTools>(),
    RowKind::of::<search::SearchTools>(),
    RowKind::of::<shell::LocalBash>(),
    RowKind::of::<shell::LocalPwsh>(),
    RowKind::of::<shell::BashTool>(),
    RowKind::of::<shell::PwshTool>(),
    RowKind::of::<shell::WorkingDirectoryTool>(),
    RowKind::of::<terminal::Terminals>(),
    RowKind::of::<terminal::Terminal>(),
    RowKind::of::<terminal::TerminalTools>(),
    RowKind::of::<terminal::PersistentBash>(),
    RowKind::of::<terminal::PersistentPwsh>(),
    RowKind::of::<fs::EditorTool>(),
    RowKind::of::<jobs::LocalJobs>(),
    RowKind::of::<jobs::JobTools>(),
    RowKind::of::<context::LocalSpill>(),
    RowKind::of::<context::SpillPolicy>(),
    RowKind::of::<context::CompactionConfig>(),
    RowKind::of::<context::CompactCommand>(),
    RowKind::of::<context::Pruner>(),
    RowKind::of::<services::web::Web>(),
    RowKind::of::<web::DeepSeekSearch>(),
    RowKind::of::<web::HttpFetch>(),
    RowKind::of::<web::WebTools>(),
    RowKind::of::<instructions::AgentInstructions>(),
    RowKind::of::<lsp::LspService>(),
    RowKind::of::<lsp::StdioServers>(),
    RowKind::of::<lsp::LspTool>(),
    RowKind::of::<mcp::McpClient>(),
    RowKind::of::<mcp::McpResources>(),
    RowKind::of::<skills::SkillFilesystem>(),
    RowKind::of::<skills::SkillTool>(),
    RowKind::of::<services::session_query::SessionQuery>(),
    RowKind::of::<session_query::SessionTools>(),
    RowKind::of::<todo::TodoTool>(),
    RowKind::of::<services::goals::Goals>(),
    RowKind::of::<goal::RoundDriver>(),
    RowKind::of::<goal::GoalTools>(),
    RowKind::of::<goal::GoalCommand>(),
    RowKind::of::<plan::PlanMode>(),
    RowKind::of::<questions::AskTool>(),
    RowKind::of::<present::PresentTool>(),
    RowKind::of::<repeats::RepeatReminder>(),
    RowKind::of::<hooks::ClaudeCodeHooks>(),
    RowKind::of::<hooks::CodexHooks>(),
    RowKind::of::<clock::TimeContext>(),
    RowKind::of::<schedule::Scheduler>(),
    RowKind::of::<cordis::CordisTools>(),
    RowKind::of::<code::Runtime>(),
    RowKind::of::<code::Tools>(),
    RowKind::of::<code::ToolPresentation>(),
    RowKind::of::<subagent::Runtime>(),
    RowKind::of::<subagent::SpawnProvider>(),
    RowKind::of::<subagent::ForkProvider>(),
    RowKind::of::<programs::AcpRow>(),
    RowKind::of::<programs::CodexRow>(),
    RowKind::of::<programs::ClaudeCodeRow>(),
    RowKind::of::<subagent::ModelSelection>(),
    RowKind::of::<subagent::SubagentTool>(),
    RowKind::of::<subagent::ControlTools>(),
    RowKind::of::<subagent::ListTool>(),
    RowKind::of::<subagent::ReportTool>(),
    RowKind::of::<ralph::RalphTool>(),
    RowKind::of::<workflow::Engine>(),
    RowKind::of::<workflow::WorkflowTool>(),
];
