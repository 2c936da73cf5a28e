//! `qdsh doctor`: what a run would use, and what would go wrong. It shows no key, and sends no request
//! without `--live`.

mod live;

use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::num::NonZeroU32;
use std::time::Duration;

use super::exit::{Error, Exit};
use super::{App, terminal};
use crate::agent::{Listing, Spec};
use crate::base::{Environment, Problem, Problems, os};
use crate::config::Settings;
use crate::harness::{self, CheckedPreset, Choices, Diagnosis, Harness};
use crate::sandbox::{self, Mode};
use crate::services::permission::PermissionPresets;
use crate::services::shell::{Dialect, KeyName};
use crate::services::skills;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  qdsh doctor\n  qdsh doctor --live --model anthropic/claude-sonnet-5-6")]
pub(super) struct Args {
    /// Also send the model three short requests, and say what works and what it cost
    #[arg(long)]
    live: bool,
    /// The model to check in place of the default
    #[arg(long, value_name = "[PROVIDER/]MODEL")]
    model: Option<String>,
    /// How long each live request may take, with its retries
    #[arg(long, value_name = "SECONDS", default_value = "120", requires = "live")]
    timeout: NonZeroU32,
}

pub(super) async fn run(app: &App, args: Args) -> Result<Exit, Error> {
    let sections = app.unless_interrupted(examine(app, &args)).await?;
    let faults: usize = sections.iter().map(|section| section.faults).sum();
    let report: String = sections.iter().map(|section| format!("{section}\n")).collect();
    terminal::print(&terminal::sanitize(&format!("{report}Faults: {faults}")))?;
    Ok(if faults == 0 { Exit::Done } else { Exit::Failed })
}

async fn examine(app: &App, args: &Args) -> Vec<Section> {
    let env = &*app.env;
    let mut configuration = layers(app);
    let Diagnosis { mounted, plugins } = diagnose(app, args)
        .await
        .unwrap_or_else(|problems| Diagnosis { mounted: Err(problems), plugins: Vec::new() });
    let mounted = mounted.map_err(|problems| configuration.fault_each(problems.0));
    let mut sections = vec![home(env), configuration];
    // A plugin that does not start is already a fault of the configuration.
    sections.extend((!plugins.is_empty()).then(|| Section { entries: plugins, ..Section::new("Plugins") }));
    sections.extend(os::WINDOWS.then(|| powershell(env)));
    match &mounted {
        Ok((harness, spec)) => {
            sections.extend([
                model(env, spec),
                sandbox_section(Some(spec)),
                permissions(spec),
                presets(harness).await,
                skills(spec).await,
            ]);
            if args.live {
                sections.push(live_section(app, spec, args).await);
            }
        }
        Err(()) => {
            let mut rest = Section::new("Everything else");
            rest.fact("not checked until the configuration loads");
            sections.extend([sandbox_section(None), rest]);
        }
    }
    sections
}

async fn diagnose(app: &App, args: &Args) -> Result<Diagnosis, Problems> {
    let choices = Choices { model: args.model.clone(), ..Choices::default() };
    harness::diagnose(&app.env, app.profile()?, &app.launcher.patch, &choices).await
}

fn home(env: &Environment) -> Section {
    let mut section = Section::new("Home");
    let root = env.home.root();
    section.fact(format_args!("{}{}", root.display(), if root.exists() { "" } else { " (not created yet)" }));
    // Sessions go in the state folder, which is created under the nearest folder that exists.
    let state = env.home.state();
    if let Some(nearest) = state.ancestors().find(|folder| folder.exists())
        && (!nearest.is_dir() || !os::is_writable(nearest))
    {
        let problem = Problem::new(format!("{} is not a folder that you can write in", nearest.display()));
        section.fault(problem.fix("make it one, or set DSH_HOME to another folder"));
    }
    section.fault_each(env.check_credentials().err());
    section
}

fn layers(app: &App) -> Section {
    let mut section = Section::new("Layers, lowest first");
    // Mounting reports whatever goes wrong here.
    let layers =
        app.profile().and_then(|profile| harness::layers(&app.env.home, &profile, &app.launcher.patch));
    for layer in layers.unwrap_or_default() {
        if let Some(file) = layer.file() {
            section.fact(format_args!("{}: {}", layer.role, file.name));
        }
    }
    if let Some(path) = Settings::path(&app.env.home) {
        section.fact(format_args!("settings: {}", path.display()));
    }
    section
}

