//! `qdsh workflow run --dry-run`: shows what a run would start.

use std::sync::Arc;

use indexmap::IndexSet;
use indicatif::HumanCount;

use super::input::quoted;
use super::result::ResultFlags;
use crate::base::{SourceFile, counted};
use crate::cli::terminal::one_line;
use crate::cli::{App, Error, Exit};
use crate::workflow::{BranchOptions, DryRun, Phase, ROUNDS, Stop, Tally, dollars};

const SHOWN_LOGS: usize = 20;
const SHOWN_PROMPTS: usize = 3;
const SHOWN_COMMANDS: usize = 10;
const PROMPT_CHARS: usize = 300;

/// Prints the summary on stderr, and the script's result on stdout.
pub(super) fn report(
    app: &App,
    file: &Arc<SourceFile>,
    DryRun { result, tally }: DryRun,
    branch: Option<&BranchOptions>,
    flags: &ResultFlags,
) -> Result<Exit, Error> {
    app.terminal.say(&summary_lines(&tally).join("\n"));
    if let Some(BranchOptions { name, check, setup, .. }) = branch {
        app.terminal.say(&format!("The changes would land on {name}."));
        for (what, given) in [("set-up", setup), ("check", check)] {
            given.iter().for_each(|given| {
                app.terminal.say(&format!("  {what}: {}", excerpt(&given.command.to_string())))
            });
        }
    }
    for (line, why) in &tally.mismatches {
        let place = line.map_or_else(|| file.name.clone(), |line| format!("{}:{line}", file.name));
        app.env.warnings.warn(format_args!(
            "{place}: no value was found that matches the schema, so the answer breaks it: {why}"
        ));
    }
    for group in tally.throws.failures() {
        app.terminal.say(&one_line(&format!("failed: {group}")));
    }
    let value = result.map_err(|stop| {
        let cause = match stop {
            Stop::Script(fault) => quoted(file, fault).to_string(),
            Stop::TooManyAgents(_) => format!(
                "{stop}\nThe counts go only this far. If a loop waits for a certain answer, made-up ones may never end it."
            ),
            _ => stop.to_string(),
        };
        Error::new(Exit::Failed, cause)
    })?;
    flags.print(&value)?;
    Ok(if tally.throws.has_failures() { Exit::Partial } else { Exit::Done })
}

fn summary_lines(tally: &Tally) -> Vec<String> {
    let mut lines: Vec<_> =
        tally.logs.iter().take(SHOWN_LOGS).map(|text| format!("log: {}", excerpt(text))).collect();
    if tally.logs.len() > SHOWN_LOGS {
        lines.push(format!("log: and {} more", tally.logs.len() - SHOWN_LOGS));
    }
    for (title, phase) in &tally.phases {
        let title = if title.is_empty() { "(no phase)" } else { title };
        let models = phase.models.iter().map(String::as_str).collect::<Vec<_>>().join(", ");
        let agents = (phase.agents > 0).then(|| format!("{} on {models}", size(&[phase])));
        let commands = (phase.commands > 0).then(|| counted(phase.commands, "command"));
        let counts: Vec<_> = agents.into_iter().chain(commands).collect();
        lines.push(one_line(&format!("{title}: {}", counts.join("; "))));
        lines.extend(
            phase.command_lines.iter().take(SHOWN_COMMANDS).map(|line| format!("  {}", excerpt(line))),
        );
        if phase.command_lines.len() > SHOWN_COMMANDS {
            lines.push(format!("  and {} more", phase.command_lines.len() - SHOWN_COMMANDS));
        }
        lines.extend(
            phase.prompts.values().take(SHOWN_PROMPTS).map(|prompt| format!("  > {}", excerpt(prompt))),
        );
    }
    if tally.phases.is_empty() {
        lines.push("No child would start.".to_owned());
        return lines;
    }
    let phases: Vec<_> = tally.phases.values().collect();
    lines.extend([
        format!("In all: {}.", size(&phases)),
        "That is each child's first request: system prompt, tools, context and prompt.".to_owned(),
        "Left out: later requests, which send it all again with what the child has read; output; cache discounts.".to_owned(),
        "The answers were made up, with one item in each list. Real ones may start more children, or fewer.".to_owned(),
        "A child that uses tools costs several times as much. With --files, --sample N measures it.".to_owned(),
    ]);
    let unpriced: IndexSet<_> = phases.iter().flat_map(|phase| &phase.unpriced_models).collect();
    lines.extend(
        unpriced.iter().map(|model| one_line(&format!("The cost is unknown, since {model} has no price."))),
    );
    if tally.phases.values().any(|phase| !phase.command_lines.is_empty()) {
        lines.push("No command or check was run. Each was taken to succeed and print nothing.".to_owned());
    }
    if tally.ran_out {
        lines.push(format!(
            "With such answers the script passed --max-agents, so loops got empty ones after {ROUNDS} rounds."
        ));
    }
    lines
}

fn size(phases: &[&Phase]) -> String {
    let agents = counted(phases.iter().map(|phase| phase.agents).sum(), "agent");
    let tokens = HumanCount(phases.iter().map(|phase| phase.tokens).sum());
    let cost: Option<f64> =
        phases.iter().map(|phase| phase.unpriced_models.is_empty().then_some(phase.cost)).sum();
    let cost = cost.map(|cost| format!(" ({})", dollars(cost))).unwrap_or_default();
    format!("{agents}, about {tokens} tokens in{cost}")
}

/// Cuts out the middle of a long prompt, since the part that varies per item usually comes last.
fn excerpt(text: &str) -> String {
    let chars: Vec<_> = one_line(text).chars().collect();
    if chars.len() <= PROMPT_CHARS {
        return String::from_iter(chars);
    }
    let [start, end] =
        [&chars[..PROMPT_CHARS / 2], &chars[chars.len() - PROMPT_CHARS / 2..]].map(String::from_iter);
    format!("{start} … {end}")
}
