//! The user's settings file. Each namespace in it is merged over the config of the row that owns it.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use serde_json::Value;

use super::{Entry, Kind, Node};
use crate::base::{Environment, Home, Position, Problem, Problems, SourceFile, Warnings, suggest};

/// Each namespace, and the name of the row that owns it.
const OWNERS: &[(&str, &str)] = &[
    ("agent-default-model", "@deepseek-ai/dsh-agent-default-model"),
    ("agent-loop", "@deepseek-ai/dsh-agent-loop"),
    ("agent-presets", "@deepseek-ai/dsh-agent-presets"),
    ("llm-deepseek", "@deepseek-ai/dsh-llm-deepseek"),
    ("llm-pi-ai", "@deepseek-ai/dsh-llm-pi-ai"),
    ("permission", "@deepseek-ai/dsh-permission-presets"),
    ("shell", "@deepseek-ai/dsh-bash-sandbox"),
    ("subagent-model-selection", "@deepseek-ai/dsh-tool-subagent/model-selection-settings"),
    ("web-search-deepseek", "@deepseek-ai/dsh-web-search-deepseek"),
    ("workflow-ptc", "@deepseek-ai/dsh-workflow-ptc"),
];

#[derive(Default)]
pub(crate) struct Settings {
    sections: Vec<Section>,
    live_edit: Mutex<Option<LiveEdit>>,
}

/// The text of the file before and after changes that plugins made and have already taken up.
pub(crate) struct LiveEdit {
    pub before: String,
    pub after: String,
}

/// What the file says under one namespace.
pub(crate) struct Section {
    /// Unset for a namespace that only a plugin could own.
    owner: Option<&'static str>,
    pub written: Entry,
    value: Value,
    taken: AtomicBool,
}

impl Settings {
    /// The settings file in use: the first candidate that exists.
    pub(crate) fn path(home: &Home) -> Option<PathBuf> {
        // A dangling link counts, so that it is reported.
        home.settings().into_iter().find(|path| path.symlink_metadata().is_ok())
    }

    pub(crate) fn read(env: &Environment) -> Result<Self, Problems> {
        let Some(path) = Self::path(&env.home) else { return Ok(Self::default()) };
        for other in env.home.settings().iter().filter(|other| **other != path && other.exists()) {
            env.warnings.warn(format_args!(
                "{} is not read, since {} comes first\n  fix: keep all settings in one of them",
                other.display(),
                path.display()
            ));
        }
        Self::parse(&SourceFile::read(&path)?)
    }

    pub(crate) fn parse(file: &Arc<SourceFile>) -> Result<Self, Problems> {
        let root = file.parse()?;
        if !root.is_null() && !matches!(root.kind, Kind::Map(_)) {
            let problem = Problem::new("settings must be a map of namespaces").at(&root.at);
            return Err(problem.fix("write `permission:`, say, with its keys indented below it").into());
        }
        let (mut sections, mut problems) = (Vec::new(), Problems::default());
        for entry in root.entries() {
            match Section::read(entry) {
                Ok(section) => sections.extend(section),
                Err(problem) => problems.0.push(problem),
            }
        }
        problems.into_result().map(|()| Self { sections, ..Self::default() })
    }

    /// The section for rows called `row_name`, which this marks as used.
    pub(crate) fn take(&self, row_name: &str) -> Option<&Section> {
        // The two rows of the `shell` service share a namespace.
        let owner = row_name.replace("dsh-pwsh-sandbox", "dsh-bash-sandbox");
        let section = self.sections.iter().find(|section| section.owner == Some(owner.as_str()))?;
        section.taken.store(true, Ordering::Relaxed);
        Some(section)
    }

    /// What the file says under a namespace that a plugin has registered, and where.
    pub(crate) fn claim(&self, namespace: &str) -> Option<(&Value, &Position)> {
        let section = self.sections.iter().find(|section| section.written.key == namespace)?;
        section.taken.store(true, Ordering::Relaxed);
        Some((&section.value, &section.written.at))
    }

    pub(crate) fn note_live_edit(&self, before: &str, after: &str) {
        let mut noted = self.live_edit.lock();
        let earlier = noted.take().filter(|earlier| earlier.after == before);
        let before = earlier.map_or_else(|| before.to_owned(), |earlier| earlier.before);
        *noted = Some(LiveEdit { before, after: after.to_owned() });
    }

