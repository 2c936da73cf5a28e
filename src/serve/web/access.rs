//! Authentication. The token is sent in a header, because a cookie would also go to every other local port.

use axum::Json;
use axum::extract::Request;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use super::State;
use super::reply::{HttpError, Reply};

const HEADERS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; \
         form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types markdown",
    ),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];

pub(super) struct Access {
    port: u16,
    token: String,
    /// Can be exchanged for the token, once.
    ticket: Mutex<Option<String>>,
}

fn secret() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}

/// Compares digests, so that timing reveals nothing about the secret.
fn matches(secret: &str, given: &str) -> bool {
    Sha256::digest(secret) == Sha256::digest(given)
}

impl Access {
    pub(super) fn new(port: u16) -> Self {
        Self { port, token: secret(), ticket: Mutex::default() }
    }

    pub(super) fn address(&self) -> String {
        format!("http://127.0.0.1:{}/#token={}", self.port, self.token)
    }

    pub(super) fn single_use_address(&self) -> String {
        format!("http://127.0.0.1:{}/#ticket={}", self.port, self.ticket.lock().insert(secret()))
    }

    pub(super) fn check_token(&self, headers: &HeaderMap) -> Result<(), HttpError> {
        let given =
            headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
        given.is_some_and(|given| matches(&self.token, given)).then_some(()).ok_or_else(unauthorized)
    }
}

/// Checks the host name, against DNS rebinding. Any port is accepted, since a tunnel may change it.
fn is_loopback(host: &str) -> bool {
    let (name, port) = host.split_once(':').unwrap_or((host, "80"));
    port.parse::<u16>().is_ok() && (name == "127.0.0.1" || name.eq_ignore_ascii_case("localhost"))
}

pub(super) async fn need_own_origin(request: Request, next: Next) -> Response {
    let headers = request.headers();
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    let is_own = is_loopback(host)
        && headers.get(header::ORIGIN).is_none_or(|origin| *origin == format!("http://{host}"));
    let mut response = match is_own {
        true => next.run(request).await,
        false => HttpError(StatusCode::FORBIDDEN, "qdsh answers only its own page, at 127.0.0.1".into())
            .into_response(),
    };
    let headers = response.headers_mut();
    // A browser enforces every policy that it is sent, so the route's own can only narrow the page's.
    let own_policy = headers.remove(header::CONTENT_SECURITY_POLICY);
    for (name, value) in HEADERS {
        headers.insert(name, HeaderValue::from_static(value));
    }
    if let Some(policy) = own_policy {
        headers.append(header::CONTENT_SECURITY_POLICY, policy);
    }
    response
}

fn unauthorized() -> HttpError {
    HttpError(StatusCode::UNAUTHORIZED, "open the address that `qdsh web` printed".into())
}

pub(super) async fn need_token(site: State, request: Request, next: Next) -> Response {
    match site.access.check_token(request.headers()) {
        Ok(()) => next.run(request).await,
        Err(refusal) => refusal.into_response(),
    }
}

pub(super) async fn redeem(site: State, Json(given): Json<String>) -> Reply<String> {
    site.access.ticket.lock().take_if(|ticket| matches(ticket, &given)).ok_or_else(unauthorized)?;
    Ok(Json(site.access.token.clone()))
}
