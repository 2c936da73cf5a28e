//! A call as a hook sees it. A hook written for another program knows that program's tools, and not qdsh's.

use std::path::{Component, PathBuf};

use serde_json::{Value, json};

use super::event::Program;
use super::matcher::Matcher;
use crate::agent::Call;
use crate::services::fs::expand_homes;

const EDITOR: &str = "str_replace_editor";
const PATCH: &[&str] = &["apply_patch", "Edit", "Write"];

/// A tool, and its names in Claude Code and in Codex. The first of each is the usual one.
const NAMES: &[(&str, &[&str], &[&str])] = &[
    ("bash", &["Bash"], &["Bash"]),
    ("pwsh", &["PowerShell", "Bash"], &["Bash"]),
    ("terminal_send", &["Bash"], &["Bash"]),
    ("read", &["Read"], &[]),
    ("read_image", &["Read"], &[]),
    ("write", &["Write"], PATCH),
    ("edit", &["Edit", "MultiEdit"], PATCH),
    ("glob", &["Glob"], &[]),
    ("grep", &["Grep"], &[]),
    ("web_fetch", &["WebFetch"], &[]),
    ("web_search", &["WebSearch"], &[]),
    ("todo_write", &["TodoWrite"], &[]),
    ("skill", &["Skill"], &[]),
    ("ask_user_question", &["AskUserQuestion"], &[]),
    ("exit_plan_mode", &["ExitPlanMode"], &[]),
    ("job_output", &["TaskOutput", "BashOutput"], &[]),
    ("job_kill", &["TaskStop", "KillShell"], &[]),
    ("subagent", &["Agent", "Task"], &[]),
    ("subagent_fork", &["Agent", "Task"], &[]),
    ("workflow", &["Workflow"], &[]),
];

fn names_in(program: Program, tool: &str) -> &'static [&'static str] {
    match (NAMES.iter().find(|(ours, ..)| *ours == tool), program) {
        (Some((_, names, _)), Program::ClaudeCode) | (Some((_, _, names)), Program::Codex) => names,
        (None, _) => &[],
    }
}

/// The names that a matcher may use, whichever tools an agent has.
pub(super) fn known_names(program: Program) -> Vec<&'static str> {
    let with_theirs = |tool: &'static str| names_in(program, tool).iter().copied().chain([tool]);
    NAMES.iter().flat_map(|(tool, ..)| with_theirs(tool)).chain([EDITOR]).collect()
}

/// The tool's name and input for a hook with this matcher, or `None` if it does not select the call.
pub(super) fn view(call: &Call, program: Program, matcher: &Matcher) -> Option<(String, Value)> {
    let tool = plain_tool(call);
    let names = names_in(program, tool);
    let (name, mut input) = match (names.iter().find(|name| matcher.selects(name)), program) {
        (Some(name), Program::ClaudeCode) => (*name, plain_input(call)),
        (Some(_), Program::Codex) => (names[0], as_patch(tool, plain_input(call))),
        (None, _) if matcher.selects(&call.name) => (call.name.as_str(), call.arguments.clone()),
        (None, _) if tool != call.name && matcher.selects(tool) => (tool, plain_input(call)),
        (None, _) => return None,
    };
    if let (Program::Codex, Some(input)) = (program, input.as_object_mut()) {
        input.entry("command").or_insert_with(|| json!(""));
    }
    Some((name.to_owned(), input))
}

/// The file that the call would create or change, if it is a file tool's.
pub(super) fn written_path(call: &Call) -> Option<PathBuf> {
    let typed =
        call.arguments[path_key(call)].as_str().filter(|_| matches!(plain_tool(call), "write" | "edit"))?;
    Some(call.agent.directory().join(expand_homes(typed, &call.agent.host().env.home)))
}

/// The editor does the work of three tools.
fn plain_tool(call: &Call) -> &str {
    match (call.name.as_str(), call.arguments["command"].as_str()) {
        (EDITOR, Some("view")) => "read",
        (EDITOR, Some("create")) => "write",
        (EDITOR, _) => "edit",
        (name, _) => name,
    }
}

fn path_key(call: &Call) -> &'static str {
    if call.name == EDITOR { "path" } else { "file_path" }
}

/// The arguments, with the keys that Claude Code's tools have for them and an absolute path.
fn plain_input(call: &Call) -> Value {
    let mut input = call.arguments.clone();
    let Some(members) = input.as_object_mut() else { return input };
    let their_keys: &[(&str, &str)] = match call.name.as_str() {
        EDITOR => &[("file_text", "content"), ("old_str", "old_string"), ("new_str", "new_string")],
        "terminal_send" => &[("text", "command")],
        "skill" => &[("name", "skill")],
        _ => &[],
    };
    for (ours, theirs) in their_keys {
        if let Some(value) = members.get(*ours).cloned() {
            members.insert((*theirs).to_owned(), value);
        }
    }
    if let Some(queries) = call.arguments["queries"].as_array().filter(|_| call.name == "web_search") {
        let queries: Vec<_> = queries.iter().filter_map(Value::as_str).collect();
        members.insert("query".to_owned(), json!(queries.join("\n")));
    }
    if let Some(typed) = call.arguments[path_key(call)].as_str() {
        members.insert("file_path".to_owned(), json!(absolute(call, typed).to_string_lossy()));
    }
    input
}

/// Hooks compare paths as text, so `..` is resolved.
fn absolute(call: &Call, typed: &str) -> PathBuf {
    let mut path = PathBuf::new();
    for part in call.agent.directory().join(expand_homes(typed, &call.agent.host().env.home)).components() {
        if part == Component::ParentDir {
            path.pop();
        } else {
            path.push(part);
        }
    }
    path
}

/// Codex changes files with a patch, which its hooks read from `command`.
fn as_patch(tool: &str, mut input: Value) -> Value {
    let text = |key: &str| input[key].as_str().unwrap_or_default();
    let lines =
        |sign: char, key: &str| text(key).lines().map(|line| format!("{sign}{line}\n")).collect::<String>();
    let path = text("file_path");
    let change = match tool {
        "write" => format!("Add File: {path}\n{}", lines('+', "content")),
        "edit" => {
            format!("Update File: {path}\n@@\n{}{}", lines('-', "old_string"), lines('+', "new_string"))
        }
        _ => return input,
    };
    if let Some(members) = input.as_object_mut() {
        members.insert("command".to_owned(), json!(format!("*** Begin Patch\n*** {change}*** End Patch\n")));
    }
    input
}
