//! `qdsh web`: the page in `js/ui/app`, and the routes that it calls.

mod access;
mod actions;
mod assets;
mod conversations;
mod inspect;
mod live;
mod markdown;
mod menu;
mod polls;
mod reply;
mod resume;
mod runs;
mod sessions;
mod settings;
mod transcript;

use std::io;
use std::sync::Arc;

use access::Access;
use axum::extract::DefaultBodyLimit;
use axum::routing::{get, post, put};
use axum::{Router, middleware};
use conversations::OpenConversations;
use parking_lot::Mutex;
use polls::Polls;
use resume::ResumedRuns;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::Hub;
use crate::workflow::Overviews;

const MAX_BODY_BYTES: usize = 16 << 20;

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
        let access = Access::new(listener.local_addr()?.port());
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

    pub(crate) async fn run(self, stop: &CancellationToken) -> io::Result<()> {
        let Self { site, listener } = self;
        let served = tokio::select! {
            served = axum::serve(listener, router(&site)) => served,
            () = site.conversations.close_unused() => Ok(()),
            () = site.polls.drop_abandoned() => Ok(()),
            () = stop.cancelled() => Ok(()),
        };
        site.closing.cancel();
        site.conversations.close_all();
        site.resumed.finish().await;
        served
    }
}

fn router(site: &Arc<ServerState>) -> Router {
    let api = Router::new()
        .route("/menu", get(menu::menu))
        .route("/folders", get(menu::folders))
        .route("/mentions", get(menu::mentions))
        .route("/sessions", get(sessions::list).post(sessions::create))
        .route("/sessions/{id}", post(actions::act).patch(sessions::rename).delete(sessions::remove))
        .route("/sessions/{id}/stream", get(live::stream))
        .route("/sessions/{id}/fork", post(sessions::fork))
        .route("/sessions/{id}/agents/{child}", get(sessions::subagent))
        .route("/runs", get(runs::list))
        .route("/runs/{id}/stream", get(runs::stream))
        .route("/runs/{id}/stop", post(runs::stop))
        .route("/runs/{id}/resume", get(resume::preview).post(resume::resume))
        .route("/runs/{id}/agents/{child}", get(runs::child))
        .route("/settings", get(settings::show).patch(settings::save))
        .route("/providers/{name}", put(settings::save_provider))
        .route("/keys/{name}", put(settings::store_key))
        .route("/discover", post(settings::discover))
        .route("/inspect", get(inspect::inspect))
        .layer(middleware::from_fn_with_state(site.clone(), polls::open))
        .route("/polls/{id}", post(polls::poll))
        .layer(middleware::from_fn_with_state(site.clone(), access::need_token))
        .route("/ticket", post(access::redeem));
    Router::new()
        .nest("/api", api)
        .route("/", get(assets::index))
        .route("/{folder}/{file}", get(assets::file))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(middleware::from_fn(access::need_own_origin))
        .with_state(site.clone())
}
