//! The page's own routes. A plugin gets only the requests that are outside all of them.

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, Path};
use axum::routing::{MethodRouter, get, post, put};
use axum::{Router, middleware};

use super::{
    ServerState, access, actions, assets, inspect, live, menu, plugins, polls, resume, runs, sessions,
    settings,
};

const MAX_BODY_BYTES: usize = 16 << 20;
const POLL: &str = "/polls/{id}";
const TICKET: &str = "/ticket";

/// The routes below `/api` that need the token and can be polled.
fn api() -> Vec<(&'static str, MethodRouter<Arc<ServerState>>)> {
    vec![
        ("/menu", get(menu::menu)),
        ("/folders", get(menu::folders)),
        ("/mentions", get(menu::mentions)),
        ("/sessions", get(sessions::list).post(sessions::create)),
        ("/sessions/{id}", post(actions::act).patch(sessions::rename).delete(sessions::remove)),
        ("/sessions/{id}/stream", get(live::stream)),
        ("/sessions/{id}/fork", post(sessions::fork)),
        ("/sessions/{id}/agents/{child}", get(sessions::subagent)),
        ("/runs", get(runs::list)),
        ("/runs/{id}/stream", get(runs::stream)),
        ("/runs/{id}/stop", post(runs::stop)),
        ("/runs/{id}/resume", get(resume::preview).post(resume::resume)),
        ("/runs/{id}/agents/{child}", get(runs::child)),
        ("/settings", get(settings::show).patch(settings::save)),
        ("/providers/{name}", put(settings::save_provider)),
        ("/keys/{name}", put(settings::store_key)),
        ("/discover", post(settings::discover)),
        ("/inspect", get(inspect::inspect)),
        ("/plugin-routes", get(plugins::list)),
    ]
}

/// The paths that plugins cannot have: the page's folders, and the first segment of each route below `/api`.
pub(super) fn reserved() -> Vec<String> {
    let api = api().into_iter().map(|(path, _)| path).chain([POLL, TICKET]);
    let api = api.filter_map(|path| path.split('/').nth(1)).map(|name| format!("/api/{name}"));
    api.chain(assets::FOLDERS.map(|(path, _)| path.to_owned())).collect()
}

pub(super) fn router(site: &Arc<ServerState>) -> Router {
    let api = api()
        .into_iter()
        .fold(Router::new(), |api, (path, route)| api.route(path, route))
        .layer(middleware::from_fn_with_state(site.clone(), polls::open))
        .route(POLL, post(polls::poll))
        .layer(middleware::from_fn_with_state(site.clone(), access::need_token))
        .route(TICKET, post(access::redeem));
    let mut router = Router::new().nest("/api", api).route("/", get(assets::index));
    for (path, folder) in assets::FOLDERS {
        let file = move |name: Path<String>| assets::file(folder, name);
        router = router.route(&format!("{path}/{{file}}"), get(file));
    }
    router
        .fallback(plugins::answer)
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(middleware::from_fn(access::need_own_origin))
        .with_state(site.clone())
}
