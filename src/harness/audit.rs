//! Reports the dsh features that running plugins need and qdsh lacks.

use super::advice::{RowContext, awaited};
use crate::agent::{Host, Scope};
use crate::base::{Problem, Problems};
use crate::plugin::{Fault, Gap, PluginRow, Plugins};

/// A plugin that was started, or failed to. It is stored in the scope of the host or preset that mounted it.
#[derive(Clone)]
pub(super) struct StartedPlugin {
    pub context: RowContext,
    /// `None` if JavaScript never answered.
    pub plugin: Option<PluginRow>,
    pub fault: Option<Fault>,
}

/// Fails if a plugin has already used an API member that qdsh lacks. Other gaps may never matter, so they only warn.
pub(crate) async fn audit(host: &Host, scope: &Scope) -> Result<(), Problems> {
    let Some(plugins) = Plugins::running(host) else { return Ok(()) };
    let mut faults = Problems::default();
    for StartedPlugin { context, plugin, .. } in scope.all() {
        let Some(row) = plugin else { continue };
        for gap in plugins.audit(row).await.map_err(|failure| Problem::new(failure.message))? {
            let is_fault = matches!(gap, Gap::Used { .. });
            let problem = context.problem(&describe(gap)).fix(context.how_to_disable());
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
        Gap::Called { place, member } => {
            format!("will fail if it uses {member}, which qdsh lacks\n  {place} calls it")
        }
        Gap::Replaced { place, member } => {
            format!(
                "replaces {member} for other plugins only; built-in rows keep qdsh's own\n  {place} sets it"
            )
        }
        Gap::Unheard { place, event } => {
            format!("listens for `{event}`, which never comes\n  {place} adds the listener")
        }
        Gap::Unresolved(cause) => format!("cannot import a module\n  {cause}"),
        Gap::Waiting(wait) => format!("runs in part; the rest waits for {}", awaited(&wait)),
        Gap::Browser { manifest } => {
            format!("has a browser half, which qdsh does not load\n  {manifest} declares `dsh.client`")
        }
    }
}
