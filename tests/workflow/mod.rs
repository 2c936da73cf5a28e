//! Workflow scripts and their runs.

mod dry_run;
mod reports;
mod runs;
mod saved;
mod scripts;
mod worktrees;
