//! Codex: OpenAI's models on a ChatGPT subscription, signed in to by OAuth.

mod oauth;
mod store;

use std::sync::Arc;

use async_trait::async_trait;
pub(crate) use oauth::{Authorization, CALLBACK_PATH, CALLBACK_PORT};
use store::Login;
pub(crate) use store::Store;
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::outgoing::{self, Fields};
use super::platform::{Connection, Given, invalid};
use crate::base::{Code, Failure, Http};
use crate::llm::Signer;

const FIX: &str = "Run `qdsh login openai-codex`";

pub(super) fn connect(Given { services, base_url, key, .. }: Given<'_>) -> Result<Connection, Failure> {
    if key.is_some() {
        return Err(invalid(format!("Codex takes no key; remove `apiKeyEnv`. {FIX}")));
    }
    let mut base_url = base_url.expect("the catalogue has the address of Codex");
    let root =
        base_url.path().trim_end_matches('/').trim_end_matches("/responses").trim_end_matches("/codex");
    let path = format!("{root}/codex");
    base_url.set_path(&path);
    let store = Store::new(&services.env.home);
    Ok(Connection {
        base_url,
        signer: Arc::new(Codex { store, http: services.http.clone(), failed: Arc::default() }),
    })
}

#[derive(Clone)]
struct Codex {
    store: Store,
    http: Arc<Http>,
    /// The last refresh that failed. It is locked during a refresh, so that all agents share one.
    failed: Arc<Mutex<Option<(Instant, Failure)>>>,
}

impl Codex {
    /// Read for each request, so that a login, a logout or a refresh by another process takes effect.
    fn stored(&self) -> Result<Login, Failure> {
        self.store
            .read()?
            .ok_or_else(|| Failure::new(Code::MissingCredential, format!("not signed in to Codex. {FIX}")))
    }

    async fn login(&self, refused: Option<&str>) -> Result<Login, Failure> {
        let old = self.stored()?;
        if old.access.is_fresh(refused) {
            return Ok(old);
        }
        // A refresh token works once. In a task of its own, the new one is stored even if this request is cancelled.
        let refresh = tokio::spawn(self.clone().shared_refresh(refused.map(str::to_owned)));
        match refresh.await.map_err(|error| Failure::new(Code::Internal, error.to_string()))? {
            Err(failure) if !failure.is_fatal() && old.access.is_usable(refused) => Ok(old),
            refreshed => refreshed,
        }
    }

    async fn shared_refresh(self, refused: Option<String>) -> Result<Login, Failure> {
        let asked = Instant::now();
        let mut failed = self.failed.lock().await;
        if let Some((_, failure)) = failed.as_ref().filter(|(at, _)| *at > asked) {
            return Err(failure.clone());
        }
        let refreshed = self.refresh(refused.as_deref()).await;
        *failed = refreshed.as_ref().err().map(|failure| (Instant::now(), failure.clone()));
        refreshed
    }

    async fn refresh(&self, refused: Option<&str>) -> Result<Login, Failure> {
        let lock = self.store.lock().await?;
        // Whoever held the lock before may have refreshed.
        let old = self.stored()?;
        if old.access.is_fresh(refused) {
            return Ok(old);
        }
        let new = oauth::refresh(&self.http, &old).await?;
        lock.write(&new)?;
        Ok(new)
    }
}

#[async_trait]
impl Signer for Codex {
    fn check(&self) -> Result<(), Failure> {
        self.stored().map(drop)
    }

    async fn sign(&self, request: &mut reqwest::Request) -> Result<Option<String>, Failure> {
        let Login { access, account_id, .. } = self.login(None).await?;
        outgoing::set_header(request, "authorization", &format!("Bearer {}", access.secret))?;
        outgoing::set_header(request, "chatgpt-account-id", &account_id)?;
        outgoing::set_header(request, "originator", oauth::ORIGINATOR)?;
        outgoing::set_header(request, "openai-beta", "responses=experimental")?;
        // The cache key goes in this header as well, as it does from other clients of Codex.
        if let Some(key) = Fields::of(request).text("prompt_cache_key") {
            outgoing::set_header(request, "session-id", &key)?;
        }
        Ok(Some(access.secret))
    }

    async fn renew(&self, refused: &str) -> Result<bool, Failure> {
        Ok(self.login(Some(refused)).await?.access.secret != refused)
    }

    fn source(&self) -> String {
        "the sign-in of `qdsh login openai-codex`".into()
    }
}
