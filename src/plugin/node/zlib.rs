//! Compression of whole buffers.

use std::io::{self, Read};

use flate2::{Compression, read};
use rquickjs::Object;
use rquickjs::function::Func;

use super::convert::{Bytes, Os};

pub(super) fn install(native: &Object<'_>) -> rquickjs::Result<()> {
    native.set(
        "zlib",
        Func::from(|method: String, Bytes(input), level, most| Os(convert(&method, &input, level, most))),
    )
}

/// `method` is Node's name. It stops after `most` bytes.
fn convert(method: &str, input: &[u8], level: u32, most: u64) -> io::Result<Bytes> {
    let level = Compression::new(level);
    let reader: Box<dyn Read + '_> = match method {
        "gzip" => Box::new(read::GzEncoder::new(input, level)),
        "deflate" => Box::new(read::ZlibEncoder::new(input, level)),
        "deflateRaw" => Box::new(read::DeflateEncoder::new(input, level)),
        "gunzip" => Box::new(read::MultiGzDecoder::new(input)),
        "inflate" => Box::new(read::ZlibDecoder::new(input)),
        "inflateRaw" => Box::new(read::DeflateDecoder::new(input)),
        _ => return Err(io::ErrorKind::InvalidInput.into()),
    };
    let mut output = Vec::new();
    reader.take(most).read_to_end(&mut output)?;
    Ok(Bytes(output))
}
