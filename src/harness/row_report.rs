//! The rows of a running harness as JSON: each value in force, and the layer that set it.

use std::convert::Infallible;

use serde_json::{Value, json};

use super::Harness;
use super::expression::sources;
use super::layers::{Layer, role_of};
use super::mounted_rows::{MountedRow, MountedRows, Outcome};
use crate::agent::Scope;
use crate::base::{Position, SourceFile};
use crate::config::{Kind, Mask, Node, Row};
use crate::plugin::Plugins;

impl Harness {
    /// The rows that serve the agents in `scope`: the host's, and then the preset's.
    pub(crate) async fn report_rows(&self, scope: &Scope, mask: &Mask) -> Vec<Value> {
        let mut reports = Vec::new();
        for (depth, MountedRows(rows)) in scope.all().into_iter().enumerate() {
            for mounted in rows.iter() {
                let config = self.config_of(mounted).await;
                reports.push(Report { mounted, layers: &self.layers, mask }.json(config, depth > 0));
            }
        }
        reports
    }

    /// What the row was given or, if it did not start, what is written.
    async fn config_of(&self, MountedRow { row, outcome, .. }: &MountedRow) -> Value {
        let given = match outcome {
            Outcome::Native { config, .. } => Some(config.clone()),
            Outcome::Plugin(plugin) => Plugins::of(&self.host).config(*plugin).await.ok(),
            Outcome::Structural | Outcome::Disabled(_) | Outcome::Inert(_) => None,
        };
        let as_source = |node: &Node| {
            let Ok(value) =
                node.to_json::<Infallible>(&mut |js| Ok(Some(format!("!!js {}", expressions(js)).into())));
            value
        };
        given.or_else(|| as_source(row.config.as_ref()?)).unwrap_or_else(|| json!({}))
    }
}

struct Report<'a> {
    mounted: &'a MountedRow,
    layers: &'a [Layer],
    mask: &'a Mask,
}

impl Report<'_> {
    fn json(&self, config: Value, in_preset: bool) -> Value {
        let MountedRow { row, group, outcome } = self.mounted;
        let mut values = Vec::new();
        let config = self.visit(&[], &config, &mut values);
        let mut layers: Vec<_> = row.history.iter().map(|entry| self.layer(&entry.at)).collect();
        layers.extend(self.settings().map(|settings| format!("settings {}", settings.at)));
        let flag = if let Outcome::Disabled(flag) = outcome { Some(flag) } else { row.disabled.as_ref() };
        let is_disabled = matches!(outcome, Outcome::Disabled(_));
        let flag = flag.map(|flag| self.value("disabled", is_disabled.into(), self.layer(&flag.at), flag));
        json!({
            "id": row.label(), "name": row.name, "group": group, "inPreset": in_preset,
            "disabled": is_disabled,
            "inert": if let Outcome::Inert(reason) = outcome { Some(reason) } else { None },
            "layers": layers,
            "values": flag.into_iter().chain(values).collect::<Vec<_>>(),
            "yaml": yaml(row, is_disabled, &config),
        })
    }

    fn settings(&self) -> Option<&Node> {
        if let Outcome::Native { settings, .. } = &self.mounted.outcome { settings.as_ref() } else { None }
    }

    fn layer(&self, at: &Position) -> String {
        format!("{} {at}", role_of(self.layers, &at.file))
    }

    fn value(&self, path: &str, value: Value, layer: String, written: &Node) -> Value {
        let expression = Some(self.mask.text(&expressions(written))).filter(|source| !source.is_empty());
        json!({ "path": path, "value": value, "layer": layer, "expression": expression })
    }

    /// Adds each value that is not a map to `values`, and returns `value` with its secrets masked.
    fn visit(&self, path: &[&str], value: &Value, values: &mut Vec<Value>) -> Value {
        if let Some(map) = value.as_object().filter(|map| path.is_empty() || !map.is_empty()) {
            let visit = |(key, value): (&String, &Value)| {
                (key.clone(), self.visit(&[path, &[key.as_str()]].concat(), value, values))
            };
            return map.iter().map(visit).collect();
        }
        let from_settings = self.settings().and_then(|node| written_at(node, path));
        let from_row = self.mounted.row.config.as_ref().and_then(|node| written_at(node, path));
        let (layer, written) = match (from_settings, from_row) {
            (Some(node), _) => (format!("settings {}", node.at), node),
            (None, Some(node)) => (self.layer(&node.at), node),
            // A plugin has added it to its own config.
            (None, None) => return self.mask.at_path(path, "", value),
        };
        let masked = self.mask.at_path(path, &expressions(written), value);
        values.push(self.value(&path.join("."), masked.clone(), layer, written));
        masked
    }
}

/// The node at `path`, or the expression that computed a map on the way to it.
fn written_at<'a>(node: &'a Node, path: &[&str]) -> Option<&'a Node> {
    path.iter()
        .try_fold(node, |node, key| if let Kind::Js(_) = node.kind { Some(node) } else { node.get(key) })
}

/// The source of each expression in `node`, on lines of its own.
fn expressions(node: &Node) -> String {
    sources(node).join("\n")
}

/// The row with the values in force. The rows of a group are reported one by one.
fn yaml(row: &Row, is_disabled: bool, config: &Value) -> String {
    let node = |value: &Value| SourceFile::embedded("a value", &value.to_string()).parse().ok();
    let in_force = Row {
        config: Some(config).filter(|config| **config != json!({})).and_then(node),
        disabled: is_disabled.then_some(&Value::Bool(true)).and_then(node),
        group: row.group.as_ref().map(|_| Vec::new()),
        ..row.clone()
    };
    in_force.to_yaml(0, &|_, node| node.clone(), &|_, _| String::new())
}
