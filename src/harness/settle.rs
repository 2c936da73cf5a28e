//! Finds how each plugin's start ended, once every row is mounted.

use super::advice::RowContext;
use super::audit::StartedPlugin;
use crate::base::Problems;
use crate::features::Mount;
use crate::plugin::{Fault, PluginRow, Plugins};

/// Adds the fault of each plugin to `problems`. If one has stopped the thread, and so all of them, only it is blamed.
pub(super) async fn settle_all(
    mut plugins: Vec<(RowContext, Result<PluginRow, String>)>,
    at: &Mount<'_>,
    problems: &mut Problems,
) -> Vec<PluginRow> {
    let is_stopped = || Plugins::running(at.host).is_some_and(|thread| !thread.is_alive());
    if let Some(first) = plugins.iter().position(|(_, mounted)| mounted.is_err()).filter(|_| is_stopped()) {
        plugins = vec![plugins.swap_remove(first)];
    }
    let mut started = Vec::new();
    for (context, mounted) in plugins {
        let plugin = mounted.as_ref().ok().copied();
        let fault = match mounted {
            Ok(plugin) => Plugins::of(at.host).settle(plugin).await,
            Err(cause) => Some(Fault::Failed(cause)),
        };
        let is_last = fault.is_some() && is_stopped();
        problems.0.extend(fault.as_ref().map(|fault| context.fault(fault)));
        started.extend(plugin);
        at.scope.add(StartedPlugin { context, plugin, fault });
        if is_last {
            break;
        }
    }
    started
}
