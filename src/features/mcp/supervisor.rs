//! Keeps a server connected for as long as its scope lasts.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{bail, ensure};
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use super::Options;
use super::client::Connection;
use super::link::Link;
use super::server::{Server, State};
use super::tool::McpTool;
use crate::agent::{Host, Scope};

/// Rate-limits refreshes, in case a server announces changes continuously.
const BETWEEN_REFRESHES: Duration = Duration::from_millis(100);

/// A connection, or why there is none.
type Attempt = Result<(Link, Connection), String>;

/// A server that takes longer than this to start counts as slow.
const SLOW_START: Duration = Duration::from_secs(1);

#[derive(Clone)]
struct StartedSlowly;

/// Whether mounting the rows of `scope` again would keep the user waiting for a server.
pub(crate) fn is_slow_to_start(scope: &Scope) -> bool {
    !scope.own::<StartedSlowly>().is_empty()
}

/// Gives `scope` the server's tools, and returns after the first attempt to connect.
/// Clearing the scope ends the connection and the server's process.
pub(crate) async fn connect(options: Options, scope: &Scope, host: &Host) -> anyhow::Result<()> {
    let server = new_server(options, scope, host)?;
    scope.started().await;
    let (began, first) = (Instant::now(), attempt(&server).await);
    if let Err(cause) = &first {
        let problem = format!("cannot connect: {cause}");
        if server.options.required {
            bail!(server.message_about(problem));
        }
        server.warn(problem);
    }
    if began.elapsed() > SLOW_START {
        scope.add(StartedSlowly);
    }
    keep(server.clone(), supervise(server, first));
    Ok(())
}

/// Like [`connect`], but returns at once. Turns wait for the first attempt.
pub(super) fn connect_in_background(options: Options, scope: &Scope, host: &Host) -> anyhow::Result<()> {
    let server = new_server(options, scope, host)?;
    let (earlier, starting) = (scope.started(), scope.begin_starting(&server.options.name));
    keep(server.clone(), async move {
        // One after another, so that their instructions are always in the same order.
        earlier.await;
        let first = attempt(&server).await;
        if let Err(cause) = &first {
            server.warn(format_args!("cannot connect: {cause}"));
        }
        drop(starting);
        supervise(server, first).await;
    });
    Ok(())
}

fn new_server(options: Options, scope: &Scope, host: &Host) -> anyhow::Result<Arc<Server>> {
    let name = &options.name;
    ensure!(
        scope.home().own::<Arc<Server>>().iter().all(|other| other.options.name != *name),
        "there is already an MCP server called `{name}`; give one of them another `serverName`"
    );
    Ok(Server::new(options, scope, host, McpTool::wrap))
}

/// Runs `supervision` until the server's scope is cleared.
fn keep(server: Arc<Server>, supervision: impl Future<Output = ()> + Send + 'static) {
    let scope = server.scope.clone();
    scope.add(server.clone());
    // Not spawned through the host, which waits for its tasks: this one may never finish.
    let task = AbortOnDropHandle::new(tokio::spawn(supervision));
    scope.on_clear(move || {
        drop(task);
        server.state.send_replace(State::Down);
    });
}

async fn attempt(server: &Arc<Server>) -> Attempt {
    let mut link = Link::default();
    let opening = async {
        let connection = link.open(server).await?;
        server.publish(connection.peer()).await?;
        anyhow::Ok(connection)
    };
    let limit = server.options.startup_timeout;
    let cause = match timeout(limit, opening).await {
        Ok(Ok(connection)) => {
            server.state.send_replace(State::Up(connection.peer().clone()));
            return Ok((link, connection));
        }
        Ok(Err(error)) => format!("{error:#}"),
        Err(_) => format!("it did not answer within `startupTimeoutMs` ({})", limit.as_millis()),
    };
    server.state.send_replace(State::Down);
    Err(link.close(cause).await)
}

async fn supervise(server: Arc<Server>, mut latest: Attempt) {
    let policy = &server.options.reconnect;
    let mut spent = 0;
    let cause = loop {
        let cause = match latest {
            Ok((link, connection)) => {
                let since = Instant::now();
                serve(&server, connection).await;
                // Reset the count only after a lasting connection, so that a crash loop runs out of attempts.
                if since.elapsed() >= policy.longest_delay() {
                    spent = 0;
                }
                server.state.send_replace(State::Connecting);
                let cause = link.close("it closed the connection".to_owned()).await;
                server.warn(format_args!("was lost: {cause}"));
                cause
            }
            Err(cause) => cause,
        };
        let Some(delay) = policy.delay(spent) else { break cause };
        spent += 1;
        sleep(delay).await;
        latest = attempt(&server).await;
    };
    server.state.send_replace(State::Down);
    if spent > 0 {
        server.withdraw();
        server.warn(format_args!("is given up after {spent} attempts to reconnect: {cause}"));
    }
}

/// Keeps the tool list up to date until the connection ends.
async fn serve(server: &Arc<Server>, connection: Connection) {
    let following = async {
        loop {
            server.changes.announced.notified().await;
            server.refresh().await;
            sleep(BETWEEN_REFRESHES).await;
        }
    };
    let subscribed = server.changes.subscribe(connection.peer().clone());
    tokio::select! {
        () = subscribed => {}
        _ = connection.waiting() => {}
        () = following => {}
    }
}
