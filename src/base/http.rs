//! HTTP clients, made when first needed because loading root certificates is slow.

use std::error::Error;
use std::net::SocketAddr;
use std::sync::OnceLock;

use reqwest::{Client, ClientBuilder, redirect};
use url::{Host, Url};

use super::proxy::Proxies;
use super::{Code, Failure};

/// Firewalls refuse a request that has none. A request's own header takes its place.
const USER_AGENT: &str = concat!("qdsh/", env!("CARGO_PKG_VERSION"));

pub(crate) struct Http {
    proxies: Proxies,
    /// Indexed by whether the URL is https, then by whether it is on this machine.
    clients: [[OnceLock<Result<Client, Failure>>; 2]; 2],
}

impl Http {
    /// `var` looks up an environment variable, for the proxy settings.
    pub(crate) fn new<'a>(var: impl Fn(&str) -> Option<&'a str>) -> Self {
        Self { proxies: Proxies::read(var), clients: Default::default() }
    }

    /// A client for `url`. It follows no redirects, which could carry a key elsewhere.
    pub(crate) fn client(&self, url: &Url) -> Result<Client, Failure> {
        let (secure, local) = (url.scheme() == "https", is_loopback(url));
        self.clients[usize::from(secure)][usize::from(local)]
            .get_or_init(|| build(Client::builder(), &self.proxies, secure, local))
            .clone()
    }

    /// A new client that resolves the host of `url` to `addresses`, without another DNS lookup.
    pub(crate) fn pinned(&self, url: &Url, addresses: &[SocketAddr]) -> Result<Client, Failure> {
        let builder = Client::builder().resolve_to_addrs(url.host_str().unwrap_or_default(), addresses);
        build(builder, &self.proxies.pinning(), url.scheme() == "https", is_loopback(url))
    }

    /// The start of a body, and whether there was more.
    pub(crate) async fn read_up_to(
        mut response: reqwest::Response,
        most: usize,
    ) -> reqwest::Result<(Vec<u8>, bool)> {
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            bytes.extend_from_slice(&chunk);
            if bytes.len() > most {
                bytes.truncate(most);
                return Ok((bytes, true));
            }
        }
        Ok((bytes, false))
    }
}

fn build(builder: ClientBuilder, proxies: &Proxies, secure: bool, local: bool) -> Result<Client, Failure> {
    // This fails only when a crypto provider is installed already.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but is far lighter to build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut builder =
        builder.user_agent(USER_AGENT).no_proxy().http1_only().redirect(redirect::Policy::none());
    let mut needs_roots = secure;
    if !local && let Some((proxy, over_tls)) = proxies.choose(secure)? {
        builder = builder.proxy(proxy);
        needs_roots |= over_tls;
    }
    if !needs_roots {
        builder = builder.tls_certs_only([]);
    }
    builder.build().map_err(|error| transport("cannot set up HTTP", &error))
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name.trim_end_matches('.').rsplit('.').next() == Some("localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        None => false,
    }
}

/// A network failure that quotes only the root cause, since the outer errors add little and repeat the URL.
pub(crate) fn transport(context: &str, mut error: &(dyn Error + 'static)) -> Failure {
    while let Some(source) = error.source() {
        error = source;
    }
    let limit = error.downcast_ref().and_then(Failure::machine_limit);
    limit.unwrap_or_else(|| Failure::new(Code::Transport, format!("{context}: {error}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machine_is_loopback() {
        let local = |host: &str| is_loopback(&format!("http://{host}/").parse().unwrap());
        assert!(["LOCALHOST", "a.localhost", "127.0.0.2", "[::1]"].into_iter().all(local));
        assert!(!["localhost.example", "192.0.2.1"].into_iter().any(local));
    }

    #[test]
    fn a_plain_client_needs_no_certificates() {
        Http::new(|_| None).client(&"http://127.0.0.1/".parse().unwrap()).unwrap();
    }
}
