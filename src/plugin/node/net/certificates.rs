//! Checks a TLS server's certificate, and keeps the verdict for a plugin that connects in spite of it.

use std::sync::{Arc, LazyLock, OnceLock};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::{self, CryptoProvider};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use rustls_platform_verifier::Verifier;

#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but is far lighter to build")]
pub(super) static PROVIDER: LazyLock<Arc<CryptoProvider>> =
    LazyLock::new(|| Arc::new(crypto::ring::default_provider()));

/// The system's roots, as for every other request of qdsh.
static SYSTEM: LazyLock<Result<Verifier, Error>> = LazyLock::new(|| Verifier::new(PROVIDER.clone()));

#[derive(Debug)]
pub(super) struct Check {
    /// These take the place of the system's roots.
    pub authorities: Option<Vec<CertificateDer<'static>>>,
    pub rejects_unauthorized: bool,
    pub verdict: OnceLock<Result<(), Error>>,
}

impl ServerCertVerifier for Check {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let verify = |verifier: &dyn ServerCertVerifier| {
            verifier.verify_server_cert(leaf, chain, name, ocsp, now).map(drop)
        };
        let verdict = match &self.authorities {
            None => SYSTEM.as_ref().map_err(Clone::clone).and_then(|system| verify(system)),
            Some(authorities) => match trusting(authorities).and_then(|own| verify(&*own)) {
                // `openssl req -x509` marks a self-signed certificate as an authority, which webpki refuses for a
                // server after checking its dates. Node accepts one that is itself trusted.
                Err(Error::InvalidCertificate(CertificateError::Other(_)))
                    if authorities.iter().any(|authority| authority[..] == leaf[..]) =>
                {
                    ParsedCertificate::try_from(leaf).and_then(|leaf| verify_server_name(&leaf, name))
                }
                verdict => verdict,
            },
        };
        let _ = self.verdict.set(verdict.clone());
        match verdict {
            Err(error) if self.rejects_unauthorized => Err(error),
            _ => Ok(ServerCertVerified::assertion()),
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, leaf, signed, &PROVIDER.signature_verification_algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(message, leaf, signed, &PROVIDER.signature_verification_algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        PROVIDER.signature_verification_algorithms.supported_schemes()
    }
}

fn trusting(authorities: &[CertificateDer<'static>]) -> Result<Arc<WebPkiServerVerifier>, Error> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(authorities.iter().cloned());
    // This fails only when there is no root.
    let built = WebPkiServerVerifier::builder_with_provider(Arc::new(roots), PROVIDER.clone()).build();
    built.map_err(|_| Error::InvalidCertificate(CertificateError::UnknownIssuer))
}

/// The code that Node has for the same failure.
pub(super) fn code_of(error: &Error) -> &'static str {
    use CertificateError::*;
    let Error::InvalidCertificate(error) = error else { return "EPROTO" };
    match error {
        Expired | ExpiredContext { .. } => "CERT_HAS_EXPIRED",
        NotValidYet | NotValidYetContext { .. } => "CERT_NOT_YET_VALID",
        NotValidForName | NotValidForNameContext { .. } => "ERR_TLS_CERT_ALTNAME_INVALID",
        Revoked => "CERT_REVOKED",
        _ => "UNABLE_TO_VERIFY_LEAF_SIGNATURE",
    }
}
