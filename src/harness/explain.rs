//! Explains one row: the layers that changed it, its final config and the values of its expressions.

use std::sync::Arc;

use serde_json::Value;

use super::dump::why_inert;
use super::mount::is_truthy;
use super::{Composed, evaluate};
use crate::base::{Environment, Problem, Problems};
use crate::config::{Entry, Kind, Mask, Node, Row, Settings, current_id, current_name, yaml_entry};

pub(crate) struct Explanation {
    pub text: String,
    /// An expression failed, so the row would not mount.
    pub faulty: bool,
}

impl Composed {
    /// `wanted` is a row's id or, failing that, its name.
    pub(crate) async fn explain(
        &self,
        env: &Arc<Environment>,
        wanted: &str,
    ) -> Result<Explanation, Problems> {
        let by_id = |row: &Row| row.id.as_deref().map(current_id) == Some(current_id(wanted));
        let by_name = |row: &Row| current_name(&row.name) == current_name(wanted);
        let (row, groups) =
            find(&self.rows, &by_id).or_else(|| find(&self.rows, &by_name)).ok_or_else(|| {
                Problem::new(format!("the profile `{}` has no row `{wanted}`", self.profile.name))
                    .fix("`qdsh --dump-config` lists the rows")
                    .suggesting(wanted, Row::walk(&self.rows).into_iter().map(Row::label))
            })?;
        let mask = Mask::new(env);
        let mut trace =
            ExpressionTrace { composed: self, env, mask: &mask, lines: String::new(), faulty: false };
        let state = trace.state(row, &groups).await;
        let mut text = format!("{}: {state}\n\nLayers\n{}\nResult\n", row.label(), self.history(row));
        text += &row.to_yaml(2, &|name, node| mask.node(name, node), &|_, _| String::new());
        if let Some(section) = Settings::read(env)?.take(current_name(&row.name)) {
            let Entry { key, at, value } = &section.written;
            text += &format!("\nSettings, merged over that config\n  # {at}\n");
            text += &yaml_entry(key, &mask.node(key, value).kind, 2);
        }
        if !trace.lines.is_empty() {
            text += &format!("\nExpressions\n{}", trace.lines);
        }
        Ok(Explanation { text, faulty: trace.faulty })
    }

    fn history(&self, row: &Row) -> String {
        let (mut text, mut config) = (String::new(), None);
        for (index, entry) in row.history.iter().enumerate() {
            let changes = entry.entries().iter().filter_map(|entry| match entry.key.as_str() {
                "id" | "name" | "group" => None,
                "insert" => Some("inserts rows".to_owned()),
                "config" if config.is_some() => Some("replaces config".to_owned()),
                key => Some(format!("sets {key}")),
            });
            let changes: Vec<_> =
                (index == 0).then(|| "adds the row".to_owned()).into_iter().chain(changes).collect();
            let summary = if changes.is_empty() { "changes nothing".to_owned() } else { changes.join(", ") };
            text += &format!("  {:<8} {}: {summary}\n", self.role_of(&entry.at.file), entry.at);
            if let Some(new) = entry.get("config")
                && let Some(old) = config.replace(new)
                && let keys @ [_, ..] = &dropped(old, new)[..]
            {
                text += &format!("  {:<8} drops {}\n", "", keys.join(", "));
            }
        }
        text
    }
}

/// A row, and the groups around it from the outermost in.
fn find<'a>(rows: &'a [Row], matches: &dyn Fn(&Row) -> bool) -> Option<(&'a Row, Vec<&'a Row>)> {
    rows.iter().find_map(|row| {
        if matches(row) {
            return Some((row, Vec::new()));
        }
        let (found, mut groups) = find(row.group.as_ref()?, matches)?;
        groups.insert(0, row);
        Some((found, groups))
    })
}

/// The dotted paths of the keys that `old` has and `new` lacks.
fn dropped(old: &Node, new: &Node) -> Vec<String> {
    if matches!(new.kind, Kind::Js(_)) {
        return Vec::new();
    }
    let paths = old.entries().iter().flat_map(|entry| match new.get(&entry.key) {
        Some(kept) => {
            dropped(&entry.value, kept).iter().map(|path| format!("{}.{path}", entry.key)).collect()
        }
        None => vec![entry.key.clone()],
    });
    paths.collect()
}

/// Evaluates the expressions that mounting would, and no others: an expression can run commands.
struct ExpressionTrace<'a> {
    composed: &'a Composed,
    env: &'a Arc<Environment>,
    mask: &'a Mask,
    lines: String,
    faulty: bool,
}

impl ExpressionTrace<'_> {
    async fn state(&mut self, row: &Row, groups: &[&Row]) -> String {
        if let Some(reason) = why_inert(row) {
            return format!("inert, as {reason}");
        }
        for group in groups {
            if self.is_disabled(group, &format!("{}.disabled", group.label())).await {
                return format!("disabled with its group `{}`", group.label());
            }
        }
        if self.is_disabled(row, "disabled").await {
            return "disabled".into();
        }
        if let Some(config) = &row.config {
            self.visit("config", config).await;
        }
        if self.faulty { "an expression fails" } else { "enabled" }.into()
    }

    async fn is_disabled(&mut self, row: &Row, path: &str) -> bool {
        let Some(flag) = &row.disabled else { return false };
        self.visit(path, flag).await.is_some_and(|value| is_truthy(&value))
    }

    /// Reports each expression in `node`, and gives the value of a node that is not a collection.
    async fn visit(&mut self, path: &str, node: &Node) -> Option<Value> {
        let children: Vec<_> = match &node.kind {
            Kind::Scalar(value) => return Some(value.clone()),
            Kind::Js(source) => return self.report(path, source, node).await,
            Kind::List(items) => {
                items.iter().enumerate().map(|(n, item)| (format!("{path}[{n}]"), item)).collect()
            }
            Kind::Map(entries) => {
                entries.iter().map(|entry| (format!("{path}.{}", entry.key), &entry.value)).collect()
            }
        };
        for (path, child) in children {
            Box::pin(self.visit(&path, child)).await;
        }
        None
    }

    async fn report(&mut self, path: &str, source: &str, node: &Node) -> Option<Value> {
        let outcome = evaluate(self.env, &self.composed.profile.dir, node).await;
        let shown = match &outcome {
            Ok(Some(value)) => format!("= {}", self.mask.computed(path, source, value)),
            Ok(None) => "= undefined".to_owned(),
            Err(problem) => problem.cause.clone(),
        };
        let source = source.trim().replace('\n', "\n    ");
        self.lines += &self.mask.text(&format!("  {}: {path}\n    !!js {source}\n    {shown}\n", node.at));
        self.faulty |= outcome.is_err();
        outcome.ok().flatten()
    }
}
