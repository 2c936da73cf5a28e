//! The composed rows as YAML. Nothing is evaluated or mounted.

use super::layers::role_of;
use super::{Composed, inert_reason};
use crate::config::{Mask, Row, current_name};
use crate::features::ROWS;

impl Composed {
    pub(crate) fn dump(&self, mask: &Mask) -> String {
        let mut text = comment(&format!("profile {}", self.profile.name), 0);
        for path in self.sources() {
            let state = match (self.settings.contains(&path), path.exists()) {
                (false, true) => "read",
                (false, false) => "absent",
                (true, true) => "settings, not shown here",
                (true, false) => continue,
            };
            text += &comment(&format!("{state}: {}", path.display()), 0);
        }
        let notes = |row: &Row, indent| {
            let origin = comment(&self.layers_of(row).join(", then "), indent);
            origin
                + &why_inert(row)
                    .map_or_else(String::new, |reason| comment(&format!("inert: {reason}"), indent))
        };
        for row in self.rows.iter() {
            text += "\n";
            text += &row.to_yaml(0, &|name, node| mask.node(name, node), &notes);
        }
        if self.rows.is_empty() { text + "[]\n" } else { text }
    }

    fn layers_of(&self, row: &Row) -> Vec<String> {
        row.history
            .iter()
            .map(|entry| format!("{} {}", role_of(&self.layers, &entry.at.file), entry.at))
            .collect()
    }
}

pub(super) fn why_inert(row: &Row) -> Option<&'static str> {
    inert_reason(&row.name).filter(|_| ROWS.iter().all(|kind| kind.name != current_name(&row.name)))
}

/// A file's name may hold a line break, which would end the comment.
fn comment(text: &str, indent: usize) -> String {
    format!("{:indent$}# {}\n", "", text.replace(char::is_control, " "))
}
