//! An agent in Markdown, as Claude Code defines it: settings in front matter, and then the persona.

use std::num::NonZeroU32;
use std::sync::{Arc, LazyLock};

use regex::{Captures, Regex};

use super::tools;
use crate::agent::Restriction;
use crate::base::{Position, Problem, SourceFile, Warnings, suggest};
use crate::config::{Entry, FrontMatter, Node};
use crate::workflow::call::Isolation;

/// Ignoring one of these would let the agent do more than its author allowed.
const LIMITING_KEYS: [&str; 4] = ["tools", "disallowedTools", "permissionMode", "hooks"];
/// The permission modes that only decide when Claude Code asks its user. A child has nobody to ask.
const ASKING_MODES: [&str; 4] = ["acceptedits", "auto", "bypasspermissions", "dontask"];

/// Descriptions often hold sample dialogues, whose unindented `user:` lines would be read as keys.
static EXAMPLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)<example>.*?</example>").expect("the pattern is valid"));
/// The start of a line that was probably meant as a key, even if YAML does not read it as one.
static KEY_LIKE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^[\s"']*([A-Za-z][A-Za-z_ -]*?)[\s"']*[:：]"#).expect("the pattern is valid")
});

#[derive(Default)]
pub(in crate::workflow) struct Definition {
    /// How messages name its file.
    pub file: String,
    pub persona: String,
    pub tools: Restriction,
    pub is_read_only: bool,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub max_steps: Option<NonZeroU32>,
    pub isolation: Option<Isolation>,
}

impl Definition {
    /// `available` names the tools of the preset that the agent runs under.
    pub(in crate::workflow) fn parse(
        file: &Arc<SourceFile>,
        available: &[String],
        warnings: &Warnings,
    ) -> Result<Self, Problem> {
        let FrontMatter { lines, body } = FrontMatter::split(file, "agent")?;
        let header = header(file, &lines)?;
        let mut agent = Self { file: file.name.clone(), persona: body, ..Self::default() };
        let (mut seen, mut unused) = (Vec::new(), Vec::new());
        for entry @ Entry { key, at, value } in header.entries() {
            let (name, what) = (canonical(key), format!("`{key}`"));
            if seen.contains(&name) {
                return Err(Problem::new(format!("{what} repeats an earlier key"))
                    .at(at)
                    .fix("keep one of them"));
            }
            match name.as_str() {
                "name" | "description" => {}
                "tools" => agent.tools.allow = Some(tools::allowed(entry, available, warnings)?),
                "disallowedtools" => agent.tools.deny = tools::denied(entry, available, warnings)?,
                "model" => agent.model = value.read(&what)?,
                "effort" => {
                    agent.effort = value.read::<Option<String>>(&what)?.map(|effort| effort.to_lowercase())
                }
                "maxturns" => agent.max_steps = value.read(&what)?,
                "isolation" => agent.isolation = value.read(&what)?,
                "permissionmode" => match value.read::<String>(&what)?.to_lowercase().as_str() {
                    "plan" => agent.is_read_only = true,
                    "default" => {}
                    mode if ASKING_MODES.contains(&mode) => unused.push(what),
                    mode => {
                        let problem = Problem::new(format!("there is no permission mode `{mode}`")).at(at);
                        return Err(
                            problem.fix("write `plan` for an agent that changes nothing, or remove the key")
                        );
                    }
                },
                "hooks" => {
                    let problem =
                        Problem::new("qdsh does not run an agent's `hooks`, and they may guard it").at(at);
                    return Err(problem.fix("remove them, and put the checks in a preset's guard"));
                }
                _ => match suggest(&name, LIMITING_KEYS) {
                    Some(meant) => {
                        let problem = Problem::new(format!("an agent has no key {what}")).at(at);
                        return Err(problem.fix(format!("did you mean `{meant}`?")));
                    }
                    None => unused.push(what),
                },
            }
            seen.push(name);
        }
        if !unused.is_empty() {
            warnings.warn(format_args!("{}: no effect in qdsh: {}", file.name, unused.join(", ")));
        }
        Ok(agent)
    }
}

/// One spelling for `disallowedTools`, `disallowed-tools` and so on. Skills call their list `allowed-tools`.
fn canonical(key: &str) -> String {
    let key = key.to_lowercase().replace(['-', '_', ' '], "");
    if key == "allowedtools" { "tools".to_owned() } else { key }
}

fn header(file: &Arc<SourceFile>, lines: &[&str]) -> Result<Node, Problem> {
    let written = lines.join("\n");
    let text =
        EXAMPLE.replace_all(&written, |example: &Captures<'_>| "\n".repeat(example[0].matches('\n').count()));
    let header = FrontMatter::parse(file, &text.lines().collect::<Vec<_>>())?;
    if header.entries().is_empty() && !header.is_null() {
        return Err(Problem::new("the front matter has no keys")
            .at(&header.at)
            .fix("write `key: value` lines"));
    }
    for (index, line) in lines.iter().enumerate() {
        let Some(found) = KEY_LIKE.captures(line) else { continue };
        let (key, name) = (&found[1], canonical(&found[1]));
        if LIMITING_KEYS.iter().any(|limiting| limiting.eq_ignore_ascii_case(&name))
            && !header.entries().iter().any(|entry| canonical(&entry.key) == name)
        {
            return Err(Problem::new(format!("`{key}` is read as part of the value above it"))
                .at(&Position::line_of(file, index + 1))
                .fix(format!(
                    "start the line with `{key}: `, with no indent and a space after the colon, or reword it"
                )));
        }
    }
    Ok(header)
}
