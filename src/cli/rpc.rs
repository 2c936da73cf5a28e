//! `qdsh sdk` and `qdsh acp`: JSON-RPC on stdin and stdout, for another program.

use super::flags::AgentFlags;
use super::{App, Error, Exit};
use crate::harness::Choices;
use crate::serve::{self, Hub, Output};

pub(super) async fn sdk(app: &App) -> Result<Exit, Error> {
    until_client_leaves(app, async |hub, output| {
        serve::sdk::serve(hub, output).await;
        Ok(())
    })
    .await
}

pub(super) async fn acp(app: &App, flags: AgentFlags) -> Result<Exit, Error> {
    let choices = Choices::from(flags);
    until_client_leaves(app, async |hub, output| {
        serve::acp::serve(hub, &choices, output).await.map_err(|error| Error::new(Exit::Failed, error))
    })
    .await
}

/// However the server ends, its conversations are dropped first, which stops their work.
async fn until_client_leaves(
    app: &App,
    serve: impl AsyncFnOnce(&Hub, &Output) -> Result<(), Error>,
) -> Result<Exit, Error> {
    Output::during(async |output| {
        app.with_hub(async |hub| {
            tokio::select! {
                served = app.unless_interrupted(serve(&hub, &output)) => served??,
                () = output.closed() => {}
            }
            Ok(Exit::Done)
        })
        .await
    })
    .await
}
