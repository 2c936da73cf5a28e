//! Fetching over HTTP, with no key and no cookies, from public addresses only.

use std::net::SocketAddr;
use std::num::{NonZeroU64, NonZeroUsize};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use async_trait::async_trait;
use encoding_rs::{Encoding, UTF_8};
use reqwest::Response;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderValue, LOCATION, USER_AGENT};
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use super::{address, cut, provider_error};
use crate::agent::ToolError;
use crate::base::{Code, Http, transport};
use crate::features::{Feature, Mount};
use crate::services;
use crate::services::web::{FetchProvider, Page, PageBody};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub(crate) struct HttpFetch {
    max_url_length: NonZeroUsize,
    max_response_bytes: NonZeroUsize,
    max_body_chars: NonZeroUsize,
    timeout_ms: NonZeroU64,
    max_redirects: u32,
    user_agent: String,
    allow_private_addresses: bool,
    /// Hosts that may have a private address, each as `host` or `host:port`.
    allow_private_hosts: Vec<String>,
}

impl Default for HttpFetch {
    fn default() -> Self {
        Self {
            max_url_length: const { NonZeroUsize::new(2048).unwrap() },
            max_response_bytes: const { NonZeroUsize::new(5_000_000).unwrap() },
            max_body_chars: const { NonZeroUsize::new(1_000_000).unwrap() },
            timeout_ms: const { NonZeroU64::new(30_000).unwrap() },
            max_redirects: 5,
            user_agent: concat!("qdsh/", env!("CARGO_PKG_VERSION")).to_owned(),
            allow_private_addresses: false,
            allow_private_hosts: Vec::new(),
        }
    }
}

impl Feature for HttpFetch {
    const NAME: &'static str = "@deepseek-ai/dsh-web-fetch-http";
    const INJECTS: &'static [&'static str] = &["web"];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        ensure!(HeaderValue::from_str(&self.user_agent).is_ok(), "`userAgent` must be one line of text");
        let exempt = self.allow_private_hosts.iter().map(|entry| {
            Exempt::parse(entry)
                .with_context(|| format!("`allowPrivateHosts` takes `host` or `host:port`, not `{entry}`"))
        });
        let exempt = exempt.collect::<anyhow::Result<_>>()?;
        let fetcher = Fetcher { config: self, exempt, http: services::http(at.host) };
        at.scope.add::<Arc<dyn FetchProvider>>(Arc::new(fetcher));
        Ok(())
    }
}

struct Exempt {
    host: url::Host,
    port: Option<u16>,
}

impl Exempt {
    fn parse(entry: &str) -> Option<Self> {
        let (host, port) = match entry.rsplit_once(':').filter(|_| !entry.ends_with(']')) {
            Some((host, port)) => (host, Some(port.parse().ok()?)),
            None => (entry, None),
        };
        Some(Self { host: url::Host::parse(host).ok().filter(|_| !host.contains('*'))?, port })
    }

    fn covers(&self, url: &Url) -> bool {
        url.host().is_some_and(|host| host == self.host)
            && (self.port.is_none() || self.port == url.port_or_known_default())
    }
}

struct Fetcher {
    config: HttpFetch,
    exempt: Vec<Exempt>,
    http: Arc<Http>,
}

#[async_trait]
impl FetchProvider for Fetcher {
    fn id(&self) -> &str {
        "http"
    }

    async fn fetch(&self, url: &str) -> Result<Page, ToolError> {
        let url = Url::parse(url).map_err(|error| invalid(format!("the URL is not valid: {error}")))?;
        let millis = self.config.timeout_ms.get();
        let page = tokio::time::timeout(Duration::from_millis(millis), self.follow(url)).await;
        page.map_err(|_| ToolError::new(Code::WebFetchTimeout, format!("fetch timed out after {millis} ms")))?
    }
}

impl Fetcher {
    /// Follows redirects manually, so that every target gets the same checks as the first URL.
    async fn follow(&self, mut url: Url) -> Result<Page, ToolError> {
        let most = self.config.max_redirects;
        for _ in 0..=most {
            let response = self.get(&url).await?;
            match response.headers().get(LOCATION).filter(|_| response.status().is_redirection()) {
                Some(location) => {
                    let next = url.join(&String::from_utf8_lossy(location.as_bytes()));
                    url = next.map_err(|error| invalid(format!("{url} redirects to a bad URL: {error}")))?;
                }
                None => return self.read(url, response).await,
            }
        }
        Err(ToolError::new(Code::WebRedirectBlocked, format!("there were more than {most} redirects")))
    }

