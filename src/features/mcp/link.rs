//! One connection to a server, and the process behind it if there is one.

use std::time::{Duration, Instant};

use anyhow::anyhow;
use rmcp::model::{ErrorCode, ProtocolVersion};
use rmcp::service::ClientInitializeError;
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::{StreamableHttpClientTransportConfig, StreamableHttpError};
use rmcp::{ClientCacheConfig, ClientLifecycleMode, ClientServiceExt};

use super::Endpoint;
use super::client::{Client, Connection, root_cause};
use super::server::Server;
use crate::base::{expand_tilde, os};
use crate::sandbox::Launch;
use crate::services::shell::{PipedChild, keyless_env};

/// How long a server has between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(2);
/// How long a server may take to answer `server/discover`, beyond what it took to refuse `initialize`.
const DISCOVERY_TIMEOUT: Duration = Duration::from_secs(10);

/// Owns a stdio server's process, and kills it on drop. It outlives a failed handshake, so that the exit code
/// and stderr can be reported.
#[derive(Default)]
pub(super) struct Link {
    process: Option<PipedChild>,
}

impl Link {
    /// Tries `initialize`, and `server/discover` only if that is refused. rmcp's automatic mode has the other order,
    /// which costs ten seconds with each older server that ignores a method it does not know.
    pub(super) async fn open(&mut self, server: &Server) -> anyhow::Result<Connection> {
        let began = Instant::now();
        let refusal = match self.start(server, ClientLifecycleMode::Initialize).await? {
            Err(error) if may_want_discovery(&error) => explain(error),
            other => return other.map_err(|error| anyhow!(explain(error))),
        };
        let version = ProtocolVersion::V_2026_07_28;
        let mode = ClientLifecycleMode::Discover { preferred_versions: vec![version.clone()] };
        let limit = began.elapsed() + DISCOVERY_TIMEOUT;
        let second = tokio::time::timeout(limit, self.start(server, mode))
            .await
            .map_err(|_| anyhow!("{refusal}"))??;
        let connection =
            second.map_err(|error| anyhow!("{refusal}; with protocol {version}: {}", explain(error)))?;
        // The cache would answer with an old resource or list when the server fails.
        connection.peer().set_response_cache_config(ClientCacheConfig::disabled()).await;
        Ok(connection)
    }

    /// Starts the process, if there is one, and makes the handshake. The inner error is that of the handshake.
    async fn start(
        &mut self,
        server: &Server,
        mode: ClientLifecycleMode,
    ) -> anyhow::Result<Result<Connection, ClientInitializeError>> {
        self.process = None;
        let client = Client(server.changes.clone());
        Ok(match &server.options.endpoint {
            Endpoint::Stdio { command, args, env: given, cwd } => {
                let mut env = keyless_env(&server.env, &server.scope);
                if os::WINDOWS {
                    // A server runs unconfined, so `npx.cmd` must not find a `node.cmd` that an agent wrote.
                    env.push(("NoDefaultCurrentDirectoryInExePath".into(), "1".into()));
                }
                env.extend(given.iter().map(|(name, value)| (name.into(), value.into())));
                let (program, args, cwd) = (
                    expand_tilde(command.as_ref()).into(),
                    args.iter().map(Into::into).collect(),
                    cwd.clone(),
                );
                let launch = Launch { program, args, cwd, env, policy: None, pipe_stdin: true, grace: GRACE };
                let name = server.options.name.clone();
                let log = move |stderr: &str| tracing::debug!(server = ?name, ?stderr);
                let (process, stdin, stdout) = PipedChild::start(launch, PipedChild::TAIL_BYTES, log)?;
                self.process = Some(process);
                client.serve_with_lifecycle((stdout, stdin), mode).await
            }
            Endpoint::Http { url, headers } => {
                let config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
                    .custom_headers(headers.clone());
                let transport = StreamableHttpClientTransport::with_client(server.http.client(url)?, config);
                client.serve_with_lifecycle(transport, mode).await
            }
        })
    }

    /// Ends the process, and appends its exit code and the tail of its stderr to `cause`.
    pub(super) async fn close(self, cause: String) -> String {
        let Some(mut process) = self.process else { return cause };
        process.explain(&cause).await.unwrap_or_else(|error| error.to_string())
    }
}

/// Whether the server is there and turned `initialize` down, as one does that speaks only a later protocol.
fn may_want_discovery(error: &ClientInitializeError) -> bool {
    match error {
        ClientInitializeError::JsonRpcError(error) => error.code != ErrorCode::INTERNAL_ERROR,
        ClientInitializeError::UncorrelatedErrorResponse { .. } => true,
        ClientInitializeError::TransportError { error, .. } => matches!(
            error.error.downcast_ref(),
            Some(StreamableHttpError::<reqwest::Error>::UnexpectedServerResponse(_))
        ),
        _ => false,
    }
}

fn explain(error: ClientInitializeError) -> String {
    match error {
        ClientInitializeError::TransportError { error, .. } => root_cause(&error),
        ClientInitializeError::ConnectionClosed(_) => "it closed the connection".to_owned(),
        other => other.to_string(),
    }
}
