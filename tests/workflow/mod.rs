//! Workflow scripts and their runs.

mod agent_types;
mod branch;
mod checks;
mod commands;
mod cost;
mod dry_run;
mod files;
mod gates;
mod land;
mod markdown;
mod reports;
mod reuse;
mod runs;
mod saved;
mod scripts;
mod stages;
mod worktrees;
