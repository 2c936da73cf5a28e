//! `qdsh preset check`: starts an agent of the preset, and shows what its first request would hold.

use std::slice;

use crate::agent::{Assembly, Part};
use crate::base::Failure;
use crate::cli::{App, Error, Exit, terminal};
use crate::harness::presets::Catalog;
use crate::harness::{Choices, Harness, audit};
use crate::llm::estimate_tokens;
use crate::plugin::Audited;

pub(super) async fn run(app: &App, preset: String) -> Result<Exit, Error> {
    app.with_harness(async |harness| {
        // An unknown preset is a usage error, not a failed check.
        Catalog::of(&harness.host).choose(&preset, &app.env.cwd)?;
        let report = app.unless_interrupted(examine(harness, preset)).await?;
        terminal::print(&report.map_err(|error| Error { exit: Exit::Failed, ..error })?)?;
        Ok(Exit::Done)
    })
    .await
}

async fn examine(harness: &Harness, preset: String) -> Result<String, Error> {
    harness.host.scope.add(Audited);
    let mut spec = harness.spec(&Choices { preset: Some(preset), ..Choices::default() }).await?;
    let logs = tempfile::tempdir()?;
    spec.logs = logs.path().to_owned();
    let agent = harness.start(spec, |_| {}).await?;
    agent.settle().await;
    let assembly = agent.assemble().await?;
    audit(&harness.host, &agent.scope).await?;
    let tools = assembly.tools.iter().map(|tool| {
        (tool.name.clone(), estimate_tokens(&serde_json::to_string(tool).expect("a schema is JSON")))
    });
    let tables = [
        ("Tools", tools.collect()),
        ("Prompt sections", costs(&assembly, &assembly.sections)?),
        ("Runtime context", costs(&assembly, &assembly.contexts)?),
    ];
    let lines = || tables.iter().flat_map(|(_, lines)| lines);
    let width = lines().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
    let mut report = String::new();
    for (title, lines) in &tables {
        report += &format!("{title}{}\n", if lines.is_empty() { ": none" } else { "" });
        report.extend(lines.iter().map(|(name, tokens)| format!("  {name:width$} {tokens:>6}\n")));
    }
    let total: usize = lines().map(|(_, tokens)| tokens).sum();
    Ok(format!("{report}\nAbout {total} tokens in every request. Sandbox: {}.", agent.mode()))
}

fn costs(assembly: &Assembly, parts: &[Part]) -> Result<Vec<(String, usize)>, Failure> {
    let mut costs = Vec::new();
    for part in parts {
        let text = assembly.render(slice::from_ref(part))?;
        costs.extend((!text.is_empty()).then(|| (part.name.to_string(), estimate_tokens(&text))));
    }
    Ok(costs)
}
