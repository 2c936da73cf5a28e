//! The arguments. As in dsh, launcher flags come first, and `qdsh NAME` means `qdsh --profile NAME`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use super::{headless, workflow};
use crate::compose::Choices;

/// Runs coding agents and workflow scripts. Compatible with DeepSeek Harness.
#[derive(Parser)]
#[command(
    name = "qdsh",
    version,
    after_help = "Example:\n  qdsh workflow run examples/audit.js --files 'src/**/*.rs'"
)]
pub(super) struct Cli {
    #[command(flatten)]
    pub launcher: Launcher,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Args)]
pub(super) struct Launcher {
    /// Apply this patch on top of the configuration; may be repeated
    #[arg(long, global = true, value_name = "FILE")]
    pub patch: Vec<PathBuf>,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Run one task and print the answer
    Headless(headless::Args),
    /// Run a script that fans work out to many agents
    #[command(subcommand)]
    Workflow(workflow::Command),
    /// Check the configuration, the key, the sandbox and the skills
    Doctor,
    /// List and check skills
    #[command(subcommand)]
    Skill(super::skill::Command),
}

#[derive(Args)]
pub(super) struct AgentFlags {
    /// read-only, workspace-write, danger-full-access, or a preset of your own [env: DSH_PERMISSION_MODE]
    #[arg(long, value_name = "NAME")]
    permission: Option<String>,
    /// The model to use in place of the default
    #[arg(long, value_name = "[PROVIDER/]MODEL")]
    model: Option<String>,
}

impl From<AgentFlags> for Choices {
    fn from(AgentFlags { permission, model }: AgentFlags) -> Self {
        Self { permission, model }
    }
}

impl Cli {
    pub(super) fn from_process() -> Self {
        let mut args: Vec<OsString> = std::env::args_os().collect();
        if args.get(1).is_some_and(|first| first == "--profile") {
            args.remove(1);
        }
        Self::parse_from(args)
    }
}
