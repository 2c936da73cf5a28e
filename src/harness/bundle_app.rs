//! A profile with none of qdsh's apps, in which a plugin reads the command line and is the app.

use std::sync::Arc;

use super::{Composed, Harness, include};
use crate::agent::Scope;
use crate::base::{Environment, Problem, Problems};
use crate::config::{Row, current_name};
use crate::plugin::{AppStart, Plugins};

/// The services that only such an app has. Elsewhere, a plugin that needs one is another front end.
pub(super) const APP_SERVICES: [&str; 2] = ["appExit", "appReady"];

pub(crate) struct BundleApp {
    pub harness: Harness,
    /// Rows that wait for the flags do not start after `--help`, so a failure may not count.
    mounted: Result<(), Problems>,
}

impl BundleApp {
    /// Gives `None` if the profile has no plugin.
    pub(crate) async fn mount(env: Arc<Environment>, composed: &Composed) -> Result<Option<Self>, Problems> {
        if !composed.rows.iter().any(may_hold_plugin) {
            return Ok(None);
        }
        let prepare = |scope: &Scope| APP_SERVICES.into_iter().for_each(|name| drop(scope.offer(name)));
        let (harness, mounted) = Harness::mount_what_can(env, composed, prepare).await?;
        Ok(Some(Self { harness, mounted }))
    }

    /// Gives the exit status, or `None` if no plugin reads the command line.
    pub(crate) async fn run(&self) -> Result<Option<u8>, Problems> {
        let host = &self.harness.host;
        let Some(plugins) = Plugins::running(host) else { return Ok(None) };
        match plugins.app_start().await {
            Ok(AppStart::Ended(status)) => Ok(Some(status)),
            Ok(AppStart::Running) => {
                self.mounted.clone()?;
                Ok(Some(plugins.run_app().await.map_err(|failure| Problem::new(failure.message))?))
            }
            Ok(AppStart::Unread) | Err(_) => {
                // The row that failed may be the one that would have read it.
                self.mounted.as_ref().err().into_iter().for_each(|problems| host.env.warnings.warn(problems));
                Ok(None)
            }
        }
    }
}

fn may_hold_plugin(row: &Row) -> bool {
    row.is_plugin()
        || current_name(&row.name) == include::NAME
        || row.group.iter().flatten().any(may_hold_plugin)
}
