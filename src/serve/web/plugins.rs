//! Passes the requests that are not the page's own to plugins, and keeps their responses from harming the page.

use std::sync::Arc;

use axum::Json;
use axum::extract::Request;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::Response;
use url::Url;

use super::State;
use super::reply::{HttpError, Reply};
use crate::base::{Failure, Problems};
use crate::harness::Harness;
use crate::plugin::Plugins;
use crate::serve::Hub;
use crate::services::routes::{PluginRoute, WebServer};

/// The response headers that act on the page's whole origin, open it to others or lead the client elsewhere.
/// Each also stands for the names that begin with it.
const DROPPED_HEADERS: [&str; 10] = [
    "access-control-",
    "alt-svc",
    "clear-site-data",
    "nel",
    "refresh",
    "report-to",
    "reporting-endpoints",
    "service-worker-allowed",
    "set-cookie",
    "strict-transport-security",
];

fn plugins_of(harness: &Harness) -> Option<Plugins> {
    Plugins::running(&harness.host).filter(Plugins::are_mounted)
}

fn not_found() -> HttpError {
    HttpError(StatusCode::NOT_FOUND, String::new())
}

fn unavailable(problems: Problems) -> HttpError {
    HttpError(StatusCode::SERVICE_UNAVAILABLE, format!("the plugins do not load:\n{problems}"))
}

fn unanswered(failure: Failure) -> HttpError {
    HttpError(StatusCode::BAD_GATEWAY, failure.message)
}

/// The routes that are served for this configuration.
pub(super) async fn routes_of(harness: &Harness) -> Result<Vec<PluginRoute>, Failure> {
    match plugins_of(harness).filter(|_| harness.host.scope.nearest::<WebServer>().is_some()) {
        Some(plugins) => plugins.routes().await,
        None => Ok(Vec::new()),
    }
}

/// Loads any edit first, as a new session would.
pub(super) async fn list(site: State) -> Reply<Vec<PluginRoute>> {
    let harness = site.hub.harness(&site.hub.env.cwd).await.map_err(unavailable)?;
    Ok(Json(routes_of(&harness).await.map_err(unanswered)?))
}

/// A request loads no edit, since a plugin that writes its own configuration would be restarted between two calls.
/// Plugins that have stopped are started again.
async fn revive(hub: &Hub, harness: Arc<Harness>) -> Result<Arc<Harness>, HttpError> {
    if plugins_of(&harness).is_some_and(|plugins| plugins.is_alive()) {
        return Ok(harness);
    }
    drop(harness);
    hub.harness(&hub.env.cwd).await.map_err(unavailable)
}

pub(super) async fn answer(site: State, mut request: Request) -> Result<Response, HttpError> {
    let harness = site.hub.served_harness().await.ok_or_else(not_found)?;
    let server: WebServer = harness.host.scope.nearest().ok_or_else(not_found)?;
    if plugins_of(&harness).is_none() || server.reserved_at(request.uri().path()).is_some() {
        return Err(not_found());
    }
    site.access.check_token(request.headers())?;
    request.headers_mut().remove(header::AUTHORIZATION);
    // Some clients offer HTTP/2 with every request, which does not make it one for an upgrade route.
    if request.headers().get(header::UPGRADE).is_some_and(|protocol| protocol == "h2c") {
        request.headers_mut().remove(header::UPGRADE);
    }
    let host = request.headers().get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    let address = Url::parse(&format!("http://{host}{}", request.uri().path()))?;

    // It is held until the head has come, and no longer: an endless stream must not keep replaced plugins running.
    let harness = revive(&site.hub, harness).await?;
    let plugins = plugins_of(&harness).ok_or_else(not_found)?;
    let mut response = plugins.answer(request).await.map_err(unanswered)?;
    if response.status().is_redirection() {
        check_redirect(response.headers(), &address, &server)?;
    }
    confine(response.headers_mut());
    Ok(response)
}

/// A client that follows a redirect may send the token along, so only plugins' own routes may be the target.
fn check_redirect(headers: &HeaderMap, from: &Url, server: &WebServer) -> Result<(), HttpError> {
    for location in headers.get_all(header::LOCATION) {
        let location = String::from_utf8_lossy(location.as_bytes());
        // Clients disagree on what a backslash means.
        let target = from.join(&location).ok().filter(|_| !location.contains('\\'));
        if !target.is_some_and(|to| to.origin() == from.origin() && server.reserved_at(to.path()).is_none()) {
            let message = format!("a plugin may redirect only to a plugin's route, and not to {location}");
            return Err(HttpError(StatusCode::BAD_GATEWAY, message));
        }
    }
    Ok(())
}

fn confine(headers: &mut HeaderMap) {
    let is_dropped = |name: &str| DROPPED_HEADERS.iter().any(|dropped| name.starts_with(dropped));
    let dropped: Vec<_> = headers.keys().filter(|name| is_dropped(name.as_str())).cloned().collect();
    for name in dropped {
        headers.remove(name);
    }
    // If a browser does show the response, it runs no script and has no access to the page's storage.
    headers.insert(header::CONTENT_SECURITY_POLICY, HeaderValue::from_static("sandbox"));
}
