//! A row names one feature, native or JavaScript, with its config.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::{Entry, Kind, Node, current_name, emit};
use crate::base::{Position, Problem};

/// Which agents a row of the base composition applies to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AppliesTo {
    EveryAgent,
    /// Agents of the `standard` preset. Another preset brings rows of its own in their place.
    Standard,
}

#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub id: Option<String>,
    pub name: String,
    /// Where the row was added. A relative `name` is relative to this file.
    pub at: Position,
    pub config: Option<Node>,
    pub disabled: Option<Node>,
    /// The rows inside a group.
    pub group: Option<Vec<Row>>,
    /// Services that are private to the rows of this group.
    pub isolate: Vec<String>,
    /// Services that must exist for the row to mount.
    pub inject: Vec<String>,
    pub applies_to: AppliesTo,
    /// No layer adds it: it is a row of dsh's that a patch refers to.
    pub is_implied: bool,
    /// Each entry that added or changed the row, in order.
    pub history: Vec<Node>,
}

const KEYS: [&str; 7] = ["id", "name", "config", "disabled", "group", "isolate", "inject"];

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a list of service names")]
enum Services {
    List(Vec<String>),
    Map(BTreeMap<String, Value>),
}

impl Services {
    fn read(entry: &Entry) -> Result<Vec<String>, Problem> {
        Ok(match entry.value.read::<Option<Self>>(&format!("`{}`", entry.key))? {
            None => Vec::new(),
            Some(Self::List(names)) => names,
            Some(Self::Map(map)) => {
                map.into_iter().filter(|(_, on)| *on != false).map(|(name, _)| name).collect()
            }
        })
    }
}

impl Row {
    pub(crate) fn read_list(node: &Node, what: &str, applies_to: AppliesTo) -> Result<Vec<Self>, Problem> {
        node.list(what)?.iter().map(|item| Self::read(item, applies_to)).collect()
    }

    pub(super) fn named(id: Option<String>, name: String, at: &Position, applies_to: AppliesTo) -> Self {
        let (config, disabled, group, isolate, inject, is_implied, history) = Default::default();
        let at = at.clone();
        Self { id, name, at, config, disabled, group, isolate, inject, applies_to, is_implied, history }
    }

    fn read(node: &Node, applies_to: AppliesTo) -> Result<Self, Problem> {
        let unnamed = || {
            Problem::new("a row needs a `name`").at(&node.at).fix(if node.get("insert").is_some() {
                "only a patch has `insert`; list its rows here without it"
            } else {
                "name a built-in row, a package, or a file such as ./guard.mjs\n\
                 to change an included row, put this entry in the `patches` of the cordis:include"
            })
        };
        let name: String = node.get("name").ok_or_else(unnamed)?.read("`name`")?;
        let flagged = node.get("group").map(|flag| flag.read::<bool>("`group`")).transpose()?;
        let is_group = flagged == Some(true) || current_name(&name) == "cordis:group";
        let id = node.get("id").map(|id| id.read("`id`")).transpose()?;
        let mut row = Self { group: is_group.then(Vec::new), ..Self::named(id, name, &node.at, applies_to) };
        row.update(node)?;
        Ok(row)
    }

    /// Applies each key of `node`. A value replaces the old one and is not merged with it.
    pub(super) fn update(&mut self, node: &Node) -> Result<(), Problem> {
        for entry in node.entries() {
            let value = &entry.value;
            match entry.key.as_str() {
                "id" | "name" => {}
                "group" if value.read::<bool>("`group`")? == self.group.is_some() => {}
                "group" => {
                    let problem =
                        Problem::new("`group` cannot change what kind of row this is").at(&entry.at);
                    return Err(problem.fix("remove `group`, or disable the row and insert another"));
                }
                "config" if self.group.is_some() => {
                    self.group = Some(Self::read_list(value, "the config of a group", self.applies_to)?);
                }
                "config" => self.config = Some(value.clone()).filter(|config| !config.is_null()),
                "disabled" => {
                    if !matches!(value.kind, Kind::Js(_)) {
                        value.read::<Option<bool>>("`disabled`")?;
                    }
                    self.disabled = Some(value.clone());
                }
                "isolate" => self.isolate = Services::read(entry)?,
                "inject" => self.inject = Services::read(entry)?,
                other => {
                    let problem = Problem::new(format!("a row has no key `{other}`")).at(&entry.at);
                    return Err(problem.fix("a row's options go under `config:`").suggesting(other, KEYS));
                }
            }
        }
        self.history.push(node.clone());
        Ok(())
    }

    /// The row as a YAML list item. `shown` transforms each value (to mask secrets), and `notes` adds comment lines.
    pub(crate) fn to_yaml(
        &self,
        indent: usize,
        shown: &dyn Fn(&str, &Node) -> Node,
        notes: &dyn Fn(&Self, usize) -> String,
    ) -> String {
        let node = |kind| Node { kind, at: self.at.clone() };
        let scalar = |value: Value| node(Kind::Scalar(value));
        let flag = |key: &String| Entry { key: key.clone(), at: self.at.clone(), value: scalar(true.into()) };
        let isolate = Kind::Map(self.isolate.iter().map(flag).collect());
        let inject = Kind::List(self.inject.iter().map(|name| scalar(name.as_str().into())).collect());
        let fields = [
            ("id", self.id.as_deref().map(|id| scalar(id.into()))),
            ("name", Some(scalar(self.name.as_str().into()))),
            ("group", self.group.is_some().then(|| scalar(true.into()))),
            ("disabled", self.disabled.clone()),
            ("isolate", (!self.isolate.is_empty()).then(|| node(isolate))),
            ("inject", (!self.inject.is_empty()).then(|| node(inject))),
            ("config", self.config.clone()),
        ];
        let mut text: String = fields
            .into_iter()
            .filter_map(|(key, value)| Some(emit::entry(key, &shown(key, &value?).kind, indent + 2)))
            .collect();
        text.replace_range(indent..=indent, "-");
        if let Some(rows @ [_, ..]) = self.group.as_deref() {
            text += &format!("{:indent$}  config:\n", "");
            text.extend(rows.iter().map(|row| row.to_yaml(indent + 4, shown, notes)));
        }
        notes(self, indent) + &text
    }

    /// Whether it is a JavaScript plugin. dsh's own packages need Node, so they are either native rows or unsupported.
    /// A third-party bundle may also be named `@deepseek-ai/...`; its row comes from a patch inside that same package.
    pub(crate) fn is_plugin(&self) -> bool {
        if !self.name.starts_with("@deepseek-ai/") {
            return self.group.is_none() && !self.name.starts_with("cordis:");
        }
        let package: PathBuf = ["node_modules"].into_iter().chain(self.name.split('/').take(2)).collect();
        self.group.is_none() && self.is_written_under(&package)
    }

    pub(super) fn is_from_bundle(&self) -> bool {
        self.is_written_under(Path::new("node_modules"))
    }

    fn is_written_under(&self, folder: &Path) -> bool {
        self.at.file.path.iter().flat_map(|patch| patch.ancestors()).any(|above| above.ends_with(folder))
    }

    /// How messages name the row.
    pub(crate) fn label(&self) -> &str {
        self.id.as_deref().unwrap_or(&self.name)
    }

    /// `rows` and the rows of their groups, in the order written.
    pub(crate) fn walk(rows: &[Self]) -> Vec<&Self> {
        let mut all = Vec::new();
        for row in rows {
            all.push(row);
            all.extend(Self::walk(row.group.as_deref().unwrap_or_default()));
        }
        all
    }
}
