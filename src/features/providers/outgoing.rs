//! Changes to a finished request, for a cloud that wants a protocol in a slightly different form.

use indexmap::IndexMap;
use reqwest::Request;
use reqwest::header::HeaderValue;
use serde_json::value::{RawValue, to_raw_value};

use crate::base::{Code, Failure};

/// The top level of a JSON body. The values stay as they were written, since caches match on bytes.
pub(super) struct Fields(IndexMap<String, Box<RawValue>>);

impl Fields {
    pub(super) fn of(request: &Request) -> Self {
        let body = request.body().and_then(reqwest::Body::as_bytes).unwrap_or_default();
        Self(serde_json::from_slice(body).expect("a model request is a JSON object"))
    }

    pub(super) fn text(&self, name: &str) -> Option<String> {
        serde_json::from_str(self.0.get(name)?.get()).ok()
    }

    pub(super) fn set(&mut self, name: &str, text: &str) {
        self.0.insert(name.to_owned(), to_raw_value(text).expect("a string is JSON"));
    }

    pub(super) fn remove(&mut self, name: &str) {
        self.0.shift_remove(name);
    }

    pub(super) fn write_to(&self, request: &mut Request) {
        *request.body_mut() = Some(serde_json::to_vec(&self.0).expect("the values are JSON").into());
    }
}

/// Sets a header that says who is asking. The error does not show the value.
pub(super) fn set_header(request: &mut Request, name: &'static str, value: &str) -> Result<(), Failure> {
    let mut value = HeaderValue::try_from(value).map_err(|_| {
        let message =
            format!("the credential for the header `{name}` has a character that HTTP does not allow");
        Failure::new(Code::InvalidCredential, message)
    })?;
    value.set_sensitive(true);
    request.headers_mut().insert(name, value);
    Ok(())
}

/// Replaces the last `dropped` segments of the path with `added`, each of which is escaped.
pub(super) fn replace_path_end(request: &mut Request, dropped: usize, added: &[&str]) {
    let mut segments = request.url_mut().path_segments_mut().expect("an HTTP address has a path");
    for _ in 0..dropped {
        segments.pop();
    }
    segments.pop_if_empty().extend(added);
}

/// Whether `name` can be one label of a host name, and so cannot lead to another host.
pub(super) fn is_host_label(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}
