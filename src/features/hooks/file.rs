//! Reads a hooks file. What cannot be honoured is refused if it may be a guard, and named in a warning otherwise.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::event::{Event, Program};
use super::json::{Json, Object};
use super::matcher::Matcher;
use crate::base::{Position, Problem, SourceFile, Warnings, os, suggest};
use crate::services::shell::Dialect;

/// Counted over events, groups, hooks and unknown keys, since each costs a search for its line.
const MAX_ENTRIES: usize = 1000;

const HOOK: &str = r#"{ "type": "command", "command": "./check.sh" }"#;
const GROUP: &str = r#"{ "matcher": "Bash", "hooks": [{ "type": "command", "command": "./check.sh" }] }"#;
const EVENTS: &str = r#"{ "PreToolUse": [...] }"#;

const HOOK_KEYS: &[&str] = &["type", "command", "commandWindows", "args", "shell", "timeout", "timeoutSec"];
/// Notes for the file's readers, since JSON has no comments.
const NOTE_KEYS: [&str; 2] = ["description", "comment"];
const ASYNC: &str = "qdsh waits for the hook, which cannot block anything";
/// Keys of a hook that qdsh does not honour, and what it does instead.
const OTHER_HOOK_KEYS: [(&str, &str); 5] = [
    ("async", ASYNC),
    ("asyncRewake", ASYNC),
    ("if", "the hook runs for every call that its matcher selects"),
    ("once", "the hook runs every time"),
    ("statusMessage", "it is not shown"),
];

pub(super) struct CommandHook {
    pub event: Event,
    pub at: Position,
    pub matcher: Matcher,
    pub matcher_text: Option<String>,
    pub command: String,
    /// With these, `command` names a program, and no shell reads it.
    pub args: Option<Vec<String>>,
    pub dialect: Dialect,
    pub timeout: Option<Duration>,
    /// It was written to run in the background, where it decides nothing.
    pub is_async: bool,
}

impl CommandHook {
    pub(super) fn guards(&self) -> bool {
        self.event.guards() && !self.is_async
    }

    pub(super) fn words(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.command).chain(self.args.iter().flatten())
    }
}

