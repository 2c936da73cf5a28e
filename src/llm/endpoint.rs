//! A provider reached over HTTP.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap};
use reqwest::{Client, RequestBuilder, Response};
use url::Url;

use super::body::RequestOptions;
use super::quirks::Dialect;
use super::rejection::read_failure;
use super::replay::Replay;
use super::wait::timeout;
use super::wire::{anthropic, chat_completions, converse, responses};
use super::{Adapter, Delta, Key, Model, ModelInfo, Reply, Request, Route, Signer, Sink, events, refusal};
use crate::base::{Code, Failure, Http, transport};

pub(crate) struct Endpoint {
    pub base_url: Url,
    /// `None` for a server that takes no key.
    pub key: Option<Key>,
    /// Takes the place of `key`.
    pub signer: Option<Arc<dyn Signer>>,
    pub headers: HeaderMap,
    /// How long the provider may send nothing at all.
    pub idle_timeout: Duration,
    /// How long to wait for the response headers. Defaults to `idle_timeout`.
    pub answer_timeout: Option<Duration>,
    pub models: Vec<Model>,
    /// The settings for a model that is not in `models`.
    pub fallback: Model,
    /// A model that is not in `models` is refused.
    pub only_listed: bool,
    pub http: Arc<Http>,
}

/// The key of an attempt, or what its signer last sent. Messages must not show it.
type Secret = Mutex<Option<String>>;

#[async_trait]
impl Adapter for Endpoint {
    async fn generate(&self, request: &Request, sink: Sink<'_>) -> Result<Reply, Failure> {
        let key = Secret::new(self.key()?);
        self.exchange(request, &key, sink).await.map_err(|mut failure| {
            failure.message = refusal::sanitize_message(&failure.message, key.lock().as_deref());
            // Whether a 403 is about the key takes a second request to tell.
            if failure.code == Code::Auth && failure.status != Some(403) {
                let source = self.key_name().unwrap_or_else(|| "apiKeyEnv, which is not set".to_owned());
                failure.message += &format!(" (check {source})");
            }
            failure
        })
    }

    fn check(&self, route: &Route) -> Result<(), Failure> {
        let model = self.model_for(route)?;
        self.url(model.quirks.dialect, route)?;
        model.options(route)?;
        // Check the key last, so that a caller that ignores a missing key still gets the other errors.
        self.signer.as_ref().map_or_else(|| self.key().map(drop), |signer| signer.check())
    }

    fn key_name(&self) -> Option<String> {
        self.signer
            .as_ref()
            .map(|signer| signer.source())
            .or_else(|| Some(self.key.as_ref()?.variable.clone()))
    }

    fn as_endpoint(&self) -> Option<&Self> {
        Some(self)
    }

    fn models(&self) -> Vec<ModelInfo> {
        self.models.iter().map(|model| model.info.clone()).collect()
    }

    fn model(&self, model: &str) -> ModelInfo {
        ModelInfo { id: model.to_owned(), ..self.listed(model).unwrap_or(&self.fallback).info.clone() }
    }
}

impl Endpoint {
    async fn exchange(&self, request: &Request, key: &Secret, sink: Sink<'_>) -> Result<Reply, Failure> {
        let model = self.model_for(&request.route)?;
        let options = model.options(&request.route)?;
        let request = &request.with_images_fitted(model.info.takes_images);
        options.quirks.check_tools(request.tools.iter().map(|tool| tool.name.as_str()))?;
        let mut replay = Replay::new(request, options);
        loop {
            match self.send(&replay.request, replay.options, key, sink).await {
                Ok(reply) => return Ok(replay.tag(reply)),
                Err(failure) if replay.recovers_from(&failure) => sink(Delta::Retry(&failure)),
                Err(failure) => return Err(failure),
            }
        }
    }

    async fn send(
        &self,
        request: &Request,
        options: RequestOptions<'_>,
        key: &Secret,
        sink: Sink<'_>,
    ) -> Result<Reply, Failure> {
        let (dialect, idle) = (options.quirks.dialect, self.idle_timeout);
        let body = match dialect {
            Dialect::ChatCompletions => chat_completions::encode(request, options),
            Dialect::Converse => converse::encode(request, options)?,
            Dialect::Messages => anthropic::encode(request, options)?,
            Dialect::Responses => responses::encode(request, options)?,
        };
        let response = self.post(dialect, &request.route, body, key).await?;
        match dialect {
            Dialect::ChatCompletions => {
                let assembly = chat_completions::Assembly::new(options.quirks.states_ending);
                events::assemble(response, idle, assembly, sink).await
            }
            Dialect::Converse => converse::assemble(response, idle, sink).await,
            Dialect::Messages => events::assemble(response, idle, anthropic::Assembly::default(), sink).await,
            Dialect::Responses => {
                events::assemble(response, idle, responses::Assembly::default(), sink).await
            }
        }
    }

