//! The routes of the `webServer` and `connection` services. `js/dsh/web` holds them and chooses the handler.

use axum::extract::Request;
use axum::response::Response;

use super::{Bridge, Methods};
use crate::base::Failure;
use crate::plugin::Plugins;
use crate::plugin::node::forward;
use crate::plugin::port::Export;
use crate::services::routes::{PluginRoute, WebServer};

const ACCEPT: Export = Export("dsh/web/server.js", "accept");
const LIST: Export = Export("dsh/web/listing.js", "list");

impl Plugins {
    /// False if the thread only evaluates expressions.
    pub(crate) fn are_mounted(&self) -> bool {
        self.bridge.has_scopes()
    }

    pub(crate) async fn routes(&self) -> Result<Vec<PluginRoute>, Failure> {
        self.bridge.port.call(LIST, &()).await
    }

    /// Has the plugin whose route matches answer the request. It returns with the head, and the body streams.
    pub(crate) async fn answer(&self, request: Request) -> Result<Response, Failure> {
        let port = &self.bridge.port;
        // Why the thread stopped says more than the connection that closed with it.
        forward(port, ACCEPT, request).await.map_err(|failure| port.check_alive().err().unwrap_or(failure))
    }
}

fn server(bridge: &Bridge) -> Result<Option<WebServer>, Failure> {
    Ok(bridge.host()?.scope.nearest())
}

pub(super) fn define(methods: &mut Methods) {
    methods.now("routes.port", |bridge, ()| Ok(server(bridge)?.map_or(0, |server| server.port)));
    methods.now("routes.reserved", |bridge, (path, is_prefix): (String, bool)| {
        let Some(server) = server(bridge)? else { return Ok(None) };
        let below = server.reserved_below(&path).filter(|_| is_prefix);
        Ok(server.reserved_at(&path).or(below).map(str::to_owned))
    });
}
