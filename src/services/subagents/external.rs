//! The run of a child that an [`ExternalProvider`] starts.

use std::sync::Arc;

use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::events::{Ended, RunStarted, announce};
use super::service::cancelled;
use super::{Answer, ExternalProvider, ExternalRun, Request, Run};
use crate::agent::Agent;
use crate::base::Failure;
use crate::services::structured::Schema;

pub(super) async fn start(
    provider: &dyn ExternalProvider,
    parent: &Arc<Agent>,
    request: Request,
    schema: Option<Arc<Schema>>,
) -> Result<Run, Failure> {
    // The depth limit holds wherever the child runs.
    parent.child_spec()?;
    let name = request.profile.provider.clone();
    let ExternalRun { id, answer } = provider.start(parent, request, schema.as_deref()).await?;
    let local = parent.host().agents().iter().any(|agent| agent.id() == id);
    let (mut run, stop) = (RunStarted { local, ..RunStarted::new(&id, &name) }, CancellationToken::new());
    announce(parent, &mut run).await;
    let (parent, stopped, (mut sender, ended)) = (parent.clone(), stop.clone(), oneshot::channel());
    parent.host().clone().spawn(async move {
        let answer = tokio::select! {
            biased;
            _ = stopped.run_until_cancelled(sender.closed()) => Answer::from(cancelled()),
            answer = answer => answer,
        };
        let mut ended = Ended::with(run, answer.checked(schema.as_deref()));
        announce(&parent, &mut ended).await;
        // The receiver is gone if the run was dropped.
        let _ = sender.send(ended);
    });
    Ok(Run { id, stop, ended })
}
