//! The composed rows as YAML. Nothing is evaluated or mounted.

use super::Composed;
use super::inert::why_inert;
use super::layers::role_of;
use crate::config::{Mask, Row};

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

/// A file's name may hold a line break, which would end the comment.
fn comment(text: &str, indent: usize) -> String {
    format!("{:indent$}# {}\n", "", text.replace(char::is_control, " "))
}
