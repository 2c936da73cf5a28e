//! `qdsh plugin`: the packages of a profile.

use clap::{Args, Subcommand, ValueEnum};
use serde_json::json;

use super::{App, Error, Exit, terminal};
use crate::base::Problem;
use crate::config::{Frontend, Profile};
use crate::harness;
use crate::install::{self, PackageRequest, TargetProfile};

#[derive(Subcommand)]
pub(super) enum Command {
    /// Install or update packages, creating the profile if need be. No install script runs
    #[command(visible_alias = "install")]
    #[command(after_help = "Example:\n  qdsh plugin add ./my-bundle --profile work")]
    Add {
        /// ./FOLDER, ./FILE.tgz, a git URL, github:OWNER/REPO[#REF] or NAME[@VERSION]
        #[arg(required = true, value_name = "SOURCE")]
        sources: Vec<String>,
        #[command(flatten)]
        pnpm: PnpmFlags,
    },
    /// Remove packages and their layers
    #[command(visible_aliases = ["rm", "uninstall"])]
    #[command(after_help = "Example:\n  qdsh plugin remove my-bundle")]
    Remove {
        #[arg(required = true, value_name = "NAME")]
        names: Vec<String>,
        #[command(flatten)]
        pnpm: PnpmFlags,
    },
    /// Show the installed packages, and where each came from
    #[command(visible_alias = "ls")]
    #[command(after_help = "Example:\n  qdsh plugin list --profile web")]
    List,
    /// Show what asks for a package
    #[command(after_help = "Example:\n  qdsh plugin why my-bundle")]
    Why { name: String },
}

// `dsh plugin` passes its flags to pnpm, so install guides and plugin markets give these.
#[derive(Args)]
pub(super) struct PnpmFlags {
    /// Change the profile itself, as qdsh always does
    #[arg(short = 'w', long = "workspace-root")]
    _workspace_root: bool,
    /// How results are printed
    #[arg(long, value_enum, default_value = "default", value_name = "FORMAT")]
    reporter: Reporter,
}

#[derive(Clone, Copy, ValueEnum)]
enum Reporter {
    Default,
    Ndjson,
}

impl Reporter {
    fn line(self, message: String) -> String {
        match self {
            Self::Default => message,
            Self::Ndjson => json!({ "level": "info", "name": "qdsh", "message": message }).to_string(),
        }
    }
}

pub(super) async fn run(app: &App, command: Command) -> Result<Exit, Error> {
    if !app.launcher.patch.is_empty() {
        return Err(Error::usage("`qdsh plugin` changes a profile, and takes no --patch"));
    }
    let profile = app.launcher.profile.as_deref().unwrap_or(Frontend::Headless.name());
    let target = TargetProfile::open(&app.env.home, profile)?;
    match command {
        Command::Add { sources, pnpm } => add(app, &target, &sources, pnpm.reporter).await?,
        Command::Remove { names, pnpm } => {
            target.remove(&names)?;
            let removed = format!("removed {} from the profile `{profile}`", names.join(", "));
            terminal::print(&pnpm.reporter.line(removed))?;
        }
        Command::List => match target.list()?.as_slice() {
            [] => app.terminal.say(&format!("the profile `{profile}` has no packages")),
            packages => terminal::print(&terminal::sanitize(&packages.join("\n")))?,
        },
        Command::Why { name } => terminal::print(&install::why(&target, &name).map_err(failed)?.join("\n"))?,
    }
    Ok(Exit::Done)
}

async fn add(app: &App, target: &TargetProfile, sources: &[String], reporter: Reporter) -> Result<(), Error> {
    let wanted = sources
        .iter()
        .map(|text| PackageRequest::parse(text, &app.env.cwd))
        .collect::<Result<Vec<_>, _>>()?;
    let trees = app.unless_interrupted(install::fetch(&app.env, target, &wanted)).await?.map_err(failed)?;
    let is_new = !target.exists();
    target.add(&trees).map_err(failed)?;
    if is_new {
        app.terminal.say(&format!("created {}", target.dir.display()));
    }
    // The packages are installed by now. A fault elsewhere in the profile is for its next start to report.
    let home = &app.env.home;
    let layers = Profile::load(home, &target.name)
        .and_then(|profile| harness::layers(home, &profile, &[]))
        .unwrap_or_default();
    for tree in trees {
        terminal::print(&reporter.line(format!("added {tree} to the profile `{}`", target.name)))?;
        if !tree.is_bundle() {
            app.env
                .warnings
                .warn(format!("{} has no `dsh.bundle`, so it loads only if a row names it", tree.name));
        }
        if let Some(unused) =
            layers.iter().filter_map(|layer| layer.unused_bundle()).find(|bundle| bundle.name == tree.name)
        {
            app.env.warnings.warn(&unused.problem);
        }
    }
    Ok(())
}

fn failed(problem: Problem) -> Error {
    Error::new(Exit::Failed, problem)
}