    /// What plugins have changed since the last call.
    pub(crate) fn take_live_edit(&self) -> Option<LiveEdit> {
        self.live_edit.lock().take()
    }

    pub(crate) fn is_native(namespace: &str) -> bool {
        OWNERS.iter().any(|(known, _)| *known == namespace)
    }

    /// What the file says under the namespaces of native rows.
    pub(crate) fn native(&self) -> Vec<(&str, &Value)> {
        let native = self.sections.iter().filter(|section| section.owner.is_some());
        native.map(|section| (section.written.key.as_str(), &section.value)).collect()
    }

    /// Why what the file says under `namespace` has no effect, if it has none.
    pub(crate) fn why_unused(&self, namespace: &str) -> Option<String> {
        self.sections.iter().find(|section| section.written.key == namespace)?.why_unused()
    }

    pub(crate) fn warn_of_unused(&self, warnings: &Warnings) {
        for section in &self.sections {
            if let Some(reason) = section.why_unused() {
                warnings.warn(format_args!("{}: {reason}", section.written.at));
            }
        }
    }
}

impl Section {
    fn why_unused(&self) -> Option<String> {
        let key = &self.written.key;
        (!self.taken.load(Ordering::Relaxed)).then(|| match self.owner {
            Some(owner) => format!("`{key}` has no effect, since no enabled row is {owner}"),
            None => format!("{}, so it has no effect", unknown(key)),
        })
    }

    fn read(entry: &Entry) -> Result<Option<Self>, Problem> {
        let Entry { key, at, value } = entry;
        let is_for_dshs_web_app = key == "locale" || key.starts_with("ui-");
        if value.is_null() {
            return Ok(None);
        }
        if is_for_dshs_web_app {
            // It is never at fault or unused, but a plugin may register such a name too.
            let section =
                |value| Self { owner: None, written: entry.clone(), value, taken: AtomicBool::new(true) };
            return Ok(value.read("a setting").ok().map(section));
        }
        if !matches!(value.kind, Kind::Map(_)) {
            let problem = Problem::new(format!("`{key}` must be a namespace that holds a map")).at(at);
            return Err(problem
                .fix("indent each key under its namespace, as in\npermission:\n  defaultPreset: read-only"));
        }
        let owner = OWNERS.iter().find(|(namespace, _)| namespace == key).map(|(_, owner)| *owner);
        // It may be a plugin's namespace. But refuse likely typos: ignoring `permission` could weaken the sandbox.
        if owner.is_none()
            && let Some(meant) = suggest(key, OWNERS.iter().map(|(namespace, _)| *namespace))
        {
            return Err(Problem::new(unknown(key)).at(at).fix(format!("did you mean `{meant}`?")));
        }
        let value = value.read("a setting").map_err(|problem| problem.fix("compute the value in a patch"))?;
        Ok(Some(Self { owner, written: entry.clone(), value, taken: AtomicBool::new(false) }))
    }

    /// Merges the section into a row's computed config: maps key by key, anything else whole.
    /// Returns a tree that tells where each part of the result was written.
    pub(crate) fn overlay(&self, written: &Node, value: &mut Value) -> Node {
        merge_values(value, &self.value);
        let mut places = written.clone();
        merge_places(&mut places, &self.written.value);
        places
    }
}

fn unknown(namespace: &str) -> String {
    format!("qdsh has no settings namespace `{namespace}`")
}

fn merge_values(under: &mut Value, over: &Value) {
    match (under, over) {
        (Value::Object(under), Value::Object(over)) => {
            over.iter().for_each(|(key, over)| merge_values(under.entry(key).or_insert(Value::Null), over));
        }
        (under, over) => under.clone_from(over),
    }
}

fn merge_places(under: &mut Node, over: &Node) {
    under.at = over.at.clone();
    let (Kind::Map(entries), Kind::Map(additions)) = (&mut under.kind, &over.kind) else {
        return under.kind.clone_from(&over.kind);
    };
    for addition in additions {
        match entries.iter_mut().find(|entry| entry.key == addition.key) {
            Some(entry) => {
                entry.at = addition.at.clone();
                merge_places(&mut entry.value, &addition.value);
            }
            None => entries.push(addition.clone()),
        }
    }
}
