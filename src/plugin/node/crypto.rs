//! Digests and random bytes.

use std::io;

use ring::rand::{SecureRandom, SystemRandom};
use rquickjs::Object;
use rquickjs::function::Func;
use sha2::Digest;

use super::convert::{Bytes, Os, Text};

pub(super) fn install(native: &Object<'_>) -> rquickjs::Result<()> {
    native
        .set("digest", Func::from(|algorithm: Text, data: Bytes| digest(&algorithm.0, &data.0).map(Bytes)))?;
    native.set("randomBytes", Func::from(|length| Os(random_bytes(length))))?;
    native.set("randomUuid", Func::from(|| uuid::Uuid::new_v4().to_string()))
}

fn digest(algorithm: &str, data: &[u8]) -> Option<Vec<u8>> {
    Some(match algorithm {
        "md5" => md5::Md5::digest(data).to_vec(),
        "sha1" => sha1::Sha1::digest(data).to_vec(),
        "sha224" => sha2::Sha224::digest(data).to_vec(),
        "sha256" => sha2::Sha256::digest(data).to_vec(),
        "sha384" => sha2::Sha384::digest(data).to_vec(),
        "sha512" => sha2::Sha512::digest(data).to_vec(),
        _ => return None,
    })
}

fn random_bytes(length: usize) -> io::Result<Bytes> {
    let mut bytes = vec![0; length];
    SystemRandom::new().fill(&mut bytes).map_err(|_| io::Error::other("the system gave no random bytes"))?;
    Ok(Bytes(bytes))
}
