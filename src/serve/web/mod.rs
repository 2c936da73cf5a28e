//! `qdsh web`: the page in `js/ui/app`, and the routes that it calls.

mod access;
mod actions;
mod assets;
mod conversations;
mod inspect;
mod live;
mod markdown;
mod menu;
mod plugins;
mod polls;
mod reply;
mod resume;
mod router;
mod runs;
mod sessions;
mod settings;
mod transcript;
mod wakeups;

use std::io;
use std::sync::Arc;

use access::Access;
use conversations::OpenConversations;
use parking_lot::Mutex;
use polls::Polls;
use resume::ResumedRuns;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::Hub;
use crate::harness::Harness;
use crate::services::routes::WebServer;
use crate::workflow::Overviews;

/// The state shared by all routes.
struct ServerState {
    hub: Arc<Hub>,
    conversations: OpenConversations,
    overviews: Mutex<Overviews>,
    resumed: ResumedRuns,
    access: Access,
    polls: Polls,
    /// Cancelled when the server stops.
    closing: CancellationToken,
}

type State = axum::extract::State<Arc<ServerState>>;

pub(crate) struct Server {
    site: Arc<ServerState>,
    listener: TcpListener,
}

impl Server {
    /// Listens on loopback. Port 0 takes any that is free.
    pub(crate) async fn bind(hub: Arc<Hub>, port: u16) -> io::Result<Self> {
        let listener = TcpListener::bind(("127.0.0.1", port)).await?;
        let port = listener.local_addr()?.port();
        hub.serve_routes(WebServer { port, reserved: router::reserved() });
        let access = Access::new(port);
        let site = ServerState {
            conversations: OpenConversations::new(hub.clone()),
            overviews: Mutex::default(),
            resumed: ResumedRuns::default(),
            hub,
            access,
            polls: Polls::new(),
            closing: CancellationToken::new(),
        };
        Ok(Self { site: Arc::new(site), listener })
    }

    pub(crate) fn address(&self) -> String {
        self.site.access.address()
    }

    /// An address that works once, for a command line that other processes can read.
    pub(crate) fn single_use_address(&self) -> String {
        self.site.access.single_use_address()
    }

    /// Says where to find the routes that the plugins of `harness` have registered so far, if there are any.
    pub(crate) async fn routes_notice(harness: &Harness) -> Option<&'static str> {
        let routes = plugins::routes_of(harness).await.ok()?;
        (!routes.is_empty()).then_some("Plugins have added routes. Configuration, in the page, lists them.")
    }

    pub(crate) async fn run(self, stop: &CancellationToken) -> io::Result<()> {
        let Self { site, listener } = self;
        let served = tokio::select! {
            served = axum::serve(listener, router::router(&site)) => served,
            () = site.conversations.close_unused() => Ok(()),
            () = site.conversations.wakeups.run(&site.conversations) => Ok(()),
            () = site.polls.drop_abandoned() => Ok(()),
            () = stop.cancelled() => Ok(()),
        };
        site.closing.cancel();
        site.conversations.close_all();
        site.resumed.finish().await;
        served
    }
}
