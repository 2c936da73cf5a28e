//! Translates an agent's `tools` and `disallowedTools` into qdsh's tools. What has no exact translation is withheld.

use serde::Deserialize;

use crate::base::{Problem, Warnings, suggest};
use crate::config::Entry;

const DELEGATION: &[&str] = &["subagent", "subagent_fork", "workflow", "ralph"];

/// Claude Code's tools, and those that do their work here.
const TOOLS: [(&str, &[&str]); 24] = [
    ("Read", &["read", "read_image"]),
    ("NotebookRead", &["read"]),
    ("NotebookEdit", &[]),
    ("Write", &["write"]),
    ("Edit", &["edit"]),
    ("MultiEdit", &["edit"]),
    ("Glob", &["glob"]),
    ("LS", &["glob"]),
    ("Grep", &["grep"]),
    ("Bash", &["bash", "pwsh", "job_list", "job_output", "job_kill"]),
    ("PowerShell", &["pwsh"]),
    ("BashOutput", &["job_output"]),
    ("TaskOutput", &["job_output"]),
    ("KillShell", &["job_kill"]),
    ("KillBash", &["job_kill"]),
    ("TaskStop", &["job_kill"]),
    ("WebFetch", &["web_fetch"]),
    ("WebSearch", &["web_search"]),
    ("TodoWrite", &["todo_write"]),
    ("Skill", &["skill"]),
    ("AskUserQuestion", &["ask_user_question"]),
    ("Workflow", &["workflow"]),
    ("Agent", DELEGATION),
    ("Task", DELEGATION),
];

/// This one tool does the work of all of [`EDITOR_PARTS`].
const EDITOR: &str = "str_replace_editor";
const EDITOR_PARTS: [&str; 3] = ["read", "write", "edit"];

/// An item of a list, such as `Read` or `Bash(git log:*)`.
#[derive(Default)]
struct Rule {
    name: String,
    /// With its parentheses, or empty.
    pattern: String,
}

impl Rule {
    fn is_partial(&self) -> bool {
        !matches!(self.pattern.as_str(), "" | "(*)")
    }

    /// The names that it stands for. A final `*` matches any ending.
    fn tools(&self, available: &[String]) -> Vec<String> {
        let name = &self.name;
        if let Some((_, ours)) = TOOLS.iter().find(|(theirs, _)| theirs.eq_ignore_ascii_case(name)) {
            return ours.iter().map(|&tool| tool.to_owned()).collect();
        }
        // An MCP server may list its tools later, so these are not looked up.
        match name.strip_prefix("mcp__") {
            Some(server) if !server.contains("__") && !server.ends_with('*') => vec![format!("{name}__*")],
            Some(_) => vec![name.clone()],
            None if name.ends_with('*') => vec![name.clone()],
            None => available.iter().filter(|tool| tool.eq_ignore_ascii_case(name)).cloned().collect(),
        }
    }
}

/// The tools that `entry` allows.
pub(super) fn allowed(
    entry: &Entry,
    available: &[String],
    warnings: &Warnings,
) -> Result<Vec<String>, Problem> {
    if entry.value.is_null() {
        let problem = Problem::new(format!("`{}` has no value", entry.key)).at(&entry.at);
        return Err(problem.fix("list the tools, write [] for none, or remove the key for all"));
    }
    let (mut allowed, at) = (Vec::new(), &entry.at);
    for rule in rules(entry)? {
        let (Rule { name, pattern }, tools) = (&rule, rule.tools(available));
        if tools.is_empty() {
            warnings.warn(format_args!("{at}: there is no tool `{name}`, so the agent goes without it"));
        } else if rule.is_partial() {
            warnings.warn(format_args!(
                "{at}: qdsh cannot allow part of a tool, so `{name}{pattern}` allows nothing"
            ));
        } else {
            allowed.extend(tools);
        }
    }
    if EDITOR_PARTS.iter().all(|part| allowed.iter().any(|tool| tool == part)) {
        allowed.push(EDITOR.to_owned());
    }
    Ok(allowed)
}

