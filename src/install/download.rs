//! Fetches one URL of a registry, with its login, redirects and retries.

use std::time::Duration;

use reqwest::StatusCode;
use reqwest::header::{ACCEPT, AUTHORIZATION, LOCATION};
use tokio::time::{sleep, timeout};
use url::{Position, Url};

use super::files::{MAX_BYTES, too_large};
use super::npmrc::Npmrc;
use crate::base::{Http, Problem};

const MAX_REDIRECTS: usize = 10;
const IDLE_TIMEOUT: Duration = Duration::from_secs(60);
/// The wait before each retry.
const RETRY_DELAYS: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];

pub(super) struct Download<'a> {
    pub http: &'a Http,
    pub npmrc: &'a Npmrc,
    pub url: &'a Url,
    pub accept: &'a str,
    /// The listing that named `url`. Its login also serves the rest of its origin, where GitLab keeps tarballs.
    pub listed_at: Option<&'a Url>,
}

enum Fault {
    Transient(Problem),
    Permanent(Problem),
}

impl Download<'_> {
    pub(super) async fn run(&self) -> Result<Vec<u8>, Problem> {
        let mut delays = RETRY_DELAYS.into_iter();
        loop {
            match (self.attempt().await, delays.next()) {
                (Ok(body), _) => return Ok(body),
                (Err(Fault::Transient(_)), Some(delay)) => sleep(delay).await,
                (Err(Fault::Transient(problem) | Fault::Permanent(problem)), _) => return Err(problem),
            }
        }
    }

    /// Follows redirects manually, so that each URL is sent only its own credentials.
    async fn attempt(&self) -> Result<Vec<u8>, Fault> {
        let problem = |cause: &str| Problem::new(format!("cannot fetch {}: {cause}", shown(self.url)));
        let refuse = |cause: &str| Fault::Permanent(problem(cause));
        let failed = |error: reqwest::Error| {
            Fault::Transient(problem(&anyhow::Error::new(error.without_url()).root_cause().to_string()))
        };
        let silent =
            |_| Fault::Transient(problem(&format!("no answer for {} seconds", IDLE_TIMEOUT.as_secs())));
        let mut url = self.url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let client = self.http.client(&url).map_err(|failure| refuse(&failure.message))?;
            let mut request = client.get(url.clone()).header(ACCEPT, self.accept);
            if let Some(login) = self.login(&url) {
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
                None if matches!(status.as_u16(), 408 | 420 | 429 | 500..) => {
                    return Err(Fault::Transient(problem(&status.to_string())));
                }
                None => {
                    return Err(Fault::Permanent(Problem {
                        fix: fix_for(status),
                        ..problem(&status.to_string())
                    }));
                }
            }
        }
        Err(refuse("too many redirects"))
    }

    fn login(&self, url: &Url) -> Option<String> {
        let listing = self.listed_at.filter(|listing| listing.origin() == url.origin());
        self.npmrc.authorization(url).or_else(|| self.npmrc.authorization(listing?))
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
