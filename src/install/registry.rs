//! Asks an npm registry for a release, and checks what it sends.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use nodejs_semver::{Range, Version};
use serde::Deserialize;
use serde_json::Value;
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha384, Sha512};
use url::Url;

use super::download::{Download, shown};
use super::npmrc::Npmrc;
use crate::base::{Environment, Http, Problem};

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
    /// The author's reason, or `true`.
    #[serde(default)]
    deprecated: Value,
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
        let listing = self.get(&address, SHORT_LISTING, None).await?;
        let listing: Listing = serde_json::from_slice(&listing).map_err(|error| unreadable(&error))?;
        let (version, Listed { dist, .. }) = listing.choose(selector).ok_or_else(|| {
            let tags: Vec<_> =
                listing.tags.iter().map(|(tag, version)| format!("{tag} is {version}")).collect();
            Problem::new(format!("no version of {name} matches `{selector}` ({})", tags.join(", ")))
        })?;
        let url = address.join(&dist.tarball).map_err(|error| unreadable(&error))?;
        let tarball = self.get(&url, "*/*", Some(&address)).await?;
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
        self.get(url, "*/*", None).await
    }

    async fn get(&self, url: &Url, accept: &str, listed_at: Option<&Url>) -> Result<Vec<u8>, Problem> {
        Download { http: &self.http, npmrc: &self.npmrc, url, accept, listed_at }.run().await
    }
}

impl Listed {
    fn is_deprecated(&self) -> bool {
        self.deprecated == true || self.deprecated.as_str().is_some_and(|reason| !reason.is_empty())
    }
}

impl Listing {
    /// As npm chooses: a tag's version, else `latest` if it is in the range, else the highest that is. Within a
    /// range, a deprecated version is the last resort.
    fn choose(&self, selector: &str) -> Option<(&String, &Listed)> {
        let tagged = |tag: &str| self.versions.get_key_value(self.tags.get(tag)?);
        if self.tags.contains_key(selector) {
            return tagged(selector);
        }
        // With no range, `latest` counts even if it is a prerelease.
        let latest = tagged("latest").filter(|_| matches!(selector, "" | "*"));
        if latest.is_some_and(|(_, listed)| !listed.is_deprecated()) {
            return latest;
        }
        let range = if selector.is_empty() { Range::any() } else { Range::parse(selector).ok()? };
        let fitting = self.versions.iter().filter_map(|listed| {
            let version = Version::parse(listed.0).ok().filter(|version| range.satisfies(version))?;
            Some(((!listed.1.is_deprecated(), self.tags.get("latest") == Some(listed.0), version), listed))
        });
        fitting.max_by(|(a, _), (b, _)| a.cmp(b)).map(|(_, listed)| listed).or(latest)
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