/// The file is Claude Code's settings or a `hooks.json`, whose events may also stand at the top.
pub(super) fn read(
    file: &Arc<SourceFile>,
    program: Program,
    warnings: &Warnings,
) -> Result<Vec<CommandHook>, Problem> {
    let mut reader = Reader { program, warnings, entries: 0, hooks: Vec::new() };
    let root = Json::parse(file)?;
    let top = root.object("the file", &format!(r#"{{ "hooks": {EVENTS} }}"#))?;
    if top.read::<bool>("disableAllHooks", "true")? == Some(true) {
        reader.warn(top.get("disableAllHooks").unwrap_or(root), "`disableAllHooks` is set, so no hook runs");
        return Ok(Vec::new());
    }
    let limits_tools = |rules: &Value| ["deny", "ask"].iter().any(|list| rules[*list].get(0).is_some());
    if top.read::<Value>("permissions", "{}")?.is_some_and(|rules| limits_tools(&rules)) {
        let text = "qdsh reads only the hooks of this file, so its `permissions` do not apply";
        reader.warn(top.get("permissions").unwrap_or(root), text);
    }
    for (key, value) in &top.0 {
        if key == "hooks" {
            for (name, groups) in &value.object("`hooks`", EVENTS)?.0 {
                reader.event(name, *groups)?;
            }
        } else if suggest(key, ["hooks"]).is_some() {
            return Err(value.problem(format!("unknown key `{key}`")).suggesting(key, ["hooks"]));
        } else if Event::named(key).is_some() || (value.is_list() && is_like_an_event(key)) {
            reader.event(key, *value)?;
        }
    }
    if reader.hooks.is_empty() {
        reader.warn(root, "the file has no hook that qdsh runs");
    }
    Ok(reader.hooks)
}

/// Other settings start with a small letter.
fn is_like_an_event(key: &str) -> bool {
    key.starts_with(char::is_uppercase) || suggest(key, Event::names()).is_some()
}

struct Reader<'a> {
    program: Program,
    warnings: &'a Warnings,
    entries: usize,
    hooks: Vec<CommandHook>,
}

impl Reader<'_> {
    fn warn(&self, about: Json<'_>, text: &str) {
        self.warnings.warn(format_args!("{}: {text}", about.at()));
    }

    fn count(&mut self, entry: Json<'_>) -> Result<(), Problem> {
        self.entries += 1;
        if self.entries > MAX_ENTRIES {
            let cause = format!("the file is past the limit of {MAX_ENTRIES} events, groups and hooks");
            return Err(entry.problem(cause).fix("have one script do the work of several hooks"));
        }
        Ok(())
    }

    fn event(&mut self, name: &str, groups: Json<'_>) -> Result<(), Problem> {
        self.count(groups)?;
        let Some(event) = Event::named(name) else {
            let problem =
                groups.problem(format!("there is no event `{name}`")).suggesting(name, Event::names());
            if problem.fix.is_some() {
                return Err(problem);
            }
            self.warn(groups, &format!("qdsh has no event `{name}`, so its hooks do not run"));
            return Ok(());
        };
        let not_a_list =
            || groups.problem(format!("`{name}` must be a list")).fix(format!("write [{GROUP}]"));
        groups.items().ok_or_else(not_a_list)?.into_iter().try_for_each(|group| self.group(event, group))
    }

    fn group(&mut self, event: Event, json: Json<'_>) -> Result<(), Problem> {
        self.count(json)?;
        let group = json.object("a group", GROUP)?;
        let no_list = || json.problem("a group needs a list of `hooks`").fix(format!("write {GROUP}"));
        let hooks = group.get("hooks").and_then(Json::items).ok_or_else(no_list)?;
        self.other_keys(&group, &["matcher", "hooks"])?;
        let text = group.read::<String>("matcher", r#""Edit|Write""#)?;
        let matcher =
            self.matcher(event, text.as_deref().unwrap_or(""), group.get("matcher").unwrap_or(json))?;
        for hook in hooks {
            self.hook(event, &matcher, text.as_deref(), hook)?;
        }
        Ok(())
    }

    fn matcher(&self, event: Event, text: &str, json: Json<'_>) -> Result<Matcher, Problem> {
        let (name, matcher) = (event.name(), Matcher::new(text, self.program));
        if event.subjects().is_some_and(|subjects| subjects.is_empty()) {
            if !matches!(text, "" | "*" | ".*") {
                self.warn(json, &format!("`{name}` has nothing to match, so these hooks always run"));
            }
            return Ok(Matcher::All);
        }
        let matcher = matcher.map_err(|cause| {
            json.problem(format!("the matcher is not a regular expression: {cause}"))
                .fix(r#"write names, as in "Edit|Write", or a pattern, as in "mcp__.*""#)
        })?;
        if let Some(subjects) = event.subjects().filter(|all| !all.iter().any(|one| matcher.selects(one))) {
            let known = subjects.join("` or `");
            self.warn(json, &format!("these hooks never run: in qdsh, `{name}` is for `{known}`"));
        }
        Ok(matcher)
    }

    fn hook(
        &mut self,
        event: Event,
        matcher: &Matcher,
        matcher_text: Option<&str>,
        json: Json<'_>,
    ) -> Result<(), Problem> {
        self.count(json)?;
        let hook = json.object("a hook", HOOK)?;
        if let Some(kind) = hook.read::<String>("type", r#""command""#)?.filter(|kind| kind != "command") {
            let cause = format!("qdsh runs only `command` hooks, and this one is `{kind}`");
            if event.guards() {
                return Err(json.problem(cause).fix("it may be a guard: make it a command, or remove it"));
            }
            self.warn(json, &format!("{cause}, so it does not run"));
            return Ok(());
        }
        let known: Vec<_> = HOOK_KEYS.iter().copied().chain(OTHER_HOOK_KEYS.map(|(key, _)| key)).collect();
        self.other_keys(&hook, &known)?;
        for (key, instead) in OTHER_HOOK_KEYS {
            if hook.read::<Value>(key, "true")?.is_some_and(|value| value != Value::Bool(false)) {
                self.warn(json, &format!("`{key}` is not supported: {instead}"));
            }
        }
        let (command, dialect) = command(&hook, json)?;
        self.hooks.push(CommandHook {
            event,
            at: hook.get("command").unwrap_or(json).at(),
            matcher: matcher.clone(),
            matcher_text: matcher_text.map(str::to_owned),
            command,
            args: hook.read("args", r#"["--strict"]"#)?,
            dialect,
            timeout: timeout(&hook)?,
            is_async: hook.read::<bool>("async", "true")? == Some(true)
                || hook.read::<bool>("asyncRewake", "true")? == Some(true),
        });
        Ok(())
    }

    /// Refuses what looks like a misspelling, and names the rest.
    fn other_keys(&mut self, object: &Object<'_>, known: &[&str]) -> Result<(), Problem> {
        let is_known = |key: &str| known.contains(&key) || NOTE_KEYS.contains(&key);
        for (key, value) in object.0.iter().filter(|(key, _)| !is_known(key)) {
            self.count(*value)?;
            // `id` is common as a label, and is one letter from `if`.
            let near = known.iter().copied().filter(|name| name.len() > 2);
            let problem = value.problem(format!("unknown key `{key}`")).suggesting(key, near);
            if problem.fix.is_some() {
                return Err(problem);
            }
            self.warn(*value, &format!("the key `{key}` has no effect in qdsh"));
        }
        Ok(())
    }
}

fn command(hook: &Object<'_>, json: Json<'_>) -> Result<(String, Dialect), Problem> {
    let dialect = match hook.read::<String>("shell", r#""bash""#)?.as_deref() {
        None | Some("bash") => Dialect::Bash,
        Some("powershell") => Dialect::Pwsh,
        Some(other) => {
            let problem = hook.get("shell").unwrap_or(json).problem(format!("there is no shell `{other}`"));
            return Err(problem.fix(r#"write "bash" or "powershell""#));
        }
    };
    let read = |key: &str| hook.read::<String>(key, r#""./check.sh""#);
    let for_windows = read("commandWindows")?.filter(|_| os::WINDOWS).map(|line| (line, Dialect::Pwsh));
    match for_windows.or(read("command")?.map(|line| (line, dialect))) {
        Some((line, dialect)) if !line.trim().is_empty() => Ok((line, dialect)),
        _ => Err(json.problem("the hook has no `command`").fix(format!("write {HOOK}"))),
    }
}

fn timeout(hook: &Object<'_>) -> Result<Option<Duration>, Problem> {
    let key = if hook.get("timeout").is_some() { "timeout" } else { "timeoutSec" };
    let (Some(json), Some(seconds)) = (hook.get(key), hook.read::<f64>(key, "30")?) else { return Ok(None) };
    match Duration::try_from_secs_f64(seconds) {
        Ok(timeout) if !timeout.is_zero() => Ok(Some(timeout)),
        _ => Err(json.problem(format!("`{key}` is not a length of time")).fix("give seconds, such as 30")),
    }
}