fn model(env: &Environment, Spec { preset, route, .. }: &Spec) -> Section {
    let mut section = Section::new("Model");
    section.fact(format_args!("{}/{}", route.provider, route.model));
    let names: BTreeSet<_> = preset.scope.all().into_iter().map(|KeyName(name)| name).collect();
    for name in names {
        match env.find_credential(&name) {
            Some((_, Some(file))) => section.fact(format_args!("{name} comes from {}", file.display())),
            Some((_, None)) => section.fact(format_args!("{name} comes from the environment")),
            None => {}
        }
    }
    let usable = preset.scope.provider(&route.provider).and_then(|provider| provider.adapter.check(route));
    section.fault_each(usable.err().map(|failure| failure.message));
    section
}

async fn live_section(app: &App, spec: &Spec, args: &Args) -> Section {
    let mut section = Section::new("Live exchange");
    match spec.check_route().and_then(|()| spec.preset.scope.provider(&spec.route.provider)) {
        Ok(provider) => {
            let time_limit = Duration::from_secs(args.timeout.get().into());
            live::Exchange::new(&provider, &spec.route, time_limit, &app.terminal).run(&mut section).await;
        }
        Err(_) => section.fact("not tried, because of the fault under Model"),
    }
    section
}

/// Windows has two, which differ in what they accept.
fn powershell(env: &Environment) -> Section {
    let mut section = Section::new("PowerShell");
    match Dialect::Pwsh.find(env) {
        Ok(program) => section.fact(program.display()),
        Err(error) => section.fault(error),
    }
    section
}

fn sandbox_section(spec: Option<&Spec>) -> Section {
    let mut section = Section::new("Sandbox");
    let mode = spec.map(|spec| spec.permissions.sandbox);
    match sandbox::describe() {
        Ok(back_end) => section.fact(back_end),
        Err(reason) if sandbox::missing().is_some() => return no_sandbox(section, &reason, mode),
        Err(reason) if mode == Some(Mode::DangerFullAccess) => section.fact(reason),
        Err(reason) => section.fault(
            Problem::new(format!("confined commands will be refused: {reason}"))
                .fix("inside a container that you can throw away, use --permission danger-full-access"),
        ),
    }
    if let Some(mode) = mode {
        let strength = match mode {
            Mode::ReadOnly => "commands cannot write; reading and the network stay open",
            Mode::WorkspaceWrite => "commands write only in the workspace; reading and the network stay open",
            Mode::DangerFullAccess => "commands are not confined",
        };
        section.fact(format_args!("{mode} by default: {strength}"));
    }
    section
}

fn no_sandbox(mut section: Section, reason: &str, mode: Option<Mode>) -> Section {
    let finding = format!("there is no sandbox: {reason}");
    if mode == Some(Mode::DangerFullAccess) {
        section.fact(finding);
        section.fact("danger-full-access by default: commands are not confined");
    } else {
        section
            .fault(Problem::new(finding).fix("approve each command, or use --permission danger-full-access"));
        section
            .fact("each command needs approval, and is refused where nobody can be asked, as in a workflow");
    }
    section
}

fn permissions(spec: &Spec) -> Section {
    let mut section = Section::new("Permission presets");
    for (id, choice) in &PermissionPresets::of(&spec.preset.scope).presets {
        section.fact(format_args!("{id}: {choice}"));
    }
    section
}

async fn presets(harness: &Harness) -> Section {
    let mut section = Section::new("Presets");
    for CheckedPreset { listing, faults, .. } in harness.check_presets().await {
        let Listing { id, origin, is_default, .. } = listing;
        section.fact(format_args!("{id}{}: {origin}", if is_default { " (default)" } else { "" }));
        section.fault_each(faults);
    }
    section
}

async fn skills(spec: &Spec) -> Section {
    let mut section = Section::new("Skills");
    let survey = skills::survey(&spec.preset.scope, &spec.cwd).await;
    section.fact(format_args!("{} usable; `qdsh skill list` shows them", survey.skills.len()));
    section.fault_each(survey.problems);
    section
}

struct Section {
    title: &'static str,
    entries: Vec<String>,
    faults: usize,
}

impl Section {
    fn new(title: &'static str) -> Self {
        Self { title, entries: Vec::new(), faults: 0 }
    }

    fn fact(&mut self, fact: impl Display) {
        self.entries.push(fact.to_string());
    }

    fn fault(&mut self, fault: impl Display) {
        self.entries.push(format!("fault: {fault}"));
        self.faults += 1;
    }

    fn fault_each(&mut self, faults: impl IntoIterator<Item = impl Display>) {
        faults.into_iter().for_each(|fault| self.fault(fault));
    }
}

impl Display for Section {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.title)?;
        let mut lines = self.entries.iter().flat_map(|text| text.lines());
        lines.try_for_each(|line| writeln!(f, "  {line}"))
    }
}
