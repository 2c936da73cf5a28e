//! Asks a server which models it has.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use reqwest::RequestBuilder;
use serde::Deserialize;
use url::Url;

use super::profile::Api;
use crate::agent::{Host, Scope};
use crate::base::{Http, transport};
use crate::llm::{Dialect, Provider, refusal};
use crate::services;

const TIMEOUT: Duration = Duration::from_secs(15);
const MAX_LIST_BYTES: usize = 16 << 20;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Server {
    /// The saved provider that is being edited. It supplies whatever is left out here.
    provider: Option<String>,
    api: Option<Api>,
    #[serde(rename = "baseURL")]
    base_url: Option<String>,
    /// Without `provider`, picks the saved provider at that address that has this key.
    api_key_env: Option<String>,
    /// An API key that has not been saved yet. It takes precedence over the saved one.
    key: Option<String>,
}

#[derive(Deserialize)]
struct List {
    /// Ollama sends null while it has no models.
    #[serde(deserialize_with = "Option::deserialize")]
    data: Option<Vec<Listed>>,
}

#[derive(Deserialize)]
struct Listed {
    id: String,
}

impl Server {
    fn saved(&self, scope: &Scope, typed: Option<&Url>) -> anyhow::Result<Option<Arc<Provider>>> {
        if let Some(name) = &self.provider {
            return Ok(Some(scope.provider(name).map_err(|failure| anyhow!(failure.message))?));
        }
        let Some(variable) = self.api_key_env.as_ref().filter(|_| self.key.is_none()) else {
            return Ok(None);
        };
        let owner = scope.all::<Arc<Provider>>().into_iter().find(|provider| {
            provider.adapter.as_endpoint().is_some_and(|endpoint| {
                endpoint.key.as_ref().is_some_and(|key| key.variable == *variable)
                    && typed.is_some_and(|url| url.origin() == endpoint.base_url.origin())
            })
        });
        owner.map(Some).with_context(|| format!("{variable} is not the key of this server; paste its own"))
    }
}

/// A saved key and saved headers go only to the server that they were saved for.
pub(crate) async fn discover(host: &Host, server: Server) -> anyhow::Result<Vec<String>> {
    let typed = server.base_url.as_deref().map(|address| super::typed_url(address.trim())).transpose()?;
    let provider = server.saved(&host.scope, typed.as_ref())?;
    let saved = provider.as_ref().and_then(|provider| provider.adapter.as_endpoint());
    let dialect = server.api.map(|api| api.plain_quirks().dialect);
    let dialect = dialect.or(saved.map(|it| it.fallback.quirks.dialect)).unwrap_or(Dialect::ChatCompletions);
    let base = typed.or_else(|| Some(saved?.base_url.clone())).context("give the base URL first")?;
    let saved = saved.filter(|saved| saved.base_url.origin() == base.origin());
    ensure!(
        saved.is_none_or(|saved| saved.signer.is_none()),
        "this platform has no list of models; type their names"
    );

    let url = list_url(base, dialect)?;
    let get = services::http(host).client(&url)?.get(url).timeout(TIMEOUT);
    let key = server.key.or_else(|| saved?.key.as_ref()?.resolve().ok());
    let key = key.as_deref().map(str::trim);
    let headers = saved.map(|saved| saved.headers.clone()).unwrap_or_default();
    let secrets: Vec<_> = headers.values().filter_map(|value| value.to_str().ok()).chain(key).collect();
    read_list(dialect.authorize(get, key).headers(headers.clone()), &secrets).await
}

fn list_url(mut url: Url, dialect: Dialect) -> anyhow::Result<Url> {
    let base = url.path().trim_end_matches('/').to_owned();
    match dialect {
        Dialect::ChatCompletions | Dialect::Responses => url.set_path(&format!("{base}/models")),
        Dialect::Messages => {
            url.set_path(&format!("{}/v1/models", base.strip_suffix("/v1").unwrap_or(&base)));
            url.query_pairs_mut().append_pair("limit", "1000");
        }
        Dialect::Converse => bail!("this protocol has no list of models; type their names"),
    }
    Ok(url)
}

/// `secrets` are left out of an error that quotes the server.
async fn read_list(get: RequestBuilder, secrets: &[&str]) -> anyhow::Result<Vec<String>> {
    let unreachable = |error: reqwest::Error| transport("cannot reach the server", &error);
    let response = get.send().await.map_err(unreachable)?;
    let status = response.status();
    let (body, is_cut) = Http::read_up_to(response, MAX_LIST_BYTES).await.map_err(unreachable)?;
    ensure!(!is_cut, "the list is larger than {} MiB", MAX_LIST_BYTES >> 20);
    if !status.is_success() {
        let failure = refusal::failure(Some(status.as_u16()), &String::from_utf8_lossy(&body));
        let message = secrets.iter().fold(failure.message, |text, secret| refusal::redact(&text, secret));
        bail!("{}; check the base URL and the key", refusal::sanitize_message(&message, None));
    }
    let List { data } =
        serde_json::from_slice(&body).ok().context("the answer is no list of models; check the base URL")?;
    Ok(data.into_iter().flatten().map(|model| model.id).collect())
}
