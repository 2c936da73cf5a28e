//! One side of a TLS connection.

use std::cell::RefCell;
use std::io::{self, Read, Write};
use std::rc::Rc;
use std::sync::{Arc, OnceLock};

use rquickjs::convert::List;
use rquickjs::function::Func;
use rquickjs::{Ctx, Object};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::version::{TLS12, TLS13};
use rustls::{ClientConfig, ClientConnection, Connection, ServerConfig, ServerConnection};
use serde::Deserialize;
use serde_json::json;

use super::certificates::{self, Check, PROVIDER};
use super::fault::{Coded, Fault};
use crate::plugin::node::convert::{Bytes, Json, Os, throw_coded};
use crate::plugin::runtime::Shared;

/// Certificates and keys are in PEM.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Options {
    /// The server that a client expects. A server has none.
    server_name: Option<String>,
    ca: Option<String>,
    cert: Option<String>,
    key: Option<String>,
    reject_unauthorized: bool,
    protocols: Vec<String>,
    tls12: bool,
    tls13: bool,
}

struct Session {
    connection: Connection,
    check: Option<Arc<Check>>,
}

pub(super) fn install<'js>(native: &Object<'js>, shared: &Rc<Shared>) -> rquickjs::Result<()> {
    let shared = Rc::clone(shared);
    let create = move |ctx: Ctx<'js>, Json(options)| {
        let session = Session::new(options)
            .map_err(|error| throw_coded(&ctx, "ERR_INVALID_ARG_VALUE", &format!("{error:#}"), None))?;
        expose(&ctx, Rc::clone(&shared), session)
    };
    native.set("tlsSession", Func::from(create))
}

fn expose<'js>(ctx: &Ctx<'js>, shared: Rc<Shared>, session: Session) -> rquickjs::Result<Object<'js>> {
    let (object, session) = (Object::new(ctx.clone())?, Rc::new(RefCell::new(session)));
    let own = Rc::clone(&session);
    let receive = move |Bytes(bytes)| {
        let mut session = own.borrow_mut();
        // The system may take its time over a certificate, which is not the plugin's doing.
        let _paused = session.connection.is_handshaking().then(|| shared.watchdog.pause());
        Coded(session.receive(&bytes))
    };
    object.set("receive", Func::from(receive))?;
    let own = Rc::clone(&session);
    let send = move |Bytes(bytes)| Os(own.borrow_mut().connection.writer().write_all(&bytes));
    object.set("send", Func::from(send))?;
    let own = Rc::clone(&session);
    object.set("close", Func::from(move || own.borrow_mut().connection.send_close_notify()))?;
    let own = Rc::clone(&session);
    object.set("takeOutput", Func::from(move || Os(own.borrow_mut().take_output())))?;
    object.set("agreed", Func::from(move || session.borrow().agreed().map(Json)))?;
    Ok(object)
}

fn parse_certificates(option: &str, pem: &str) -> anyhow::Result<Vec<CertificateDer<'static>>> {
    let parsed: Result<_, _> = CertificateDer::pem_slice_iter(pem.as_bytes()).collect();
    parsed.map_err(|_| anyhow::anyhow!("the {option} option must hold certificates in PEM"))
}

impl Session {
    fn new(options: Options) -> anyhow::Result<Self> {
        let identity = match (&options.cert, &options.key) {
            (None, None) => None,
            (Some(cert), Some(key)) => {
                // The cause could quote the key.
                let key = PrivateKeyDer::from_pem_slice(key.as_bytes())
                    .map_err(|_| anyhow::anyhow!("the key option must hold an unencrypted key in PEM"))?;
                Some((parse_certificates("cert", cert)?, key))
            }
            _ => anyhow::bail!("the options cert and key go together"),
        };
        let allowed = [(options.tls13, &TLS13), (options.tls12, &TLS12)];
        let versions: Vec<_> =
            allowed.into_iter().filter_map(|(on, version)| on.then_some(version)).collect();
        let protocols = options.protocols.into_iter().map(String::into_bytes).collect();

        let (mut connection, check) = if let Some(name) = options.server_name {
            let check = Arc::new(Check {
                authorities: options.ca.map(|pem| parse_certificates("ca", &pem)).transpose()?,
                rejects_unauthorized: options.reject_unauthorized,
                verdict: OnceLock::new(),
            });
            let builder = ClientConfig::builder_with_provider(PROVIDER.clone())
                .with_protocol_versions(&versions)?
                .dangerous()
                .with_custom_certificate_verifier(check.clone());
            let mut config = match identity {
                Some((chain, key)) => builder.with_client_auth_cert(chain, key)?,
                None => builder.with_no_client_auth(),
            };
            config.alpn_protocols = protocols;
            let client = ClientConnection::new(Arc::new(config), ServerName::try_from(name)?)?;
            (Connection::Client(client), Some(check))
        } else {
            let Some((chain, key)) = identity else {
                anyhow::bail!("a server needs the options cert and key")
            };
            let mut config = ServerConfig::builder_with_provider(PROVIDER.clone())
                .with_protocol_versions(&versions)?
                .with_no_client_auth()
                .with_single_cert(chain, key)?;
            config.alpn_protocols = protocols;
            (Connection::Server(ServerConnection::new(Arc::new(config))?), None)
        };
        // JavaScript takes the output after each write, and applies the back-pressure.
        connection.set_buffer_limit(None);
        Ok(Self { connection, check })
    }

    /// The plain text, and whether the peer has said that it sends no more.
    fn receive(&mut self, mut input: &[u8]) -> Result<List<(Bytes, bool)>, Fault> {
        let broken = |error: io::Error| Fault::new("EPROTO", error);
        let (mut plain, mut closed) = (Vec::new(), false);
        while !input.is_empty() && !closed {
            self.connection.read_tls(&mut input).map_err(broken)?;
            let processed = self.connection.process_new_packets();
            let state = processed.map_err(|error| Fault::new(certificates::code_of(&error), &error))?;
            let start = plain.len();
            plain.resize(start + state.plaintext_bytes_to_read(), 0);
            self.connection.reader().read_exact(&mut plain[start..]).map_err(broken)?;
            closed = state.peer_has_closed();
        }
        Ok(List((Bytes(plain), closed)))
    }

    fn take_output(&mut self) -> io::Result<Bytes> {
        let mut output = Vec::new();
        while self.connection.wants_write() {
            self.connection.write_tls(&mut output)?;
        }
        Ok(Bytes(output))
    }

    /// What the handshake settled, once it is over.
    fn agreed(&self) -> Option<serde_json::Value> {
        let connection = Some(&self.connection).filter(|connection| !connection.is_handshaking())?;
        let verdict = self.check.as_ref().and_then(|check| check.verdict.get());
        let is_latest = connection.protocol_version() == Some(TLS13.version);
        Some(json!({
            "authorized": verdict.is_some_and(Result::is_ok),
            "authorizationError": verdict.and_then(|verdict| verdict.as_ref().err()).map(certificates::code_of),
            "alpnProtocol": connection.alpn_protocol().map(String::from_utf8_lossy),
            "version": if is_latest { "TLSv1.3" } else { "TLSv1.2" },
        }))
    }
}
