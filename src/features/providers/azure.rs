//! Azure OpenAI: a resource's address, `api-version`, deployment names and the `api-key` header.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use url::Url;

use super::outgoing::{self, Fields};
use super::platform::{Connection, Given, invalid};
use super::profile::ProviderConfig;
use crate::base::{Code, Environment, Failure};
use crate::llm::{Key, Signer};

const DEPLOYMENTS: &str = "AZURE_OPENAI_DEPLOYMENT_NAME_MAP";

pub(super) fn connect(Given { services, config, key, .. }: Given<'_>) -> Result<Connection, Failure> {
    let env = &services.env;
    let (base_url, api_version) = versioned(address(env, config)?, env, config);
    let mut deployments = deployments(env.var(DEPLOYMENTS).unwrap_or_default())?;
    deployments.extend(config.deployments.clone());
    let key = key.ok_or_else(|| {
        let message = "no key for Azure OpenAI: a provider with its own `baseURL` needs `apiKeyEnv`";
        Failure::new(Code::MissingCredential, message)
    })?;
    Ok(Connection { base_url, signer: Arc::new(Azure { key, api_version, deployments }) })
}

struct Azure {
    key: Key,
    api_version: String,
    /// By model. Any other model has a deployment of its own name.
    deployments: BTreeMap<String, String>,
}

/// The API's version, and the address under which its operations are.
fn versioned(mut url: Url, env: &Environment, config: &ProviderConfig) -> (Url, String) {
    // Azure's portal shows the address of one operation, with its version.
    let (in_address, others): (Vec<_>, Vec<_>) =
        url.query_pairs().into_owned().partition(|(name, _)| name == "api-version");
    url.set_query(None);
    if !others.is_empty() {
        url.query_pairs_mut().extend_pairs(others);
    }
    let version = (config.api_version.as_deref())
        .or(in_address.first().map(|(_, version)| version.as_str()))
        .or(env.var("AZURE_OPENAI_API_VERSION"))
        .unwrap_or("v1");
    let path = url.path().trim_end_matches('/');
    let path = path.trim_end_matches("/responses").trim_end_matches("/chat/completions");
    // Versions with a date are served under /openai, and `v1` and `preview` under /openai/v1.
    let is_dated = version.starts_with(|first: char| first.is_ascii_digit());
    let path = match path.strip_suffix("/openai").or(path.is_empty().then_some("")) {
        Some(root) => format!("{root}/openai{}", if is_dated { "" } else { "/v1" }),
        None => path.to_owned(),
    };
    url.set_path(&path);
    (url, version.to_owned())
}

fn address(env: &Environment, config: &ProviderConfig) -> Result<Url, Failure> {
    let variable = |name: &'static str| Some((name, env.var(name)?));
    let parse = |(source, address): (&str, &str)| {
        let url = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        url.ok_or_else(|| {
            invalid(format!("{source} must be an address such as https://NAME.openai.azure.com"))
        })
    };
    let named = |(source, name): (&str, &str)| {
        if !outgoing::is_host_label(name) {
            return Err(invalid(format!("{source} must be the NAME of https://NAME.openai.azure.com")));
        }
        parse((source, &format!("https://{name}.openai.azure.com")))
    };
    let missing = "no address for Azure OpenAI. Set AZURE_OPENAI_RESOURCE_NAME or AZURE_OPENAI_BASE_URL, \
                   or the provider's `resourceName` or `baseURL`";
    (config.base_url.as_deref().map(|address| parse(("`baseURL`", address))))
        .or_else(|| config.resource_name.as_deref().map(|name| named(("`resourceName`", name))))
        .or_else(|| variable("AZURE_OPENAI_BASE_URL").or(variable("AZURE_OPENAI_ENDPOINT")).map(parse))
        .or_else(|| variable("AZURE_OPENAI_RESOURCE_NAME").map(named))
        .unwrap_or_else(|| Err(Failure::new(Code::MissingCredential, missing)))
}

fn deployments(list: &str) -> Result<BTreeMap<String, String>, Failure> {
    let pair = |entry: &str| match entry.split_once('=').map(|(model, name)| (model.trim(), name.trim())) {
        Some((model, name)) if !model.is_empty() && !name.is_empty() => Ok((model.into(), name.into())),
        _ => {
            Err(invalid(format!("{DEPLOYMENTS} has {entry:?}; write MODEL=DEPLOYMENT, with commas between")))
        }
    };
    list.split(',').filter(|entry| !entry.trim().is_empty()).map(pair).collect()
}

#[async_trait]
impl Signer for Azure {
    fn check(&self) -> Result<(), Failure> {
        self.key.resolve().map(drop)
    }

    async fn sign(&self, request: &mut reqwest::Request) -> Result<Option<String>, Failure> {
        let key = self.key.resolve()?;
        let path = request.url().path().to_owned();
        if path.ends_with("/responses") && path.contains("/openai/deployments/") {
            return Err(invalid(
                "the address of Azure OpenAI names a deployment, which only Chat Completions takes. \
                 End it before /deployments, or set `api: openai-completions`",
            ));
        }
        let mut fields = Fields::of(request);
        let model = fields.text("model").unwrap_or_default();
        let deployment = self.deployments.get(&model).unwrap_or(&model);
        if *deployment != model {
            fields.set("model", deployment);
            fields.write_to(request);
        }
        if path.ends_with("/openai/chat/completions") {
            outgoing::replace_path_end(request, 2, &["deployments", deployment, "chat", "completions"]);
        }
        request.url_mut().query_pairs_mut().append_pair("api-version", &self.api_version);
        outgoing::set_header(request, "api-key", &key)?;
        Ok(Some(key))
    }

    fn source(&self) -> String {
        self.key.variable.clone()
    }
}