/// The tools that `entry` forbids.
pub(super) fn denied(
    entry: &Entry,
    available: &[String],
    warnings: &Warnings,
) -> Result<Vec<String>, Problem> {
    let (mut denied, at) = (Vec::new(), &entry.at);
    for rule in rules(entry)? {
        let (Rule { name, pattern }, mut tools) = (&rule, rule.tools(available));
        if tools.is_empty() {
            let known = TOOLS.iter().map(|&(theirs, _)| theirs).chain(available.iter().map(String::as_str));
            if let Some(meant) = suggest(name, known).filter(|meant| !meant.eq_ignore_ascii_case(name)) {
                let problem = Problem::new(format!("there is no tool `{name}` to disallow")).at(at);
                return Err(problem.fix(format!("did you mean `{meant}`?")));
            }
            warnings.warn(format_args!("{at}: there is no tool `{name}` to disallow"));
            // A plugin may still add a tool of that name.
            tools.push(name.clone());
        } else if rule.is_partial() {
            // In Claude Code, a rule about paths covers every tool that reads, or every tool that edits.
            match tools[0].as_str() {
                "read" => tools.push("grep".to_owned()),
                "edit" => tools.push("write".to_owned()),
                _ => {}
            }
            let all = tools.join(", ");
            warnings.warn(format_args!(
                "{at}: qdsh cannot forbid part of a tool, so `{name}{pattern}` forbids {all}"
            ));
        }
        denied.extend(tools);
    }
    if denied.iter().any(|tool| EDITOR_PARTS.contains(&tool.as_str())) {
        denied.push(EDITOR.to_owned());
    }
    // A terminal runs commands too.
    if denied.iter().any(|tool| tool == "bash" || tool == "pwsh") {
        denied.extend(available.iter().filter(|tool| tool.starts_with("terminal_")).cloned());
    }
    Ok(denied)
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected names of tools, as in `Read, Grep`")]
enum Written {
    Text(String),
    List(Vec<String>),
}

fn rules(entry: &Entry) -> Result<Vec<Rule>, Problem> {
    let text = match entry.value.read::<Option<Written>>(&format!("`{}`", entry.key))? {
        Some(Written::Text(text)) => text,
        // YAML splits `[Bash(a, b)]` inside the parentheses.
        Some(Written::List(items)) => items.join(", "),
        None => String::new(),
    };
    split(&text).ok_or_else(|| {
        Problem::new(format!("`{}` is not a list of tools", entry.key))
            .at(&entry.at)
            .fix("write names with commas between them, as in `Read, Grep`, and close each parenthesis")
    })
}

/// Splits at commas and spaces outside parentheses. Gives `None` for text that could be read in two ways.
fn split(text: &str) -> Option<Vec<Rule>> {
    let (mut rules, mut depth, mut is_in_name) = (Vec::<Rule>::new(), 0_usize, false);
    for c in text.chars() {
        let is_name = depth == 0 && (c.is_ascii_alphanumeric() || "_-*".contains(c));
        if is_name {
            if !is_in_name {
                rules.push(Rule::default());
            }
            rules.last_mut()?.name.push(c);
        } else if depth > 0 || c == '(' {
            rules.last_mut()?.pattern.push(c);
            depth = depth + usize::from(c == '(') - usize::from(c == ')');
        } else if !c.is_whitespace() && !",，、\"'".contains(c) {
            return None;
        }
        is_in_name = is_name;
    }
    // A `*` stands alone, or ends a name. Beside other names it is more likely a pattern without its parentheses.
    let is_clear = |rule: &Rule| {
        !rule.name.trim_end_matches('*').contains('*') && (rule.name != "*" || rules.len() == 1)
    };
    (depth == 0 && rules.iter().all(is_clear)).then_some(rules)
}
