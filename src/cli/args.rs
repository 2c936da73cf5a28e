//! The arguments. As in dsh, launcher flags come first, and `qdsh NAME` means `qdsh --profile NAME`.

use clap::{CommandFactory, Parser, Subcommand};

use super::flags::{AgentFlags, Launcher};
use super::{config, headless, workflow};

/// Runs coding agents and workflow scripts. Compatible with DeepSeek Harness.
#[derive(Parser)]
#[command(
    name = "qdsh",
    version,
    override_usage = "qdsh [OPTIONS] [CHAT OPTIONS] [MESSAGE]\n       qdsh [OPTIONS] <COMMAND>\n       qdsh [OPTIONS] <PROFILE> [APP ARGS]",
    after_help = "Examples:\n  qdsh\n  qdsh 'Fix the test'\n  qdsh --continue\n  qdsh headless 'Explain this repository'\n  qdsh workflow run audit --files 'src/**/*.rs'"
)]
pub(super) struct Cli {
    #[command(flatten)]
    pub launcher: Launcher,
    #[command(flatten, next_help_heading = "Chat options")]
    pub chat: super::chat::Args,
    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Talk with an agent in the terminal; this is what `qdsh` alone does
    #[command(after_help = "Example:\n  qdsh --profile work chat --permission read-only")]
    Chat(super::chat::Args),
    /// Run one task and print the answer
    Headless(headless::Args),
    /// Run a script that fans work out to many agents
    #[command(subcommand, after_help = "Example:\n  qdsh workflow run audit --files 'src/**/*.rs'")]
    Workflow(workflow::Command),
    /// Serve sessions and runs to a browser
    Web(super::web::Args),
    /// List, read, fork and import stored sessions
    #[command(subcommand, after_help = "Example:\n  qdsh session list")]
    Session(super::session::Command),
    /// Check the configuration, the key, the sandbox and the skills
    Doctor(super::doctor::Args),
    /// List the models with their limits and prices, and say which providers have a key
    Models(super::models::Args),
    /// Sign in to a provider in a browser
    Login(super::login::Args),
    /// Delete the tokens that `login` stored
    #[command(after_help = "Example:\n  qdsh logout openai-codex")]
    Logout { provider: super::login::Provider },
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

pub(super) fn completions(shell: clap_complete::Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "qdsh", &mut script);
    String::from_utf8_lossy(&script).trim_end().to_owned()
}
