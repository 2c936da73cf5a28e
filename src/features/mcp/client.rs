//! Our end of the protocol.

use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rmcp::model::{ClientCapabilities, ClientConfig, Implementation, ProtocolVersion};
use rmcp::service::{NotificationContext, RunningService};
use rmcp::transport::DynamicTransportError;
use rmcp::transport::streamable_http_client::StreamableHttpError;
use rmcp::{ClientHandler, RoleClient, ServiceError};
use tokio::sync::Notify;

pub(super) type Connection = RunningService<RoleClient, Client>;

/// Whether the server has said that its tool list changed.
#[derive(Default)]
pub(super) struct Changes {
    pub pending: AtomicBool,
    pub announced: Notify,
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
        self.0.pending.store(true, Ordering::Relaxed);
        self.0.announced.notify_one();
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
