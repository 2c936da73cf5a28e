//! A provider reached over HTTP.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use reqwest::Response;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderName, RETRY_AFTER};
use tokio::time::timeout;
use url::Url;

use super::http::transport;
use super::quirks::Dialect;
use super::{Adapter, Failure, Http, Key, ModelInfo, Quirks, Reply, Request, Route, Sink};
use super::{chat, code, events, refusal};

/// Reading an error's body stops after this many bytes.
const MAX_ERROR_BYTES: usize = 64 << 10;

pub(crate) struct Endpoint {
    pub base_url: Url,
    pub key: Key,
    pub quirks: Quirks,
    /// How long the provider may send nothing at all.
    pub idle_timeout: Duration,
    /// The effort of a route that names none.
    pub default_effort: Option<String>,
    pub models: Vec<ModelInfo>,
    /// What is assumed of a model that is not in `models`.
    pub fallback: ModelInfo,
    pub http: Arc<Http>,
}

#[async_trait]
impl Adapter for Endpoint {
    async fn generate(&self, request: &Request, sink: Sink<'_>) -> Result<Reply, Failure> {
        let key = self.key.resolve()?;
        self.exchange(request, key.as_deref(), sink).await.map_err(|mut failure| {
            failure.message = refusal::presentable(&failure.message, key.as_deref());
            if failure.code == code::AUTH {
                failure.message += &format!(" (check {})", self.key.variable);
            }
            failure
        })
    }

    fn check(&self, route: &Route) -> Result<(), Failure> {
        self.key.resolve()?;
        self.url()?;
        self.effort(route)?;
        if route.model.trim().is_empty() {
            return Err(Failure::new(code::UNKNOWN_MODEL, "the name of the model is empty"));
        }
        Ok(())
    }

    fn models(&self) -> Vec<ModelInfo> {
        self.models.clone()
    }

    fn model(&self, model: &str) -> ModelInfo {
        let known = self.models.iter().find(|known| known.id == model);
        known.cloned().unwrap_or_else(|| ModelInfo { id: model.to_owned(), ..self.fallback.clone() })
    }
}

impl Endpoint {
    async fn exchange(&self, request: &Request, key: Option<&str>, sink: Sink<'_>) -> Result<Reply, Failure> {
        let route = &request.route;
        self.quirks.check_tools(request.tools.iter().map(|tool| tool.name.as_str()))?;
        let effort = self.effort(route)?;
        let max_tokens = route.max_tokens.unwrap_or_else(|| self.model(&route.model).max_tokens);
        match self.quirks.dialect {
            Dialect::ChatCompletions => {
                let response = self.post(chat::encode(request, self.quirks, effort, max_tokens), key).await?;
                events::assemble(response, self.idle_timeout, chat::Assembly::default(), sink).await
            }
        }
    }

    fn effort(&self, route: &Route) -> Result<Option<&'static str>, Failure> {
        self.quirks.effort(route.reasoning_effort.as_deref().or(self.default_effort.as_deref()))
    }

    fn url(&self) -> Result<Url, Failure> {
        let base = self.base_url.path().trim_end_matches('/');
        let refuse = |message| Err(Failure::new(code::INVALID_REQUEST, message));
        if !matches!(self.base_url.scheme(), "http" | "https") {
            return refuse("the base URL must start with https:// or http://");
        }
        let path = match self.quirks.dialect {
            Dialect::ChatCompletions if base.ends_with("/anthropic") => {
                return refuse("this provider speaks Chat Completions; remove /anthropic from the base URL");
            }
            Dialect::ChatCompletions => chat::PATH,
        };
        let mut url = self.base_url.clone();
        url.set_path(&format!("{base}/{path}"));
        Ok(url)
    }

    /// Sends `body`, and returns the response if it is a stream.
    async fn post(&self, body: Vec<u8>, key: Option<&str>) -> Result<Response, Failure> {
        let url = self.url()?;
        let mut post = self.http.client(&url)?.post(url).body(body);
        post = post.header(CONTENT_TYPE, "application/json").header(ACCEPT, "text/event-stream");
        if let Some(key) = key {
            post = post.bearer_auth(key);
        }
        let sent =
            timeout(self.idle_timeout, post.send()).await.map_err(|_| events::silence(self.idle_timeout))?;
        let response = sent.map_err(|error| {
            transport(&format!("cannot reach {}", self.base_url.origin().ascii_serialization()), &error)
        })?;
        let content_type = header(&response, CONTENT_TYPE).unwrap_or_default();
        let is_document = ["application/json", "text/html"].iter().any(|kind| content_type.starts_with(kind));
        if response.status().is_success() && !is_document {
            Ok(response)
        } else {
            Err(self.explain(response).await)
        }
    }

    async fn explain(&self, mut response: Response) -> Failure {
        let status = response.status();
        let retry_after =
            header(&response, RETRY_AFTER).and_then(|text| refusal::retry_after(text, SystemTime::now()));
        let mut body = Vec::new();
        while body.len() < MAX_ERROR_BYTES
            && let Ok(Some(chunk)) = events::next_chunk(&mut response, self.idle_timeout).await
        {
            body.extend_from_slice(&chunk);
        }
        let body = String::from_utf8_lossy(&body);
        let failure = if !status.is_success() {
            refusal::failure(Some(status.as_u16()), &body)
        } else if serde_json::from_str::<serde_json::Value>(&body).is_ok_and(|json| !json["error"].is_null())
        {
            refusal::failure(None, &body)
        } else {
            Failure::new(
                code::INVALID_RESPONSE,
                format!("the answer is not a stream; check the base URL: {body}"),
            )
        };
        Failure { retry_after, ..failure }
    }
}

fn header(response: &Response, name: HeaderName) -> Option<&str> {
    response.headers().get(name)?.to_str().ok()
}
