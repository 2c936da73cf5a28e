//! Asks an npm registry for a release, and checks what it sends.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use nodejs_semver::{Range, Version};
use reqwest::StatusCode;
use reqwest::header::{ACCEPT, AUTHORIZATION, LOCATION};
use serde::Deserialize;
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha384, Sha512};
use tokio::time::timeout;
use url::{Position, Url};

use super::files::{MAX_BYTES, too_large};
use super::npmrc::Npmrc;
use crate::base::{Environment, Http, Problem};

const MAX_REDIRECTS: usize = 10;
const IDLE_TIMEOUT: Duration = Duration::from_secs(60);
const SHORT_LISTING: &str = "application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8, */*";

pub(super) struct Registry {
    http: Http,
    npmrc: Npmrc,
}

pub(super) struct Release {
    pub tarball: Vec<u8>,
    /// What to record: the range that was asked for, or for a tag, `^VERSION`.
    pub range: String,
}

#[derive(Deserialize)]
struct Listing {
    #[serde(default, rename = "dist-tags")]
    tags: BTreeMap<String, String>,
    #[serde(default)]
    versions: BTreeMap<String, Listed>,
}

#[derive(Deserialize)]
struct Listed {
    #[serde(default)]
    dist: Dist,
}

#[derive(Default, Deserialize)]
struct Dist {
    tarball: String,
    integrity: Option<String>,
    shasum: Option<String>,
}

impl Registry {
    pub(super) fn new(env: &Environment, profile: &Path) -> Result<Self, Problem> {
        Ok(Self { http: Http::new(|name| env.var(name)), npmrc: Npmrc::read(env, profile)? })
    }

    pub(super) async fn release(&self, name: &str, selector: &str) -> Result<Release, Problem> {
        let address = self.npmrc.address_of(name)?;
        let unreadable = |error: &dyn Error| {
            Problem::new(format!("{} is not the answer of an npm registry: {error}", shown(&address)))
        };
        let listing = self.get(&address, SHORT_LISTING).await?;
        let listing: Listing = serde_json::from_slice(&listing).map_err(|error| unreadable(&error))?;
        let (version, Listed { dist }) = listing.choose(selector).ok_or_else(|| {
            let tags: Vec<_> =
                listing.tags.iter().map(|(tag, version)| format!("{tag} is {version}")).collect();
            Problem::new(format!("no version of {name} matches `{selector}` ({})", tags.join(", ")))
        })?;
        let tarball =
            self.download(&address.join(&dist.tarball).map_err(|error| unreadable(&error))?).await?;
        let refuse = |cause| Problem::new(format!("{name} {version} fails the integrity check: {cause}"));
        match dist.matches(&tarball) {
            Some(true) => {}
            Some(false) => return Err(refuse("the tarball is not the one that the registry lists")),
            None => return Err(refuse("the registry lists no checksum")),
        }
        let is_tag = selector.is_empty() || listing.tags.contains_key(selector);
        Ok(Release { tarball, range: if is_tag { format!("^{version}") } else { selector.to_owned() } })
    }

    pub(super) async fn download(&self, url: &Url) -> Result<Vec<u8>, Problem> {
        self.get(url, "*/*").await
    }

    /// Follows redirects manually, so that each URL is sent only its own credentials.
    async fn get(&self, first: &Url, accept: &str) -> Result<Vec<u8>, Problem> {
        let refuse = |cause: &str| Problem::new(format!("cannot fetch {}: {cause}", shown(first)));
        let failed =
            |error: reqwest::Error| refuse(&anyhow::Error::new(error.without_url()).root_cause().to_string());
        let silent = |_| refuse(&format!("no answer for {} seconds", IDLE_TIMEOUT.as_secs()));
        let mut url = first.clone();
        for _ in 0..=MAX_REDIRECTS {
            let client = self.http.client(&url).map_err(|failure| refuse(&failure.message))?;
            let mut request = client.get(url.clone()).header(ACCEPT, accept);
            if let Some(login) = self.npmrc.authorization(&url) {
                request = request.header(AUTHORIZATION, login);
            }
            let mut response =
                timeout(IDLE_TIMEOUT, request.send()).await.map_err(silent)?.map_err(failed)?;
            let status = response.status();
            let location = response.headers().get(LOCATION).and_then(|to| url.join(to.to_str().ok()?).ok());
            match location.filter(|_| status.is_redirection()) {
                Some(next) if url.scheme() == "https" && next.scheme() != "https" => {
                    return Err(refuse("it redirects to an address without TLS"));
                }
                Some(next) => url = next,
                None if status.is_success() => {
                    let (mut body, announced) = (Vec::new(), response.content_length().unwrap_or(0));
                    while announced.max(body.len() as u64) <= MAX_BYTES {
                        match timeout(IDLE_TIMEOUT, response.chunk())
                            .await
                            .map_err(silent)?
                            .map_err(failed)?
                        {
                            Some(chunk) => body.extend_from_slice(&chunk),
                            None => return Ok(body),
                        }
                    }
                    return Err(refuse(&too_large().to_string()));
                }
                None => return Err(Problem { fix: fix_for(status), ..refuse(&status.to_string()) }),
            }
        }
        Err(refuse("too many redirects"))
    }
}

fn fix_for(status: StatusCode) -> Option<String> {
    match status {
        StatusCode::NOT_FOUND => Some("check the name; a folder is written ./NAME".into()),
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => Some("set //HOST/:_authToken in ~/.npmrc".into()),
        _ => None,
    }
}

/// `url` without credentials or a query, either of which may hold a token.
pub(super) fn shown(url: &Url) -> String {
    format!("{}://{}", url.scheme(), &url[Position::BeforeHost..Position::AfterPath])
}

impl Listing {
    /// As npm chooses: a tag's version, else `latest` if it is in the range, else the highest that is.
    fn choose(&self, selector: &str) -> Option<(&String, &Listed)> {
        let tag = if matches!(selector, "" | "*") { "latest" } else { selector };
        if let Some(version) = self.tags.get(tag) {
            return self.versions.get_key_value(version);
        }
        let range = if selector.is_empty() { Range::any() } else { Range::parse(selector).ok()? };
        let fitting = self.versions.iter().filter_map(|listed| {
            let version = Version::parse(listed.0).ok().filter(|version| range.satisfies(version))?;
            Some(((self.tags.get("latest") == Some(listed.0), version), listed))
        });
        fitting.max_by(|(a, _), (b, _)| a.cmp(b)).map(|(_, listed)| listed)
    }
}

impl Dist {
    /// Whether `bytes` match the strongest listed checksum, or `None` if none is listed.
    fn matches(&self, bytes: &[u8]) -> Option<bool> {
        (self.matches_by::<Sha512>("sha512-", bytes))
            .or_else(|| self.matches_by::<Sha384>("sha384-", bytes))
            .or_else(|| self.matches_by::<Sha256>("sha256-", bytes))
            .or_else(|| self.matches_by::<Sha1>("sha1-", bytes))
            .or_else(|| Some(self.shasum.as_ref()?.eq_ignore_ascii_case(&hex::encode(Sha1::digest(bytes)))))
    }

    fn matches_by<D: Digest>(&self, prefix: &str, bytes: &[u8]) -> Option<bool> {
        let sums = self.integrity.as_ref()?.split_whitespace();
        let mut sums = sums.filter_map(|sum| sum.strip_prefix(prefix)?.split('?').next()).peekable();
        sums.peek()?;
        let actual = BASE64_STANDARD.encode(D::digest(bytes));
        Some(sums.any(|sum| sum == actual))
    }
}
