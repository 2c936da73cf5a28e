//! Google's application default credentials: where they are, and the access token that they are exchanged for.

use std::path::{Path, PathBuf};

use reqsign_core::{Context, ProvideCredential};
use reqsign_google::{
    AuthorizedUserCredentialProvider, Credential, ServiceAccountTokenCredentialProvider,
    StaticCredentialProvider, VmMetadataCredentialProvider,
};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::cloud_context::CloudContext;
use super::token::Token;
use super::token_server;
use crate::base::{Code, Environment, Failure, expand_tilde, os, read_text};

const FILE_VARIABLE: &str = "GOOGLE_APPLICATION_CREDENTIALS";
const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";
const FIX: &str = "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS to a \
                   service account's key file";

/// The sources are chosen here, and not by reqsign's default chain, which would try the metadata server unasked.
#[derive(Clone, PartialEq)]
pub(super) enum Credentials {
    File { path: PathBuf, json: Value },
    MetadataServer { host: String },
}

impl Credentials {
    pub(super) fn find(env: &Environment) -> Result<Self, Failure> {
        if let Some(path) = env.var(FILE_VARIABLE) {
            return Self::read(env.cwd.join(expand_tilde(Path::new(path))));
        }
        let folder = match (env.var("CLOUDSDK_CONFIG"), env.var("APPDATA")) {
            (None, Some(data)) if os::WINDOWS => Path::new(data).join("gcloud"),
            (given, _) => expand_tilde(Path::new(given.unwrap_or("~/.config/gcloud"))),
        };
        let path = folder.join("application_default_credentials.json");
        if path.exists() {
            return Self::read(path);
        }
        let host = env.var("GCE_METADATA_HOST").ok_or_else(|| {
            let message = format!("no Google credentials: {} does not exist. {FIX}", path.display());
            Failure::new(Code::MissingCredential, message)
        })?;
        Ok(Self::MetadataServer { host: host.to_owned() })
    }

    fn read(path: PathBuf) -> Result<Self, Failure> {
        // A common mistake is to put the key itself in the variable.
        if path.to_string_lossy().contains("\"type\"") {
            let message = format!("{FILE_VARIABLE} takes the path of a file, and not its contents");
            return Err(Failure::new(Code::InvalidCredential, message));
        }
        let unusable = |cause: String| {
            Failure::new(Code::InvalidCredential, format!("cannot use {}: {cause}. {FIX}", path.display()))
        };
        let text = read_text(&path).map_err(|error| unusable(error.to_string()))?;
        let json: Value = serde_json::from_str(&text)
            .map_err(|error| unusable(format!("it is not valid JSON at line {}", error.line())))?;
        match json["type"].as_str() {
            Some(
                "authorized_user" | "service_account" | "impersonated_service_account" | "external_account",
            ) => Ok(Self::File { path, json }),
            Some(other) => Err(unusable(format!("credentials of the type {other:?} are not supported"))),
            None => Err(unusable("it has no `type`, so it holds no credentials".into())),
        }
    }

    /// A field of the file, such as `project_id`.
    pub(super) fn field(&self, name: &str) -> Option<&str> {
        match self {
            Self::File { json, .. } => json[name].as_str().filter(|value| !value.is_empty()),
            Self::MetadataServer { .. } => None,
        }
    }

    pub(super) fn origin(&self) -> String {
        match self {
            Self::File { path, .. } => path.display().to_string(),
            Self::MetadataServer { host } => format!("the metadata server {host}"),
        }
    }

    pub(super) async fn exchange(&self, cloud: &CloudContext) -> Result<Token, Failure> {
        let token = self.provide(&cloud.context()).await.and_then(|credential| {
            let token = credential.and_then(|credential| credential.token);
            token.ok_or_else(|| reqsign_core::Error::unexpected("no token was issued"))
        });
        let token = token.map_err(|error| self.explain(cloud.failure(&error)))?;
        let end = token.expires_at.map(|end| end.as_second().try_into().unwrap_or_default());
        Ok(Token::new(token.access_token, end))
    }

    async fn provide(&self, context: &Context) -> reqsign_core::Result<Option<Credential>> {
        let json = match self {
            Self::File { json, .. } => json,
            Self::MetadataServer { host } => {
                let server = VmMetadataCredentialProvider::new().with_endpoint(host).with_scope(SCOPE);
                return server.provide_credential(context).await;
            }
        };
        let server = self.field("token_uri").unwrap_or("https://oauth2.googleapis.com/token");
        match self.field("type") {
            Some("authorized_user") => {
                let user = AuthorizedUserCredentialProvider::new(parse(json)?);
                user.with_token_uri(server)?.provide_credential(context).await
            }
            Some("service_account") => {
                let account = ServiceAccountTokenCredentialProvider::new(parse(json)?).with_scope(SCOPE);
                account.with_token_uri(server)?.provide_credential(context).await
            }
            _ => {
                StaticCredentialProvider::new(json.to_string())
                    .with_scope(SCOPE)
                    .provide_credential(context)
                    .await
            }
        }
    }

    fn explain(&self, failure: Failure) -> Failure {
        let mut secrets = Vec::new();
        if let Self::File { json, .. } = self {
            for user in [json, &json["source_credentials"]] {
                secrets.extend(
                    ["refresh_token", "client_secret"].into_iter().filter_map(|name| user[name].as_str()),
                );
            }
        }
        token_server::explain(&format!("no Google token from {}", self.origin()), failure, &secrets, FIX)
    }
}

fn parse<T: DeserializeOwned>(json: &Value) -> reqsign_core::Result<T> {
    T::deserialize(json).map_err(|error| reqsign_core::Error::credential_invalid(error.to_string()))
}
