//! Our end of the protocol.

use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rmcp::model::{ClientCapabilities, ClientConfig, Implementation, ProtocolVersion, SubscriptionFilter};
use rmcp::service::{NotificationContext, RunningService};
use rmcp::transport::DynamicTransportError;
use rmcp::transport::streamable_http_client::StreamableHttpError;
use rmcp::{ClientHandler, Peer, RoleClient, ServiceError};
use tokio::sync::Notify;

const BETWEEN_SUBSCRIPTIONS: Duration = Duration::from_secs(5);

pub(super) type Connection = RunningService<RoleClient, Client>;

/// Whether the server has said that its tool list changed.
#[derive(Default)]
pub(super) struct Changes {
    pub pending: AtomicBool,
    pub announced: Notify,
}

impl Changes {
    fn announce(&self) {
        self.pending.store(true, Ordering::Relaxed);
        self.announced.notify_one();
    }

    /// Subscribes to changes if the server's protocol sends them only on request. It never returns.
    pub(super) async fn subscribe(&self, peer: Peer<RoleClient>) {
        let is_needed = peer.peer_info().is_some_and(|info| {
            let may_change =
                info.capabilities.tools.as_ref().is_some_and(|tools| tools.list_changed == Some(true));
            may_change && !info.protocol_version.has_initialize()
        });
        if !is_needed {
            return std::future::pending().await;
        }
        loop {
            if let Ok(mut changes) =
                peer.listen(SubscriptionFilter::builder().tools_list_changed().build()).await
            {
                // The list may have changed while nobody was subscribed.
                self.announce();
                while let Ok(Some(_)) = changes.next().await {
                    self.announce();
                }
            }
            tokio::time::sleep(BETWEEN_SUBSCRIPTIONS).await;
        }
    }
}

/// The MCP client handler. It declares no capabilities: no roots, sampling or elicitation.
pub(super) struct Client(pub Arc<Changes>);

impl ClientHandler for Client {
    fn get_info(&self) -> ClientConfig {
        let qdsh = Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"));
        ClientConfig::new(ClientCapabilities::default(), qdsh)
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.0.announce();
    }
}

pub(super) fn describe(error: &ServiceError) -> String {
    match error {
        ServiceError::McpError(error) => format!("{} (error {})", error.message, error.code.0),
        ServiceError::TransportSend(error) => root_cause(error),
        ServiceError::TransportClosed => "it closed the connection".to_owned(),
        other => other.to_string(),
    }
}

/// The innermost error. The outer ones name Rust types and repeat the URL, which may contain an API key.
pub(super) fn root_cause(failure: &DynamicTransportError) -> String {
    let mut error: &dyn Error = &*failure.error;
    if let Some(StreamableHttpError::<reqwest::Error>::Client(inner)) = failure.error.downcast_ref() {
        if let Some(status) = inner.status() {
            return format!("HTTP {status}");
        }
        error = inner;
    }
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}
