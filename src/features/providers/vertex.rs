//! Vertex AI: Gemini through its Chat Completions endpoint, and Claude through `streamRawPredict`.

use std::sync::Arc;

use async_trait::async_trait;
use tokio::sync::Mutex;
use tokio::time::Instant;
use url::Url;

use super::cloud_context::CloudContext;
use super::google_credentials::Credentials;
use super::outgoing::{self, Fields};
use super::platform::{Connection, Given, invalid};
use super::token::Token;
use crate::base::{Code, Environment, Failure};
use crate::llm::Signer;

pub(super) fn connect(Given { services, config, base_url, key }: Given<'_>) -> Result<Connection, Failure> {
    if key.is_some() {
        return Err(invalid("Vertex AI takes application default credentials; remove `apiKeyEnv`"));
    }
    let env = &services.env;
    let location = config.location.as_deref().or(env.var("GOOGLE_CLOUD_LOCATION")).unwrap_or("global");
    let usual = usual_address(location).ok_or_else(|| {
        invalid(format!(
            "{location:?} is no location of Vertex AI. Set GOOGLE_CLOUD_LOCATION or the provider's `location` \
             to one such as global or us-central1"
        ))
    })?;
    let mut base_url = base_url.unwrap_or(usual);
    let path = format!("{}/v1", base_url.path().trim_end_matches('/').trim_end_matches("/v1"));
    base_url.set_path(&path);
    let project = config.project.as_deref().or(env.var("GOOGLE_CLOUD_PROJECT")).or(env.var("GCLOUD_PROJECT"));
    let vertex = Vertex {
        env: env.clone(),
        cloud: CloudContext::new(env.clone(), services.http.clone()),
        project: project.map(str::to_owned),
        location: location.to_owned(),
        cache: Mutex::default(),
    };
    Ok(Connection { base_url, signer: Arc::new(vertex) })
}

fn usual_address(location: &str) -> Option<Url> {
    let host = match location {
        "global" => "aiplatform".to_owned(),
        "us" | "eu" => format!("aiplatform.{location}.rep"),
        _ if outgoing::is_host_label(location) => format!("{location}-aiplatform"),
        _ => return None,
    };
    format!("https://{host}.googleapis.com").parse().ok()
}

struct Vertex {
    env: Arc<Environment>,
    cloud: CloudContext,
    project: Option<String>,
    location: String,
    /// Locked during an exchange, so that all agents share one.
    cache: Mutex<Cache>,
}

#[derive(Default)]
struct Cache {
    /// With the credentials that it came from, so that a new login takes effect.
    token: Option<(Credentials, Token)>,
    failed: Option<(Instant, Failure)>,
}

impl Vertex {
    /// The credentials and the project.
    fn account(&self) -> Result<(Credentials, String), Failure> {
        let credentials = Credentials::find(&self.env)?;
        let in_file = credentials.field("project_id").or(credentials.field("quota_project_id"));
        let project = self.project.as_deref().or(in_file).map(str::to_owned).ok_or_else(|| {
            let message = "no project for Vertex AI. Set GOOGLE_CLOUD_PROJECT, or the provider's `project`";
            Failure::new(Code::MissingCredential, message)
        })?;
        Ok((credentials, project))
    }

    async fn token(&self, credentials: &Credentials, refused: Option<&str>) -> Result<String, Failure> {
        let asked = Instant::now();
        let mut cache = self.cache.lock().await;
        let old =
            cache.token.as_ref().filter(|(from, _)| from == credentials).map(|(_, token)| token.clone());
        if let Some(token) = old.as_ref().filter(|token| token.is_fresh(refused)) {
            return Ok(token.secret.clone());
        }
        // Those who waited for an exchange that failed share its failure.
        let failure = match cache.failed.clone().filter(|(at, _)| *at > asked) {
            Some((_, failure)) => failure,
            None => match credentials.exchange(&self.cloud).await {
                Ok(token) => {
                    *cache = Cache { token: Some((credentials.clone(), token.clone())), failed: None };
                    return Ok(token.secret);
                }
                Err(failure) => cache.failed.insert((Instant::now(), failure)).1.clone(),
            },
        };
        old.filter(|token| token.is_usable(refused)).map(|token| token.secret).ok_or(failure)
    }

    /// Moves a request for `/v1/messages` or `/v1/chat/completions` to its place under the project.
    fn address(&self, request: &mut reqwest::Request, project: &str) {
        let place = ["projects", project, "locations", &self.location];
        let mut fields = Fields::of(request);
        let model = fields.text("model").unwrap_or_default();
        if request.url().path().ends_with("/messages") {
            let operation = format!("{model}:streamRawPredict");
            outgoing::replace_path_end(
                request,
                1,
                &[place, ["publishers", "anthropic", "models", &operation]].concat(),
            );
            fields.remove("model");
            fields.set("anthropic_version", "vertex-2023-10-16");
        } else {
            outgoing::replace_path_end(
                request,
                2,
                &[place, ["endpoints", "openapi", "chat", "completions"]].concat(),
            );
            if !model.contains('/') {
                fields.set("model", &format!("google/{model}"));
            }
        }
        fields.write_to(request);
    }
}

#[async_trait]
impl Signer for Vertex {
    fn check(&self) -> Result<(), Failure> {
        self.account().map(drop)
    }

    async fn sign(&self, request: &mut reqwest::Request) -> Result<Option<String>, Failure> {
        let (credentials, project) = self.account()?;
        let token = self.token(&credentials, None).await?;
        self.address(request, &project);
        outgoing::set_header(request, "authorization", &format!("Bearer {token}"))?;
        if let Some(billed) =
            self.env.var("GOOGLE_CLOUD_QUOTA_PROJECT").or(credentials.field("quota_project_id"))
        {
            outgoing::set_header(request, "x-goog-user-project", billed)?;
        }
        Ok(Some(token))
    }

    async fn renew(&self, refused: &str) -> Result<bool, Failure> {
        Ok(self.token(&self.account()?.0, Some(refused)).await? != refused)
    }

    fn source(&self) -> String {
        match self.account() {
            Ok((credentials, project)) => {
                format!("the account of {}, for the project {project}", credentials.origin())
            }
            Err(_) => "application default credentials".into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_location_chooses_a_host_of_google() {
        let address = |location| usual_address(location).map(String::from).unwrap_or_default();
        assert_eq!(address("global"), "https://aiplatform.googleapis.com/");
        assert_eq!(address("eu"), "https://aiplatform.eu.rep.googleapis.com/");
        assert_eq!(address("us-east5"), "https://us-east5-aiplatform.googleapis.com/");
        assert_eq!(address("example.com/"), "");
    }
}