    async fn get(&self, url: &Url) -> Result<Response, ToolError> {
        self.check_url(url)?;
        let client = if self.config.allow_private_addresses || self.exempt.iter().any(|host| host.covers(url))
        {
            self.http.client(url)?
        } else {
            let (http, url) = (self.http.clone(), url.clone());
            let pinned = move || Ok::<_, ToolError>(http.pinned(&url, &public_addresses(&url)?)?);
            tokio::task::spawn_blocking(pinned).await.map_err(|error| provider_error(error.to_string()))??
        };
        let get = client.get(url.clone()).header(USER_AGENT, &self.config.user_agent);
        let get = get.header(ACCEPT, "text/markdown, text/html;q=0.9, text/*;q=0.8, */*;q=0.5");
        get.send().await.map_err(|error| failed(url, &error))
    }

    fn check_url(&self, url: &Url) -> Result<(), ToolError> {
        let most = self.config.max_url_length.get();
        if url.as_str().len() > most {
            Err(invalid(format!("the URL is longer than {most} characters")))
        } else if !matches!(url.scheme(), "http" | "https") {
            Err(invalid(format!("only http and https can be fetched, not {}", url.scheme())))
        } else if !url.username().is_empty() || url.password().is_some() {
            Err(ToolError::new(Code::WebBlockedUrl, "a URL may not hold a user name or password"))
        } else {
            Ok(())
        }
    }

    async fn read(&self, url: Url, response: Response) -> Result<Page, ToolError> {
        let status_code = response.status().as_u16();
        let content_type = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let content_type = content_type.unwrap_or("text/plain").to_ascii_lowercase();
        let mut parts = content_type.split(';').map(str::trim);
        let media_type = parts.next().unwrap_or_default();
        let body = body_kind(media_type).ok_or_else(|| {
            let message = format!("{url} (HTTP {status_code}) is {media_type}, not text");
            ToolError::new(Code::WebUnsupportedContentType, message)
        })?;
        let label = parts.find_map(|part| part.strip_prefix("charset="));
        let encoding = label.and_then(|label| Encoding::for_label(label.trim_matches('"').as_bytes()));
        let bytes = Http::read_up_to(response, self.config.max_response_bytes.get()).await;
        let (bytes, more) = bytes.map_err(|error| failed(&url, &error))?;
        let mut text = encoding.unwrap_or(UTF_8).decode(&bytes).0.into_owned();
        let truncated = cut(&mut text, self.config.max_body_chars.get()) || more;
        Ok(Page { url: url.into(), status_code, body: body(text), truncated })
    }
}

/// Resolves the host (blocking). Fails if any of its addresses is not public.
fn public_addresses(url: &Url) -> Result<Vec<SocketAddr>, ToolError> {
    let addresses = url.socket_addrs(|| None).map_err(|error| failed(url, &error))?;
    if addresses.iter().all(|address| address::is_public(address.ip())) {
        return Ok(addresses);
    }
    let message = format!(
        "{} is a private address. The user can allow it with `allowPrivateHosts` in the `web-fetch-http` row",
        url.authority()
    );
    Err(ToolError::new(Code::WebBlockedUrl, message))
}

fn body_kind(media_type: &str) -> Option<fn(String) -> PageBody> {
    let (kind, subtype) = media_type.split_once('/')?;
    match (kind, subtype.rsplit('+').next()?) {
        _ if matches!(subtype, "html" | "xhtml+xml") => Some(PageBody::Html),
        ("text", _) | (_, "json" | "xml" | "yaml" | "toml" | "javascript") => Some(PageBody::Text),
        _ => None,
    }
}

fn invalid(message: String) -> ToolError {
    ToolError::new(Code::WebInvalidUrl, message)
}

fn failed(url: &Url, error: &(dyn std::error::Error + 'static)) -> ToolError {
    super::network_error(transport(&format!("cannot fetch {url}"), error))
}
