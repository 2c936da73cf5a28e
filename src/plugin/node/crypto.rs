//! Digests, random bytes, and what ring has of ciphers, key derivation and signatures.

use std::cell::RefCell;
use std::io;
use std::num::NonZeroU32;
use std::rc::Rc;

use ring::rand::{SecureRandom, SystemRandom};
use ring::{aead, pbkdf2, signature};
use rquickjs::function::Func;
use rquickjs::{Ctx, Object};
use sha2::Digest;

use super::Shared;
use super::convert::{Bytes, Os};

pub(super) fn install<'js>(native: &Object<'js>, shared: &Rc<Shared>) -> rquickjs::Result<()> {
    native.set("hasher", Func::from(hasher))?;
    native.set("randomBytes", Func::from(|length| Os(random_bytes(length))))?;
    native.set("randomUuid", Func::from(|| uuid::Uuid::new_v4().to_string()))?;
    native.set("seal", Func::from(seal))?;
    native.set("verify", Func::from(verify))?;
    let shared = Rc::clone(shared);
    let derive = move |digest: String, password: Bytes, salt: Bytes, rounds: u32, length: usize| {
        // It is slow on purpose.
        let _paused = shared.watchdog.pause();
        derive_key(&digest, &password.0, &salt.0, rounds, length)
    };
    native.set("pbkdf2", Func::from(derive))
}

fn hasher(ctx: Ctx<'_>, algorithm: String) -> rquickjs::Result<Option<Object<'_>>> {
    let hasher = match algorithm.as_str() {
        "md5" => continuing(ctx, md5::Md5::new()),
        "sha1" => continuing(ctx, sha1::Sha1::new()),
        "sha224" => continuing(ctx, sha2::Sha224::new()),
        "sha256" => continuing(ctx, sha2::Sha256::new()),
        "sha384" => continuing(ctx, sha2::Sha384::new()),
        "sha512" => continuing(ctx, sha2::Sha512::new()),
        _ => return Ok(None),
    };
    hasher.map(Some)
}

/// An object with `update`, `digest` and `copy`.
fn continuing<'js, D: Digest + Clone + 'static>(ctx: Ctx<'js>, state: D) -> rquickjs::Result<Object<'js>> {
    let (hasher, state) = (Object::new(ctx)?, Rc::new(RefCell::new(state)));
    let (updated, copied) = (Rc::clone(&state), Rc::clone(&state));
    hasher.set("update", Func::from(move |Bytes(data)| Digest::update(&mut *updated.borrow_mut(), &data)))?;
    hasher.set("copy", Func::from(move |ctx: Ctx<'js>| continuing(ctx, D::clone(&copied.borrow()))))?;
    hasher.set("digest", Func::from(move || Bytes(D::clone(&state.borrow()).finalize().to_vec())))?;
    Ok(hasher)
}

fn random_bytes(length: usize) -> io::Result<Bytes> {
    let mut bytes = vec![0; length];
    SystemRandom::new().fill(&mut bytes).map_err(|_| io::Error::other("the system gave no random bytes"))?;
    Ok(Bytes(bytes))
}

/// The ciphertext followed by its tag, or `None` for a key or a nonce of the wrong length.
fn seal(
    cipher: String,
    key: Bytes,
    nonce: Bytes,
    associated: Bytes,
    Bytes(mut data): Bytes,
) -> Option<Bytes> {
    let algorithm = match cipher.as_str() {
        "aes-128-gcm" => &aead::AES_128_GCM,
        "aes-256-gcm" => &aead::AES_256_GCM,
        "chacha20-poly1305" => &aead::CHACHA20_POLY1305,
        _ => return None,
    };
    let key = aead::LessSafeKey::new(aead::UnboundKey::new(algorithm, &key.0).ok()?);
    let nonce = aead::Nonce::try_assume_unique_for_key(&nonce.0).ok()?;
    key.seal_in_place_append_tag(nonce, aead::Aad::from(associated.0), &mut data).ok()?;
    Some(Bytes(data))
}

fn derive_key(digest: &str, password: &[u8], salt: &[u8], rounds: u32, length: usize) -> Option<Bytes> {
    let algorithm = match digest {
        "sha1" => pbkdf2::PBKDF2_HMAC_SHA1,
        "sha256" => pbkdf2::PBKDF2_HMAC_SHA256,
        "sha384" => pbkdf2::PBKDF2_HMAC_SHA384,
        "sha512" => pbkdf2::PBKDF2_HMAC_SHA512,
        _ => return None,
    };
    let mut key = vec![0; length];
    pbkdf2::derive(algorithm, NonZeroU32::new(rounds)?, salt, password, &mut key);
    Some(Bytes(key))
}

/// `None` for a scheme that ring does not have.
fn verify(scheme: String, key: Bytes, message: Bytes, signed: Bytes) -> Option<bool> {
    let algorithm: &'static dyn signature::VerificationAlgorithm = match scheme.as_str() {
        "ed25519" => &signature::ED25519,
        "rsa sha256" => &signature::RSA_PKCS1_2048_8192_SHA256,
        "rsa sha384" => &signature::RSA_PKCS1_2048_8192_SHA384,
        "rsa sha512" => &signature::RSA_PKCS1_2048_8192_SHA512,
        "prime256v1 sha256 der" => &signature::ECDSA_P256_SHA256_ASN1,
        "prime256v1 sha384 der" => &signature::ECDSA_P256_SHA384_ASN1,
        "secp384r1 sha256 der" => &signature::ECDSA_P384_SHA256_ASN1,
        "secp384r1 sha384 der" => &signature::ECDSA_P384_SHA384_ASN1,
        "prime256v1 sha256 ieee-p1363" => &signature::ECDSA_P256_SHA256_FIXED,
        "secp384r1 sha384 ieee-p1363" => &signature::ECDSA_P384_SHA384_FIXED,
        _ => return None,
    };
    Some(signature::UnparsedPublicKey::new(algorithm, key.0).verify(&message.0, &signed.0).is_ok())
}
