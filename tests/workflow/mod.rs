//! Workflow scripts and their runs.

mod branch;
mod checks;
mod commands;
mod dry_run;
mod reports;
mod runs;
mod saved;
mod scripts;
mod worktrees;
