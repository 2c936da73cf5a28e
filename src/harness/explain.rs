//! Explains one row: the layers that changed it, its final config and the values of its expressions.

use std::sync::Arc;

use super::Composed;
use super::expression_trace::ExpressionTrace;
use super::layers::role_of;
use super::preset_rows::{PlacedRow, PresetRows, find, place};
use crate::base::{Environment, Problem, Problems};
use crate::config::{AppliesTo, Entry, Kind, Mask, Node, Row, Settings, current_name, yaml_entry};

pub(crate) struct Explanation {
    pub text: String,
    /// An expression failed, so the row would not mount.
    pub faulty: bool,
}

impl Explanation {
    fn followed_by(self, next: Self) -> Self {
        Self { text: format!("{}\n{}", self.text, next.text), faulty: self.faulty || next.faulty }
    }
}

impl Composed {
    /// The row `wanted` is looked for in `preset`, or else in the profile, then in
    /// the default preset, and then in all the others.
    pub(crate) async fn explain(
        &self,
        env: &Arc<Environment>,
        wanted: &str,
        preset: Option<&str>,
    ) -> Result<Explanation, Problems> {
        let mut own = place(&self.rows, &[], &self.profile.dir);
        own.retain(|placed| preset.is_none() || placed.row.applies_to == AppliesTo::EveryAgent);
        if let (None, Some(placed)) = (preset, find(&own, wanted)) {
            return self.explain_row(env, placed, None).await;
        }
        let presets = PresetRows::open(env, self).await?;
        let searched = match preset {
            Some(choice) => vec![(choice.to_owned(), presets.chosen(choice)?)],
            None => presets.to_search(wanted),
        };
        let mut found = Vec::new();
        for (id, rows) in &searched {
            if let Some(placed) = find(rows, wanted) {
                found.push(self.explain_row(env, placed, Some(id)).await?);
            }
        }
        if let (true, Some(placed)) = (found.is_empty(), find(&own, wanted)) {
            found.push(self.explain_row(env, placed, None).await?);
        }
        found.into_iter().reduce(Explanation::followed_by).ok_or_else(|| {
            let others = preset.map_or_else(|| "any preset".to_owned(), |id| format!("the preset `{id}`"));
            let known = own.iter().chain(searched.iter().flat_map(|(_, rows)| rows));
            Problem::new(format!("the profile `{}` has no row `{wanted}`, nor has {others}", self.profile.name))
                .fix("`qdsh --dump-config` lists the profile's rows; for a preset in a folder, add --preset ./FOLDER")
                .suggesting(wanted, known.map(|placed| placed.row.label()))
                .into()
        })
    }

    async fn explain_row(
        &self,
        env: &Arc<Environment>,
        PlacedRow { row, groups, base }: &PlacedRow,
        preset: Option<&str>,
    ) -> Result<Explanation, Problems> {
        let mask = Mask::new(env);
        let rows = self.profile_rows();
        let mut trace = ExpressionTrace {
            rows,
            injected: &row.inject,
            base,
            env,
            mask: &mask,
            lines: String::new(),
            faulty: false,
        };
        let state = trace.state(row, groups).await;
        let owner = preset.map(|id| format!(" in the preset `{id}`")).unwrap_or_default();
        let mut text = format!("{}{owner}: {state}\n\nLayers\n{}\nResult\n", row.label(), self.history(row));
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
            text += &format!("  {:<8} {}: {summary}\n", role_of(&self.layers, &entry.at.file), entry.at);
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
