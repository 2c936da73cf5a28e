//! Credentials that are more than a key: a cloud's signature, or a token that expires.

use async_trait::async_trait;

use crate::base::Failure;

#[async_trait]
pub(crate) trait Signer: Send + Sync {
    /// Fails if the credential is plainly missing. It makes no request.
    fn check(&self) -> Result<(), Failure>;

    /// Adds the credential to a finished request, and returns the secret that messages must not show.
    async fn sign(&self, request: &mut reqwest::Request) -> Result<Option<String>, Failure>;

    /// Replaces `refused`, a secret that got a 401. Returns whether the request is worth signing and sending again.
    async fn renew(&self, _refused: &str) -> Result<bool, Failure> {
        Ok(false)
    }

    /// Where the credential comes from, for the user whose request was refused.
    fn source(&self) -> String;
}