    fn key(&self) -> Result<Option<String>, Failure> {
        self.key.as_ref().map(Key::resolve).transpose()
    }

    fn listed(&self, id: &str) -> Option<&Model> {
        self.models.iter().find(|model| model.info.id == id)
    }

    fn model_for(&self, Route { provider, model, .. }: &Route) -> Result<&Model, Failure> {
        let message = match self.listed(model) {
            Some(listed) => return Ok(listed),
            None if model.trim().is_empty() => "the name of the model is empty".to_owned(),
            None if self.only_listed => {
                let ids: Vec<_> = self.models.iter().map(|model| model.info.id.as_str()).collect();
                format!("`{provider}` has no model `{model}`; add it to `models`, or use {}", ids.join(", "))
            }
            None => return Ok(&self.fallback),
        };
        Err(Failure::new(Code::UnknownModel, message))
    }

    fn url(&self, dialect: Dialect, route: &Route) -> Result<Url, Failure> {
        if !matches!(self.base_url.scheme(), "http" | "https") {
            return Err(Failure::new(
                Code::InvalidRequest,
                "the base URL must start with https:// or http://",
            ));
        }
        let base = self.base_url.path().trim_end_matches('/');
        let mut url = self.base_url.clone();
        url.set_path(&match dialect {
            Dialect::ChatCompletions => format!("{base}/{}", chat_completions::PATH),
            Dialect::Converse => format!("{base}/{}", converse::path(&route.model)),
            Dialect::Responses => format!("{base}/{}", responses::PATH),
            Dialect::Messages => format!("{}/v1/messages", base.strip_suffix("/v1").unwrap_or(base)),
        });
        Ok(url)
    }

    /// Sends `body`, and returns the response if it is a stream.
    async fn post(
        &self,
        dialect: Dialect,
        route: &Route,
        body: Vec<u8>,
        key: &Secret,
    ) -> Result<Response, Failure> {
        let url = self.url(dialect, route)?;
        let mut post = self.http.client(&url)?.post(url).body(body);
        let stream = if dialect == Dialect::Converse { converse::CONTENT_TYPE } else { "text/event-stream" };
        post = post.header(CONTENT_TYPE, "application/json").header(ACCEPT, stream);
        let plain_key = key.lock().clone().filter(|_| self.signer.is_none());
        post = dialect.authorize(post, plain_key.as_deref());
        let (client, post) = post.headers(self.headers.clone()).build_split();
        let post = post.map_err(|error| transport("cannot make the request", &error))?;
        let Some(signer) = &self.signer else { return self.execute(&client, post, key).await };
        let mut may_renew = true;
        loop {
            let mut signed = post.try_clone().expect("the body is in memory");
            let secret = signer.sign(&mut signed).await?;
            key.lock().clone_from(&secret);
            let answer = self.execute(&client, signed, key).await;
            let is_refused = answer.as_ref().is_err_and(|failure| failure.status == Some(401));
            let Some(refused) = secret.filter(|_| is_refused && may_renew) else { return answer };
            if !signer.renew(&refused).await? {
                return answer;
            }
            may_renew = false;
        }
    }

    async fn execute(
        &self,
        client: &Client,
        post: reqwest::Request,
        key: &Secret,
    ) -> Result<Response, Failure> {
        // A signer may have chosen another host.
        let server = post.url().origin();
        let header_timeout = self.answer_timeout.unwrap_or(self.idle_timeout);
        let sent = timeout(header_timeout, client.execute(post))
            .await
            .ok_or_else(|| events::timeout_failure(header_timeout))?;
        let response = sent
            .map_err(|error| transport(&format!("cannot reach {}", server.ascii_serialization()), &error))?;
        let content_type = response.headers().get(CONTENT_TYPE).map_or(&[][..], |value| value.as_bytes());
        let is_document =
            ["application/json", "text/html"].iter().any(|kind| content_type.starts_with(kind.as_bytes()));
        if response.status().is_success() && !is_document {
            Ok(response)
        } else {
            let failure = read_failure(response, self.idle_timeout).await;
            let message = refusal::sanitize_message(&failure.message, key.lock().as_deref());
            Err(Failure { message, ..failure })
        }
    }
}

impl Dialect {
    /// Adds the key in the header that this protocol has for it, and the protocol's version if it needs one.
    pub(crate) fn authorize(self, mut request: RequestBuilder, key: Option<&str>) -> RequestBuilder {
        if self == Self::Messages {
            request = request.header("anthropic-version", anthropic::VERSION);
        }
        match key {
            None => request,
            Some(key) if self == Self::Messages => request.header("x-api-key", key),
            Some(key) => request.bearer_auth(key),
        }
    }
}
