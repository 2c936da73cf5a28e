//! Error messages for rows that cannot run, with advice on how to disable them.

use serde_json::Value;

use super::bundle_app::APP_SERVICES;
use crate::base::{Problem, suggest};
use crate::config::Row;
use crate::features::ROWS;
use crate::plugin::{Fault, Wait};

/// Services that belong to dsh's browser app.
const WEB_APP: [&str; 3] = ["fileReferences", "messageFeedback", "sessionReferenceResolver"];

/// How a patch can refer to a row: by id, by preset and id, or not at all.
#[derive(Clone)]
pub(super) enum PatchAddress {
    Id,
    Preset(String),
    /// The host includes the row from a file, which is read after the patches.
    None,
}

/// A row and how a patch can refer to it, which an error message needs to suggest a fix.
#[derive(Clone)]
pub(super) struct RowContext {
    pub row: Row,
    pub address: PatchAddress,
}

impl RowContext {
    /// An error that reads "the row `NAME` {predicate}".
    pub(super) fn problem(&self, predicate: &str) -> Problem {
        Problem::new(format!("the row `{}` {predicate}", self.row.label())).at(&self.row.at)
    }

    pub(super) fn fault(&self, fault: &Fault) -> Problem {
        match fault {
            Fault::Failed(cause) => self
                .problem(&format!("cannot start: {cause}"))
                .fix(format!("mend the plugin, or {}", self.how_to_disable())),
            Fault::Waiting(wait) => self.waiting(wait),
        }
    }

    pub(super) fn waiting(&self, wait: &Wait) -> Problem {
        if let Some(service) = wait.services.iter().find(|service| APP_SERVICES.contains(&service.as_str())) {
            let cause =
                format!("is a whole front end, which cannot run beside qdsh's own: it needs `{service}`");
            return self.problem(&cause).fix(self.how_to_disable());
        }
        let problem = self.problem(&format!("waits for {}", awaited(wait)));
        if wait.services.iter().any(|service| WEB_APP.contains(&service.as_str())) {
            return problem.fix(self.how_to_disable());
        }
        problem.fix(format!("enable a row that provides it, or {}", self.how_to_disable()))
    }

    pub(super) fn unsupported(&self) -> Problem {
        let problem = self.problem(&format!("is {}, which qdsh does not have", self.row.name));
        let disable = self.how_to_disable();
        let near = suggest(stem(&self.row.name), ROWS.iter().map(|kind| stem(kind.name)));
        match ROWS.iter().rfind(|kind| Some(stem(kind.name)) == near) {
            Some(kind) => {
                problem.fix(format!("write `{}` if that was meant; otherwise {disable}", kind.name))
            }
            None => problem.fix(disable),
        }
    }

    pub(super) fn how_to_disable(&self) -> String {
        let keys = match (&self.address, &self.row.id) {
            (PatchAddress::Id, Some(id)) => format!("id: {}", in_yaml(id)),
            (PatchAddress::Preset(preset), Some(id)) => {
                format!("preset: {}, id: {}", in_yaml(preset), in_yaml(id))
            }
            _ => return "add `disabled: true` to the row".to_owned(),
        };
        format!(
            "add `disabled: true` to the row or, to keep it for dsh, add to $DSH_HOME/qdsh/cordis.patch.yml:\n- {{ {keys}, disabled: true }}"
        )
    }
}

pub(super) fn awaited(Wait { services, uses }: &Wait) -> String {
    let whose = if services.iter().all(|service| WEB_APP.contains(&service.as_str())) {
        "only dsh's browser app has"
    } else {
        "no row provides"
    };
    let uses = uses.iter().flat_map(|used| ["\n  ", used]).collect::<String>();
    format!("the service `{}`, which {whose}{uses}", services.join("`, `"))
}

/// Strips the prefixes that most names share, which would make any two look like typos of each other.
fn stem(name: &str) -> &str {
    name.trim_start_matches("@deepseek-ai/").trim_start_matches("dsh-").trim_start_matches("tool-")
}

fn in_yaml(name: &str) -> String {
    let is_plain = name.starts_with(char::is_alphabetic)
        && name.chars().all(|c| c.is_alphanumeric() || c == '-' || c == '_');
    if is_plain { name.to_owned() } else { Value::from(name).to_string() }
}
