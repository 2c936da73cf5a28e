//! The arguments. As in dsh, launcher flags come first, and `qdsh NAME` means `qdsh --profile NAME`.

use std::path::PathBuf;

use clap::{Args, CommandFactory, Parser, Subcommand};

use super::{config, headless, workflow};
use crate::harness::Choices;

/// Runs coding agents and workflow scripts. Compatible with DeepSeek Harness.
#[derive(Parser)]
#[command(
    name = "qdsh",
    version,
    override_usage = "qdsh [OPTIONS] [CHAT OPTIONS]\n       qdsh [OPTIONS] <COMMAND>\n       qdsh [OPTIONS] <PROFILE> [APP ARGS]",
    after_help = "Examples:\n  qdsh\n  qdsh headless 'Explain this repository'\n  qdsh workflow run examples/audit.js --files 'src/**/*.rs'"
)]
pub(super) struct Cli {
    #[command(flatten)]
    pub launcher: Launcher,
    #[command(flatten, next_help_heading = "Chat options")]
    pub chat: super::chat::Args,
    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Args, Default)]
pub(super) struct Launcher {
    /// Use the profile in $DSH_HOME/profiles/NAME, or a built-in one [default: headless]
    #[arg(long, global = true, value_name = "NAME")]
    pub profile: Option<String>,
    /// Apply this patch on top of the configuration; may be repeated
    #[arg(long, global = true, value_name = "FILE")]
    pub patch: Vec<PathBuf>,
    /// First create the profile from this built-in one: headless, web, sdk or acp
    #[arg(long, value_name = "NAME", requires = "profile")]
    pub from_default_profile: Option<String>,
    /// Print the rows that all the layers leave, and exit
    #[arg(long, group = "dump")]
    dump_config: bool,
    /// Print the rows of the profile's bundles alone, and exit
    #[arg(long, group = "dump", conflicts_with = "patch")]
    dump_default_config: bool,
    /// Print the JSON Schema of a patch, and exit
    #[arg(long, group = "dump", conflicts_with = "patch")]
    dump_config_schema: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Dump {
    Config,
    Defaults,
    Schema,
}

impl Launcher {
    pub(super) fn dump(&self) -> Option<Dump> {
        (self.dump_config.then_some(Dump::Config))
            .or(self.dump_default_config.then_some(Dump::Defaults))
            .or(self.dump_config_schema.then_some(Dump::Schema))
    }
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Talk with an agent in the terminal; this is what `qdsh` alone does
    #[command(after_help = "Example:\n  qdsh --profile work chat --permission read-only")]
    Chat(super::chat::Args),
    /// Run one task and print the answer
    Headless(headless::Args),
    /// Run a script that fans work out to many agents
    #[command(
        subcommand,
        after_help = "Example:\n  qdsh workflow run examples/audit.js --files 'src/**/*.rs'"
    )]
    Workflow(workflow::Command),
    /// Serve sessions and runs to a browser
    Web(super::web::Args),
    /// List, read and fork stored sessions
    #[command(subcommand, after_help = "Example:\n  qdsh session list")]
    Session(super::session::Command),
    /// Check the configuration, the key, the sandbox and the skills
    #[command(after_help = "Example:\n  qdsh doctor")]
    Doctor,
    /// List, create, check and test presets
    #[command(subcommand, after_help = "Example:\n  qdsh preset list")]
    Preset(super::preset::Command),
    /// List and check skills
    #[command(subcommand, after_help = "Example:\n  qdsh skill list")]
    Skill(super::skill::Command),
    /// Add and remove the bundles and plugins of a profile
    #[command(subcommand, after_help = "Example:\n  qdsh plugin add ./my-bundle")]
    Plugin(super::plugin::Command),
    /// Serve the Python package deepseek-harness-sdk on stdin and stdout
    #[command(
        after_help = "Example, in Python:\n  DeepSeekHarness(dsh_bin=shutil.which('qdsh'), dsh_home='~/.dsh').run('Explain this repository')"
    )]
    Sdk,
    /// Serve an editor over the Agent Client Protocol, on stdin and stdout
    #[command(after_help = "Example, as the editor's agent command:\n  qdsh acp --permission read-only")]
    Acp(AgentFlags),
    /// Look into the configuration
    #[command(subcommand, after_help = "Example:\n  qdsh config explain agent-default-model")]
    Config(config::Command),
    /// Print a script that completes qdsh's commands and flags in a shell
    #[command(after_help = "Example:\n  source <(qdsh completions bash)")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args, Default, PartialEq)]
pub(super) struct AgentFlags {
    /// The preset to run: an id from `qdsh preset list`, or the path of its folder
    #[arg(long, value_name = "ID|DIR")]
    preset: Option<String>,
    /// read-only, workspace-write, danger-full-access, or a preset of your own [env: DSH_PERMISSION_MODE]
    #[arg(long, value_name = "NAME")]
    permission: Option<String>,
    /// The model to use in place of the default
    #[arg(long, value_name = "[PROVIDER/]MODEL")]
    model: Option<String>,
}

impl From<AgentFlags> for Choices {
    fn from(AgentFlags { preset, permission, model }: AgentFlags) -> Self {
        Self { preset, permission, model }
    }
}

pub(super) fn completions(shell: clap_complete::Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "qdsh", &mut script);
    String::from_utf8_lossy(&script).trim_end().to_owned()
}
