//! Reports the dsh features that running plugins need and qdsh lacks.

use super::advice::{RowContext, awaited};
use crate::agent::{Host, Scope};
use crate::base::{Problem, Problems};
use crate::plugin::{Gap, PluginRow, Plugins};

/// A started plugin. It is stored in the scope of the host or preset that mounted it.
#[derive(Clone)]
pub(super) struct StartedPlugin(pub RowContext, pub PluginRow);

/// Fails if a plugin has already used an API member that qdsh lacks. Other gaps may never matter, so they only warn.
pub(crate) async fn audit(host: &Host, scope: &Scope) -> Result<(), Problems> {
    let Some(plugins) = Plugins::running(host) else { return Ok(()) };
    let mut faults = Problems::default();
    for StartedPlugin(subject, row) in scope.all() {
        for gap in plugins.audit(row).await.map_err(|failure| Problem::new(failure.message))? {
            let is_fault = matches!(gap, Gap::Used { .. });
            let problem = subject.problem(&describe(gap)).fix(subject.how_to_disable());
            if is_fault {
                faults.0.push(problem);
            } else {
                host.env.warnings.warn(problem);
            }
        }
    }
    faults.into_result()
}

fn describe(gap: Gap) -> String {
    match gap {
        Gap::Used { place, member } => {
            format!("went on without {member}, which qdsh lacks\n  {place} uses it")
        }
        Gap::Imported { place, member } => {
            format!("will fail if it uses {member}, which qdsh lacks\n  {place} imports it")
        }
        Gap::Waiting(wait) => format!("runs in part; the rest waits for {}", awaited(&wait)),
        Gap::Browser { manifest } => {
            format!("has a browser half, which qdsh does not load\n  {manifest} declares `dsh.client`")
        }
    }
}
