//! `qdsh --profile NAME [ARGS]` for a profile whose app is one of its own plugins.

use super::{App, Error};
use crate::harness::BundleApp;

/// Gives the app's exit status, or `None` if the profile has no such app.
pub(super) async fn run(app: &App) -> Result<Option<u8>, Error> {
    let mounting = async { BundleApp::mount(app.env.clone(), &app.compose()?).await };
    let mounted = app.unless_interrupted(mounting).await?;
    let Ok(Some(mounted)) = mounted.inspect_err(|problems| app.env.warnings.warn(problems)) else {
        return Ok(None);
    };
    let ended = app.unless_interrupted(mounted.run()).await;
    mounted.harness.host.agents().iter().for_each(|agent| agent.cancel());
    mounted.harness.shut_down().await;
    Ok(ended??)
}
