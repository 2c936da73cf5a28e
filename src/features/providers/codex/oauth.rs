//! OpenAI's authorization code flow, with PKCE, and the refresh of its tokens.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use reqwest::header::{CONTENT_TYPE, HeaderValue};
use reqwest::{Method, Request};
use serde::Deserialize;
use serde_json::Value;
use sha2::{Digest, Sha256};
use url::{Url, form_urlencoded};
use uuid::Uuid;

use super::FIX;
use super::store::{Login, Store};
use crate::base::{Code, Environment, Failure, Http};
use crate::features::providers::token::{Token, now};
use crate::features::providers::token_server;

/// The public client of Codex. OpenAI has registered its callback, port included.
const CLIENT_ID: &str = "app_EMoamEEZ73f0CkXaXp7hrann";
pub(crate) const CALLBACK_PORT: u16 = 1455;
pub(crate) const CALLBACK_PATH: &str = "/auth/callback";
pub(super) const ORIGINATOR: &str = "qdsh";
const ISSUER_VARIABLE: &str = "OPENAI_CODEX_AUTH_URL";

/// One attempt to sign in.
pub(crate) struct Authorization {
    /// The page on which the user signs in.
    pub page: Url,
    issuer: String,
    callback: String,
    verifier: String,
    state: String,
}

impl Authorization {
    pub(crate) fn begin(env: &Environment, port: u16) -> Result<Self, Failure> {
        let issuer = env.var(ISSUER_VARIABLE).unwrap_or("https://auth.openai.com").trim_end_matches('/');
        let callback = format!("http://localhost:{port}{CALLBACK_PATH}");
        let (verifier, state) = (random_text(), random_text());
        let mut page = endpoint(issuer, "authorize")?;
        page.query_pairs_mut().extend_pairs([
            ("response_type", "code"),
            ("client_id", CLIENT_ID),
            ("redirect_uri", callback.as_str()),
            ("scope", "openid profile email offline_access"),
            ("code_challenge", BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&verifier)).as_str()),
            ("code_challenge_method", "S256"),
            ("state", state.as_str()),
            ("id_token_add_organizations", "true"),
            ("codex_cli_simplified_flow", "true"),
            ("originator", ORIGINATOR),
        ]);
        Ok(Self { page, issuer: issuer.to_owned(), callback, verifier, state })
    }

    /// The code or the refusal in the address that the browser was sent to. `None` if it is not from this attempt.
    pub(crate) fn outcome(&self, address: &str) -> Option<Result<String, Failure>> {
        let query = address.trim().trim_matches(['"', '\'']).split_once('?')?.1.split('#').next()?;
        let find = |wanted: &str| {
            let mut pairs = form_urlencoded::parse(query.as_bytes());
            pairs.find(|(name, _)| name == wanted).map(|(_, value)| value.into_owned())
        };
        find("state").filter(|state| *state == self.state)?;
        let Some(error) = find("error") else { return find("code").map(Ok) };
        let cause =
            [Some(error), find("error_description")].into_iter().flatten().collect::<Vec<_>>().join(": ");
        Some(Err(explain("the sign-in was refused", Failure::new(Code::InvalidCredential, cause), "")))
    }

    /// Exchanges `code` for tokens, and stores them.
    pub(crate) async fn finish(&self, http: &Http, code: &str, store: &Store) -> Result<(), Failure> {
        let form = [
            ("grant_type", "authorization_code"),
            ("code", code),
            ("code_verifier", &self.verifier),
            ("redirect_uri", &self.callback),
        ];
        let login = exchange(http, &self.issuer, &form, None).await;
        let login = login.map_err(|failure| explain("cannot sign in to Codex", failure, code))?;
        store.lock().await?.write(&login)
    }
}

pub(super) async fn refresh(http: &Http, old: &Login) -> Result<Login, Failure> {
    let form = [("grant_type", "refresh_token"), ("refresh_token", &old.refresh_token)];
    let login = exchange(http, &old.issuer, &form, Some(old)).await;
    login.map_err(|failure| explain("cannot renew the sign-in to Codex", failure, &old.refresh_token))
}

#[derive(Deserialize)]
struct Grant {
    access_token: String,
    refresh_token: Option<String>,
    id_token: Option<String>,
    expires_in: Option<u64>,
}

/// What the answer leaves out is kept from `old`.
async fn exchange(
    http: &Http,
    issuer: &str,
    form: &[(&str, &str)],
    old: Option<&Login>,
) -> Result<Login, Failure> {
    let body = form_urlencoded::Serializer::new(String::new())
        .extend_pairs(form)
        .append_pair("client_id", CLIENT_ID)
        .finish();
    let mut request = Request::new(Method::POST, endpoint(issuer, "token")?);
    request.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/x-www-form-urlencoded"));
    *request.body_mut() = Some(body.into());
    let answer = token_server::send(http, request).await?;
    if let Some(refusal) = token_server::refusal(&answer) {
        return Err(refusal);
    }
    let lacks =
        |what| Failure::new(Code::InvalidCredential, format!("the token server's answer has no {what}"));
    let grant: Grant = serde_json::from_slice(answer.body()).map_err(|_| lacks("access token"))?;
    let claims = [Some(&grant.access_token), grant.id_token.as_ref()].map(|token| claims(token?));
    let account_id = (claims.iter().flatten())
        .find_map(|claims| claims["https://api.openai.com/auth"]["chatgpt_account_id"].as_str())
        .or(old.map(|old| old.account_id.as_str()));
    let stated_end = claims[0].as_ref().and_then(|claims| claims["exp"].as_u64());
    let end = grant.expires_in.map(|seconds| now().saturating_add(seconds)).or(stated_end);
    let refresh_token = grant.refresh_token.or(old.map(|old| old.refresh_token.clone()));
    Ok(Login {
        issuer: issuer.to_owned(),
        account_id: account_id.ok_or_else(|| lacks("ChatGPT account"))?.to_owned(),
        access: Token::new(grant.access_token, end),
        refresh_token: refresh_token.ok_or_else(|| lacks("refresh token"))?,
    })
}

/// The signature is not checked, since the token came straight from its issuer.
fn claims(token: &str) -> Option<Value> {
    let payload = token.split('.').nth(1)?.trim_end_matches('=');
    serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(payload).ok()?).ok()
}

fn endpoint(issuer: &str, name: &str) -> Result<Url, Failure> {
    let url = Url::parse(&format!("{issuer}/oauth/{name}")).ok();
    url.filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
        Failure::new(
            Code::InvalidCredential,
            format!("{ISSUER_VARIABLE} must be an https:// or http:// address"),
        )
    })
}

fn explain(what: &str, failure: Failure, secret: &str) -> Failure {
    token_server::explain(what, failure, &[secret], FIX)
}

/// 64 characters, with 244 bits from the system's generator.
fn random_text() -> String {
    format!("{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple())
}
