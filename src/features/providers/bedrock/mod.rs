//! Amazon Bedrock: a request goes to its region's address, with an API key or a SigV4 signature.

mod process;
mod region;
mod source;

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::FutureExt;
use reqsign_aws_v4::{Credential, PercentEncodingMode, Profile, RequestSigner, SharedConfig};
use reqsign_core::{Context, Env, SignRequest, SigningCredential, StaticEnv};
use reqwest::Request;
use reqwest::header::CONTENT_TYPE;
use sha2::{Digest, Sha256};
use source::Source;
use url::Url;

use super::cloud_context::CloudContext;
use super::outgoing;
use super::platform::{Connection, Given, invalid};
use crate::base::{Code, Environment, Failure};
use crate::llm::{Key, Signer};

const KEY_VARIABLE: &str = "AWS_BEARER_TOKEN_BEDROCK";
const ADDRESS_VARIABLES: [&str; 2] = ["AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "AWS_ENDPOINT_URL"];

pub(super) fn connect(Given { services, config, base_url, key }: Given<'_>) -> Result<Connection, Failure> {
    let env = services.env.clone();
    if config.profile.is_some() && key.as_ref().is_some_and(|key| key.variable != KEY_VARIABLE) {
        return Err(invalid("`apiKeyEnv` and `profile` each name a credential; remove one"));
    }
    let variable = ADDRESS_VARIABLES.iter().find_map(|name| Some((name, env.var(name)?)));
    let own_address =
        match (base_url, variable) {
            (None, Some((name, address))) => Some(Url::parse(address).map_err(|error| {
                Failure::new(Code::InvalidRequest, format!("{name} is not a URL: {error}"))
            })?),
            (base_url, _) => base_url,
        };
    let signer = Aws {
        cloud: CloudContext::new(env.clone(), services.http.clone()),
        env,
        key,
        profile: config.profile.clone(),
        region: config.region.clone(),
        is_regional: own_address.is_none(),
        issued: tokio::sync::Mutex::default(),
    };
    let regional = || format!("https://{}", region::host(region::DEFAULT)).parse().expect("it is a URL");
    Ok(Connection { base_url: own_address.unwrap_or_else(regional), signer: Arc::new(signer) })
}

struct Aws {
    env: Arc<Environment>,
    cloud: CloudContext,
    key: Option<Key>,
    /// These two are the provider's settings.
    profile: Option<String>,
    region: Option<String>,
    /// No address was given, so each request goes to that of its region.
    is_regional: bool,
    /// The latest credential that took a request or a command. It is locked meanwhile, so that a fan-out makes one.
    issued: tokio::sync::Mutex<Option<(Source, Credential)>>,
}

#[async_trait]
impl Signer for Aws {
    fn check(&self) -> Result<(), Failure> {
        self.find(&self.load_profile()?).map(drop)
    }

    async fn sign(&self, request: &mut Request) -> Result<Option<String>, Failure> {
        let profile = self.load_profile()?;
        let region =
            region::choose(request.url(), self.is_regional, self.region.as_deref().or(profile.region()))?;
        if self.is_regional {
            request.url_mut().set_host(Some(&region::host(&region))).map_err(invalid)?;
        }
        let context = self.context(&[("AWS_PROFILE", profile.name()), ("AWS_REGION", &region)]);
        let credential = match self.find(&profile)? {
            Source::ApiKey { key, .. } => {
                outgoing::set_header(request, "authorization", &format!("Bearer {key}"))?;
                return Ok(Some(key));
            }
            source => self.credential(source, &context).await?,
        };
        add_signature(request, &credential, &region, &context).await.map_err(|error| {
            invalid(format_args!("cannot sign the request with {}: {error}", self.source()))
        })?;
        // AWS quotes the token when a signature does not match. The secret key is never sent.
        Ok(credential.session_token)
    }

    fn source(&self) -> String {
        let source = self.load_profile().and_then(|profile| self.find(&profile));
        source.map_or_else(|_| KEY_VARIABLE.to_owned(), |source| source.to_string())
    }
}

impl Aws {
    /// `chosen` variables take the place of the user's, since reqsign reads some choices from nowhere else.
    fn context(&self, chosen: &[(&str, &str)]) -> Context {
        let mut envs = self.cloud.vars();
        envs.extend(chosen.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())));
        let env = StaticEnv { home_dir: self.cloud.home_dir(), envs };
        let commands = process::Commands(self.env.inherited().collect());
        self.cloud.context().with_env(env).with_command_execute(commands)
    }

    /// Read for each request, so that a changed file takes effect.
    fn load_profile(&self) -> Result<Profile, Failure> {
        let config = self.profile.iter().fold(SharedConfig::new(), SharedConfig::with_profile);
        let context = Context::new().with_env(self.cloud.clone()).with_file_read(self.cloud.clone());
        let loaded = config.load(&context).now_or_never().expect("reading a file never waits");
        loaded.map_err(|error| invalid(format_args!("{error}; check {}", self.files())))
    }

    fn files(&self) -> String {
        let config = self.env.var("AWS_CONFIG_FILE").unwrap_or("~/.aws/config");
        format!(
            "{config} and {}",
            self.env.var("AWS_SHARED_CREDENTIALS_FILE").unwrap_or("~/.aws/credentials")
        )
    }

    async fn credential(&self, source: Source, context: &Context) -> Result<Credential, Failure> {
        let mut issued = self.issued.lock().await;
        if let Some((_, credential)) = issued.as_ref().filter(|(from, it)| *from == source && it.is_valid()) {
            return Ok(credential.clone());
        }
        let credential = source.credential(context).await.map_err(|error| {
            let failure = self.cloud.failure(&error);
            Failure { message: source.explain(&failure.message), ..failure }
        })?;
        let credential = credential.ok_or_else(|| invalid(source.explain("it gave none")))?;
        *issued = source.is_issued().then(|| (source, credential.clone()));
        Ok(credential)
    }
}

async fn add_signature(
    request: &mut Request,
    credential: &Credential,
    region: &str,
    context: &Context,
) -> reqsign_core::Result<()> {
    let body = request.body().and_then(reqwest::Body::as_bytes).unwrap_or_default();
    // Without this header reqsign leaves the body unsigned, which only S3 accepts.
    let mut signed = http::Request::post(request.url().as_str())
        .header("x-amz-content-sha256", hex::encode(Sha256::digest(body)));
    // AWS wants its own headers signed. The others are left out, since a proxy may change them.
    for (name, value) in request.headers() {
        if name == CONTENT_TYPE || name.as_str().starts_with("x-amz") {
            signed = signed.header(name, value);
        }
    }
    let (mut parts, ()) = signed.body(())?.into_parts();
    // Every service but S3 signs the path encoded twice, which matters for the `:` in a model's name.
    let signer =
        RequestSigner::new("bedrock", region).with_percent_encoding_mode(PercentEncodingMode::Double);
    signer.sign_request(context, &mut parts, Some(credential), None).await?;
    request.headers_mut().extend(parts.headers);
    Ok(())
}
