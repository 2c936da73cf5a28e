//! Starts as much of a profile as will start, to say of each plugin whether it works and what it lacks.

use std::path::PathBuf;
use std::sync::Arc;

use super::advice::awaited;
use super::audit::StartedPlugin;
use super::layers::{Source, layers};
use super::mounted_rows::{MountedRows, Outcome};
use super::{Choices, Composed, Harness};
use crate::agent::{Scope, Spec};
use crate::base::{Environment, Problems};
use crate::config::{Profile, Row};
use crate::plugin::{Audited, Fault, Gap, Plugins};

pub(crate) struct Diagnosis {
    pub mounted: Result<(Harness, Spec), Problems>,
    /// A verdict on each plugin, with its details indented under it.
    pub plugins: Vec<String>,
}

pub(crate) async fn diagnose(
    env: &Arc<Environment>,
    profile: Profile,
    patches: &[PathBuf],
    choices: &Choices,
) -> Result<Diagnosis, Problems> {
    let (mut problems, mut plugins) = (Problems::default(), Vec::new());
    let mut layers = layers(&env.home, &profile, patches)?;
    layers.retain(|layer| {
        if let Source::Disabled(name) = &layer.source {
            plugins.push(entry(name, "disabled", &[]));
        }
        let Some(bundle) = layer.unused_bundle() else { return true };
        let verdict = if bundle.stops_start { "stops the start" } else { "left out" };
        plugins.push(entry(&bundle.name, verdict, std::slice::from_ref(&bundle.problem.cause)));
        problems.0.extend(bundle.stops_start.then(|| bundle.problem.clone()));
        false
    });
    let mut composed = Composed::new(env, profile, layers)?;
    let audited = |scope: &Scope| drop(scope.add(Audited));
    let (harness, mounted) = loop {
        let (harness, mounted) = Harness::mount_what_can(env.clone(), &composed, audited).await?;
        // A plugin that stops the thread would hide all the others, so they are started again without it.
        let last = harness.host.scope.all::<StartedPlugin>().pop().filter(|_| !harness.is_alive());
        let Some(culprit) = last else { break (harness, mounted) };
        let is_culprit = |row: &Row| row.at.is_same(&culprit.context.row.at);
        let Some(fault) = culprit.fault.as_ref().filter(|_| composed.rows.iter().any(is_culprit)) else {
            break (harness, mounted);
        };
        problems.0.push(culprit.context.fault(fault));
        composed.rows = composed.rows.iter().filter(|row| !is_culprit(row)).cloned().collect();
        plugins.push(report(&Plugins::of(&harness.host), culprit).await);
    };
    problems.0.extend(mounted.err().into_iter().flat_map(|failed| failed.0));
    let spec = match problems.into_result() {
        Ok(()) => harness.spec(choices).await,
        Err(problems) => Err(problems),
    };
    let scope = spec.as_ref().map_or(&harness.host.scope, |spec| &spec.preset.scope).clone();
    for started in scope.all::<StartedPlugin>() {
        plugins.push(report(&Plugins::of(&harness.host), started).await);
    }
    for MountedRows(rows) in scope.all() {
        let disabled =
            rows.iter().filter(|it| matches!(it.outcome, Outcome::Disabled(_)) && it.row.is_plugin());
        plugins.extend(disabled.map(|it| entry(&title(&it.row), "disabled", &[])));
    }
    Ok(Diagnosis { mounted: spec.map(|spec| (harness, spec)), plugins })
}

async fn report(plugins: &Plugins, StartedPlugin { context, plugin, fault }: StartedPlugin) -> String {
    let mut details = Vec::new();
    if let Some(Fault::Failed(cause)) = &fault {
        details.push(cause.clone());
    }
    let audited = match plugin {
        Some(plugin) => plugins.audit(plugin).await,
        None => Ok(Vec::new()),
    };
    let gaps = audited.unwrap_or_else(|failure| {
        details.extend(fault.is_none().then_some(failure.message));
        Vec::new()
    });
    let has_browser_half = gaps.iter().any(|gap| matches!(gap, Gap::Browser { .. }));
    for detail in gaps.into_iter().filter_map(describe) {
        // The error that stopped it is often one of these.
        if !details.iter().any(|said| said.contains(&detail)) {
            details.push(detail);
        }
    }
    let verdict = match (fault.is_some(), details.is_empty(), has_browser_half) {
        (true, _, _) => "does not start",
        (false, true, false) => "works",
        (false, true, true) => "works without its browser half",
        (false, false, false) => "starts, but",
        (false, false, true) => "starts without its browser half, but",
    };
    entry(&title(&context.row), verdict, &details)
}

fn describe(gap: Gap) -> Option<String> {
    Some(match gap {
        Gap::Used { place, member } => format!("lacks {member}, which {place} has used"),
        Gap::Imported { place, member } => format!("lacks {member}, which {place} imports"),
        Gap::Called { place, member } => format!("lacks {member}, which {place} may call"),
        Gap::Replaced { place, member } => format!("replaces {member} for other plugins only, at {place}"),
        Gap::Unheard { place, event } => format!("never gets the event `{event}`, which {place} listens for"),
        Gap::Unresolved(cause) => cause,
        Gap::Waiting(wait) => format!("waits for {}", awaited(&wait)),
        Gap::Browser { .. } => return None,
    })
}

fn title(row: &Row) -> String {
    if row.label() == row.name { row.name.clone() } else { format!("{} ({})", row.label(), row.name) }
}

fn entry(title: &str, verdict: &str, details: &[String]) -> String {
    let lines = details.iter().flat_map(|detail| detail.lines()).flat_map(|line| ["\n  ", line]);
    format!("{title}: {verdict}{}", lines.collect::<String>())
}
