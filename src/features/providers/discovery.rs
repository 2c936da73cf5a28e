//! Asks a server which models it has.

use std::time::Duration;

use anyhow::{Context, bail, ensure};
use serde::Deserialize;

use super::profile::Api;
use crate::agent::Host;
use crate::base::transport;
use crate::llm::{ANTHROPIC_VERSION, refusal};
use crate::services;

const TIMEOUT: Duration = Duration::from_secs(15);
const MAX_LIST_BYTES: usize = 16 << 20;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Server {
    api: Api,
    #[serde(rename = "baseURL")]
    base_url: String,
    api_key_env: Option<String>,
    /// An API key that has not been saved yet. It takes precedence over `api_key_env`.
    key: Option<String>,
}

#[derive(Deserialize)]
struct List {
    data: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
    id: String,
}

pub(crate) async fn discover(
    host: &Host,
    Server { api, base_url, api_key_env, key }: Server,
) -> anyhow::Result<Vec<String>> {
    let base = base_url.trim().trim_end_matches('/');
    let url = super::base_url(&match api {
        Api::OpenaiCompletions | Api::OpenaiResponses => format!("{base}/models"),
        Api::AnthropicMessages => {
            format!("{}/v1/models?limit=1000", base.strip_suffix("/v1").unwrap_or(base))
        }
        Api::BedrockConverseStream => bail!("this protocol has no list of models; type their names"),
    })?;
    let get = services::http(host).client(&url)?.get(url).timeout(TIMEOUT);
    let key = key.or_else(|| host.env.credential(&api_key_env?));
    let key = key.as_deref().map(str::trim);
    let get = match (key, api) {
        (None, _) => get,
        (Some(key), Api::AnthropicMessages) => {
            get.header("x-api-key", key).header("anthropic-version", ANTHROPIC_VERSION)
        }
        (Some(key), _) => get.bearer_auth(key),
    };
    let mut response = get.send().await.map_err(|error| transport("cannot reach the server", &error))?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        ensure!(body.len() <= MAX_LIST_BYTES, "the list is larger than {} MiB", MAX_LIST_BYTES >> 20);
    }
    if !response.status().is_success() {
        let failure = refusal::failure(Some(response.status().as_u16()), &String::from_utf8_lossy(&body));
        bail!("{}; check the base URL and the key", refusal::sanitize_message(&failure.message, key));
    }
    let List { data } =
        serde_json::from_slice(&body).context("the answer is no list of models; check the base URL")?;
    Ok(data.into_iter().map(|model| model.id).collect())
}
