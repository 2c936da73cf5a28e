//! gzip, deflate and reading Brotli chunk by chunk, and zstd for whole buffers.

use std::cell::RefCell;
use std::io::{self, ErrorKind, Write};

use brotli_decompressor::DecompressorWriter;
use flate2::Compression;
use flate2::write::{DeflateDecoder, DeflateEncoder, GzEncoder, MultiGzDecoder, ZlibDecoder, ZlibEncoder};
use rquickjs::function::Func;
use rquickjs::{Ctx, Function, Object};
use ruzstd::decoding::StreamingDecoder;
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

use super::convert::{Bytes, Os};

pub(super) fn install(native: &Object<'_>) -> rquickjs::Result<()> {
    native.set("zlibCoder", Func::from(coder))?;
    let compress = |Bytes(input)| Bytes(compress_to_vec(&input[..], CompressionLevel::Fastest));
    native.set("zstdCompress", Func::from(compress))?;
    native.set("zstdDecompress", Func::from(|Bytes(input), limit| Os(zstd_decompress(&input, limit))))?;
    let crc32 = |Bytes(data), start: u32| {
        let mut hasher = crc32fast::Hasher::new_with_initial(start);
        hasher.update(&data);
        hasher.finalize()
    };
    native.set("crc32", Func::from(crc32))
}

/// Output that fails at a limit, since a small input can expand to more than memory holds.
struct Output {
    bytes: Vec<u8>,
    limit: usize,
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.bytes.len() + bytes.len() > self.limit {
            return Err(ErrorKind::OutOfMemory.into());
        }
        self.bytes.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

trait Coder: Write {
    fn end(&mut self) -> io::Result<()>;
    fn output(&mut self) -> &mut Output;
}

macro_rules! coders {
    ($($coder:ident)*) => {$(
        impl Coder for $coder<Output> {
            fn end(&mut self) -> io::Result<()> {
                self.try_finish()
            }

            fn output(&mut self) -> &mut Output {
                self.get_mut()
            }
        }
    )*};
}
coders!(GzEncoder ZlibEncoder DeflateEncoder MultiGzDecoder ZlibDecoder DeflateDecoder);

impl Coder for DecompressorWriter<Output> {
    fn end(&mut self) -> io::Result<()> {
        // Bad data has failed in `write` already, so what is left is input that stops early.
        self.close().map_err(|error| match error.kind() {
            ErrorKind::InvalidData => io::Error::other("unexpected end of file"),
            _ => error,
        })
    }

    fn output(&mut self) -> &mut Output {
        self.get_mut()
    }
}

/// A function from a chunk of input to its output, of at most `limit` bytes. `method` is Node's name.
fn coder(ctx: Ctx<'_>, method: String, level: u32, limit: usize) -> rquickjs::Result<Function<'_>> {
    let (level, output) = (Compression::new(level), Output { bytes: Vec::new(), limit });
    let coder: Box<dyn Coder> = match method.as_str() {
        "gzip" => Box::new(GzEncoder::new(output, level)),
        "deflate" => Box::new(ZlibEncoder::new(output, level)),
        "deflateRaw" => Box::new(DeflateEncoder::new(output, level)),
        "gunzip" => Box::new(MultiGzDecoder::new(output)),
        "inflate" => Box::new(ZlibDecoder::new(output)),
        "brotliDecompress" => Box::new(DecompressorWriter::new(output, 1 << 16)),
        _ => Box::new(DeflateDecoder::new(output)),
    };
    let coder = RefCell::new(coder);
    Function::new(ctx, move |Bytes(input), flush: bool, last: bool| {
        Os(step(&mut **coder.borrow_mut(), &input, flush, last))
    })
}

fn step(coder: &mut dyn Coder, input: &[u8], flush: bool, last: bool) -> io::Result<Bytes> {
    // A decoder takes nothing after the end of its stream. Node ignores those bytes.
    coder
        .write_all(input)
        .or_else(|error| if error.kind() == ErrorKind::WriteZero { Ok(()) } else { Err(error) })?;
    if last {
        coder.end()?;
    } else if flush {
        coder.flush()?;
    }
    Ok(Bytes(std::mem::take(&mut coder.output().bytes)))
}

fn zstd_decompress(mut input: &[u8], limit: usize) -> io::Result<Bytes> {
    let mut output = Output { bytes: Vec::new(), limit };
    while !input.is_empty() {
        let mut frame = StreamingDecoder::new(&mut input).map_err(io::Error::other)?;
        io::copy(&mut frame, &mut output)?;
        let frame = frame.into_frame_decoder();
        if frame
            .get_checksum_from_data()
            .is_some_and(|stated| Some(stated) != frame.get_calculated_checksum())
        {
            return Err(io::Error::other("the checksum does not match"));
        }
    }
    Ok(Bytes(output.bytes))
}
