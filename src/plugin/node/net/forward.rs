//! Hands a request that qdsh's own server has received to an `http.Server` in JavaScript.
//! It is sent again over a connection in memory, so plugins get the same objects as from `http.createServer`.

use axum::body::Body;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::response::Response;
use hyper::client::conn::http1;
use hyper::upgrade::{self, OnUpgrade};
use hyper_util::rt::TokioIo;

use super::socket::Connection;
use crate::base::{Code, Failure};
use crate::plugin::node::task::CHUNK;
use crate::plugin::port::{Export, Port};

/// Calls `accept` with the number of a connection, for `adopt` of `js/node/internal/net/socket.js`.
/// Dropping the future or the response's body closes the connection.
pub(in crate::plugin) async fn forward(
    port: &Port,
    accept: Export,
    mut request: Request,
) -> Result<Response, Failure> {
    let (ours, theirs) = tokio::io::duplex(CHUNK);
    let offer = port.offer(Connection::Right(Box::new(theirs)));
    port.call_json(accept, &offer.id).await?;
    drop(offer);

    let failed = |error: hyper::Error| {
        Failure::new(Code::PluginError, format!("a plugin did not answer the request: {error}"))
    };
    let (mut sender, connection) = http1::handshake::<_, Body>(TokioIo::new(ours)).await.map_err(failed)?;
    // This ends when the exchange does, or when the plugin thread stops and drops its end.
    tokio::spawn(connection.with_upgrades());
    let client = upgrade::on(&mut request);
    let mut response = sender.send_request(request).await.map_err(failed)?;
    if response.status() == StatusCode::SWITCHING_PROTOCOLS {
        let joined = join(client, upgrade::on(&mut response));
        tokio::spawn(port.until_stopped().run_until_cancelled_owned(joined));
    }
    Ok(response.map(Body::new))
}

async fn join(client: OnUpgrade, plugin: OnUpgrade) {
    if let Ok((client, plugin)) = tokio::try_join!(client, plugin) {
        // Each side learns of a failure when its connection closes.
        let _ = tokio::io::copy_bidirectional(&mut TokioIo::new(client), &mut TokioIo::new(plugin)).await;
    }
}
