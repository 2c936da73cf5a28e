//! Which of AWS's kinds of credential the user has set up.
//!
//! One is chosen from what is configured, and its failure is final. reqsign's default chain would hide the failure,
//! go on to another identity, and end at a metadata address that nobody asked for.

use std::fmt;

use reqsign_aws_v4::{
    AssumeRoleWithWebIdentityCredentialProvider as WebIdentity, Credential, DefaultCredentialProvider,
    ECSCredentialProvider, EnvCredentialProvider, IMDSv2CredentialProvider, ProcessCredentialProvider,
    Profile, ProfileCredentialProvider, SSOCredentialProvider,
};
use reqsign_core::{Context, ProvideCredential};

use super::{Aws, KEY_VARIABLE, invalid};
use crate::base::{Code, Failure, read_text};
use crate::llm::refusal::sanitize_message;

const ACCESS_KEY: &str = "AWS_ACCESS_KEY_ID";
const SECRET_KEY: &str = "AWS_SECRET_ACCESS_KEY";
const CONTAINER: [&str; 2] = ["AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI"];

#[derive(PartialEq)]
pub(super) enum Source {
    ApiKey { variable: String, key: String },
    Variables,
    Profile(String, InProfile),
    WebIdentity { role: String, token_file: String },
    Container,
}

#[derive(PartialEq)]
pub(super) enum InProfile {
    Role,
    Sso,
    Keys,
    Process(String),
    Instance,
}

impl Aws {
    /// In the order of the AWS CLI. It makes no request and runs no command.
    pub(super) fn find(&self, profile: &Profile) -> Result<Source, Failure> {
        let var = |name| self.env.var(name);
        if self.profile.is_none() {
            if let Some(key) = &self.key
                && (key.variable != KEY_VARIABLE || (key.lookup)().is_some())
            {
                return Ok(Source::ApiKey { variable: key.variable.clone(), key: key.resolve()? });
            }
            match (var(ACCESS_KEY), var(SECRET_KEY)) {
                (Some(_), Some(_)) => return Ok(Source::Variables),
                (Some(_), None) => {
                    return Err(invalid(format!("{ACCESS_KEY} is set and {SECRET_KEY} is not")));
                }
                (None, _) => {}
            }
        }
        if let Some(source) = in_profile(profile) {
            return Ok(source);
        }
        let missing = |message| Err(Failure::new(Code::MissingCredential, message));
        // A profile may hold only a region, for credentials that come from the machine.
        let is_named =
            self.profile.is_some() || var("AWS_PROFILE").is_some() && profile.get("region").is_none();
        if is_named {
            return missing(format!(
                "the AWS profile `{}` has no credentials in {}",
                profile.name(),
                self.files()
            ));
        }
        if let Some(source) = web_identity(var("AWS_ROLE_ARN"), var("AWS_WEB_IDENTITY_TOKEN_FILE")) {
            return Ok(source);
        }
        if CONTAINER.into_iter().any(|name| var(name).is_some()) {
            return Ok(Source::Container);
        }
        missing(format!(
            "no AWS credentials: set {KEY_VARIABLE}, or {ACCESS_KEY} and {SECRET_KEY}, or choose a profile with AWS_PROFILE"
        ))
    }
}

fn web_identity(role: Option<&str>, token_file: Option<&str>) -> Option<Source> {
    Some(Source::WebIdentity { role: role?.to_owned(), token_file: token_file?.to_owned() })
}

fn in_profile(profile: &Profile) -> Option<Source> {
    let has = |key| profile.get(key).is_some();
    let kind =
        if let Some(source) = web_identity(profile.get("role_arn"), profile.get("web_identity_token_file")) {
            return Some(source);
        } else if has("role_arn") {
            InProfile::Role
        } else if has("sso_session") || has("sso_start_url") {
            InProfile::Sso
        } else if has("aws_access_key_id") {
            InProfile::Keys
        } else if let Some(command) = profile.get("credential_process") {
            InProfile::Process(command.to_owned())
        } else if profile.get("credential_source") == Some("Ec2InstanceMetadata") {
            InProfile::Instance
        } else {
            return None;
        };
    Some(Source::Profile(profile.name().to_owned(), kind))
}

impl Source {
    /// Whether getting the credential takes a request or a command, so that it is worth keeping until it expires.
    pub(super) fn is_issued(&self) -> bool {
        !matches!(self, Self::ApiKey { .. } | Self::Variables | Self::Profile(_, InProfile::Keys))
    }

    /// `context` names the profile and the region. An API key has no such credential.
    pub(super) async fn credential(&self, context: &Context) -> reqsign_core::Result<Option<Credential>> {
        match self {
            Self::ApiKey { .. } => Ok(None),
            Self::Variables => EnvCredentialProvider::new().provide_credential(context).await,
            Self::Container => ECSCredentialProvider::new().provide_credential(context).await,
            Self::WebIdentity { role, token_file } => {
                let provider = WebIdentity::with_config(role.clone(), token_file.into());
                provider.with_regional_sts_endpoint().provide_credential(context).await
            }
            Self::Profile(_, InProfile::Role) => {
                // reqsign offers chains of roles only through this builder. It is left with profiles and SSO.
                let roles = DefaultCredentialProvider::builder().no_env().no_web_identity().no_process();
                roles.no_ecs().no_imds().build().provide_credential(context).await
            }
            Self::Profile(_, InProfile::Sso) => {
                SSOCredentialProvider::new().provide_credential(context).await
            }
            Self::Profile(_, InProfile::Keys) => {
                ProfileCredentialProvider::new().provide_credential(context).await
            }
            Self::Profile(_, InProfile::Process(command)) => {
                ProcessCredentialProvider::new().with_command(command).provide_credential(context).await
            }
            Self::Profile(_, InProfile::Instance) => {
                IMDSv2CredentialProvider::new().provide_credential(context).await
            }
        }
    }

    /// Says that this source failed, without the identity token that `cause` may quote.
    pub(super) fn explain(&self, cause: &str) -> String {
        let token = match self {
            Self::WebIdentity { token_file, .. } => read_text(token_file.as_ref()).ok(),
            _ => None,
        };
        let token = token.as_deref().map(str::trim).filter(|token| !token.is_empty());
        format!("cannot get AWS credentials from {self}: {}", sanitize_message(cause.trim(), token))
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ApiKey { variable, .. } => f.write_str(variable),
            Self::Variables => write!(f, "{ACCESS_KEY} and {SECRET_KEY}"),
            Self::Profile(name, _) => write!(f, "the AWS profile `{name}`"),
            Self::WebIdentity { token_file, .. } => write!(f, "the web identity token in {token_file}"),
            Self::Container => f.write_str("the container's role"),
        }
    }
}
