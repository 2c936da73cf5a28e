//! One HTTP exchange. Redirects are followed in `js/globals/fetch.js`, so each hop gets the client for its own URL.

use std::cell::LazyCell;
use std::error::Error;
use std::io;
use std::rc::Rc;
use std::time::Duration;

use futures_util::stream;
use reqwest::header::HeaderValue;
use reqwest::{Method, RequestBuilder, Response};
use rquickjs::function::Func;
use rquickjs::{Ctx, Exception, Object};
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::convert::{Bytes, Json, latin1};
use super::task::{self, Requests};
use super::{Shared, sys};
use crate::base::Http;

/// How long a server may send nothing, as in Node.
const IDLE_TIMEOUT: Duration = Duration::from_secs(300);

#[derive(Deserialize)]
struct Head {
    method: String,
    url: String,
    /// Each character of a value stands for one byte.
    headers: Vec<(String, String)>,
}

pub(super) fn install<'js>(native: &Object<'js>, shared: &Rc<Shared>) -> rquickjs::Result<()> {
    let (shared, env) = (Rc::clone(shared), shared.env.clone());
    let http = LazyCell::new(move || Http::new(|name| env.var(name)));
    let fetch = move |ctx: Ctx<'js>, Json(head), body: Option<Bytes>| {
        let request =
            build(&http, head, body).map_err(|error| Exception::throw_type(&ctx, &error.to_string()))?;
        task::start(&ctx, &shared, |requests| exchange(request, requests))
    };
    native.set("fetch", Func::from(fetch))
}

fn build(http: &Http, head: Head, body: Option<Bytes>) -> anyhow::Result<RequestBuilder> {
    let url = Url::parse(&head.url)?;
    let mut request = http.client(&url)?.request(Method::from_bytes(head.method.as_bytes())?, url);
    for (name, value) in head.headers {
        let bytes = value.chars().map(u8::try_from).collect::<Result<Vec<_>, _>>()?;
        request = request.header(name, HeaderValue::from_bytes(&bytes)?);
    }
    Ok(match body {
        Some(Bytes(body)) => request.header("content-length", body.len()).body(body),
        None => request,
    })
}

/// The first answer is the head of the response, and the others are its body.
async fn exchange(request: RequestBuilder, mut requests: Requests) {
    let Some(first) = requests.recv().await else { return };
    let response = match with_idle_timeout(request.send()).await {
        Ok(response) => response,
        Err(error) => return first.answer(Err::<(), _>(error)),
    };
    first.answer(Ok(head_of(&response)));
    let chunks = stream::try_unfold(response, |mut response| async {
        Ok(with_idle_timeout(response.chunk()).await?.map(|chunk| (chunk, response)))
    });
    task::serve_chunks(requests, chunks).await;
}

fn head_of(response: &Response) -> Value {
    let headers: Vec<_> =
        response.headers().iter().map(|(name, value)| (name.as_str(), latin1(value.as_bytes()))).collect();
    let status = response.status();
    json!({ "status": status.as_u16(), "statusText": status.canonical_reason().unwrap_or_default(), "headers": headers })
}

/// Applies the idle timeout. An error is reduced to its root cause, which has the OS error code and no URL.
async fn with_idle_timeout<T>(step: impl Future<Output = reqwest::Result<T>>) -> io::Result<T> {
    let result = tokio::time::timeout(IDLE_TIMEOUT, step)
        .await
        .map_err(|_| io::Error::from_raw_os_error(sys::ETIMEDOUT))?;
    result.map_err(|error| {
        let mut cause: &(dyn Error + 'static) = &error;
        while let Some(source) = cause.source() {
            cause = source;
        }
        let number = cause.downcast_ref().and_then(io::Error::raw_os_error);
        number.map_or_else(|| io::Error::other(cause.to_string()), io::Error::from_raw_os_error)
    })
}
