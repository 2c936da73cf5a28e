//! The flags that several commands share.

use std::path::PathBuf;

use clap::Args;

use crate::harness::Choices;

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
