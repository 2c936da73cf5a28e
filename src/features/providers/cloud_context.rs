//! Gives reqsign, which finds and uses a cloud's credentials, qdsh's HTTP clients, variables and cryptography.

use std::collections::HashMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use reqsign_core::crypto::CryptoProvider;
use reqsign_core::{Context, Env, Error, FileRead, HttpSend, Result};
use ring::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use ring::{digest, hmac};
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;

use super::token_server;
use crate::base::{Code, Environment, Failure, Http, read_text};

/// It reads no variable from a project's `.env`, and runs no command.
#[derive(Clone)]
pub(super) struct CloudContext {
    env: Arc<Environment>,
    http: Arc<Http>,
    /// Why the latest request failed. reqsign's errors leave out the server's words.
    last_failure: Arc<Mutex<Option<Failure>>>,
}

impl CloudContext {
    pub(super) fn new(env: Arc<Environment>, http: Arc<Http>) -> Self {
        Self { env, http, last_failure: Arc::default() }
    }

    pub(super) fn context(&self) -> Context {
        let context = Context::new().with_crypto(Ring).with_env(self.clone());
        context.with_file_read(self.clone()).with_http_send(self.clone())
    }

    /// What lies behind an error from reqsign: a failed request if there was one, else an unusable credential.
    pub(super) fn failure(&self, error: &Error) -> Failure {
        let failed_request = self.last_failure.lock().take();
        failed_request.unwrap_or_else(|| Failure::new(Code::InvalidCredential, error.to_string()))
    }
}

impl fmt::Debug for CloudContext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("CloudContext")
    }
}

impl Env for CloudContext {
    fn var(&self, name: &str) -> Option<String> {
        self.env.var(name).map(str::to_owned)
    }

    fn vars(&self) -> HashMap<String, String> {
        let names = self.env.plugin_vars().into_keys();
        names.filter_map(|name| self.var(&name).map(|value| (name, value))).collect()
    }

    fn home_dir(&self) -> Option<PathBuf> {
        std::env::home_dir()
    }
}

impl FileRead for CloudContext {
    /// Reads at once, as any text file that people write.
    async fn file_read(&self, path: &str) -> Result<Vec<u8>> {
        Ok(read_text(path.as_ref())?.into_bytes())
    }
}

impl HttpSend for CloudContext {
    async fn http_send(&self, request: http::Request<Bytes>) -> Result<http::Response<Bytes>> {
        let request = reqwest::Request::try_from(request)
            .map_err(|error| Error::request_invalid(error.without_url().to_string()))?;
        let answer = token_server::send(&self.http, request).await;
        *self.last_failure.lock() = match &answer {
            Ok(response) => token_server::refusal(response),
            Err(failure) => Some(failure.clone()),
        };
        answer.map_err(|failure| Error::unexpected(failure.message).set_retryable(true))
    }
}

#[derive(Debug)]
struct Ring;

impl CryptoProvider for Ring {
    fn sha1(&self, input: &[u8]) -> Result<[u8; 20]> {
        array(digest::digest(&digest::SHA1_FOR_LEGACY_USE_ONLY, input).as_ref())
    }

    fn sha256(&self, input: &[u8]) -> Result<[u8; 32]> {
        array(digest::digest(&digest::SHA256, input).as_ref())
    }

    fn hmac_sha1(&self, key: &[u8], input: &[u8]) -> Result<[u8; 20]> {
        array(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, key), input).as_ref())
    }

    fn hmac_sha256(&self, key: &[u8], input: &[u8]) -> Result<[u8; 32]> {
        array(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), input).as_ref())
    }

    fn rsa_pkcs1v15_sha256_sign(&self, pem: &[u8], message: &[u8]) -> Result<Vec<u8>> {
        let key = match PrivateKeyDer::from_pem_slice(pem) {
            Ok(PrivateKeyDer::Pkcs8(der)) => RsaKeyPair::from_pkcs8(der.secret_pkcs8_der()).ok(),
            Ok(PrivateKeyDer::Pkcs1(der)) => RsaKeyPair::from_der(der.secret_pkcs1_der()).ok(),
            _ => None,
        };
        let unusable =
            || Error::credential_invalid("the private key is not RSA of 2048 to 4096 bits, as PEM");
        let key = key.ok_or_else(unusable)?;
        let mut signature = vec![0; key.public().modulus_len()];
        let random = ring::rand::SystemRandom::new();
        key.sign(&RSA_PKCS1_SHA256, &random, message, &mut signature).map_err(|_| unusable())?;
        Ok(signature)
    }
}

fn array<const N: usize>(digest: &[u8]) -> Result<[u8; N]> {
    digest.try_into().map_err(|_| Error::unexpected("a digest has the wrong length"))
}
