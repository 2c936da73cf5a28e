//! gzip, deflate and Brotli chunk by chunk, and zstd for whole buffers.

use std::cell::RefCell;
use std::io::{self, ErrorKind, Write};
use std::rc::Rc;

use brotli::{CompressorWriter, DecompressorWriter};
use flate2::Compression;
use flate2::write::{DeflateDecoder, DeflateEncoder, GzEncoder, MultiGzDecoder, ZlibDecoder, ZlibEncoder};
use rquickjs::function::Func;
use rquickjs::{Ctx, Function, Object};
use ruzstd::decoding::StreamingDecoder;
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

use super::Shared;
use super::convert::{Bytes, Os};

const BROTLI_BUFFER: usize = 1 << 16;
const BROTLI_WINDOW_BITS: u32 = 22;

pub(super) fn install<'js>(native: &Object<'js>, shared: &Rc<Shared>) -> rquickjs::Result<()> {
    let shared = Rc::clone(shared);
    let create = move |ctx: Ctx<'js>, method: String, level: u32, limit: usize| {
        let (shared, coder) = (Rc::clone(&shared), RefCell::new(coder(&method, level, limit)));
        Function::new(ctx, move |Bytes(input), flush: bool, last: bool| {
            // The best qualities of Brotli take seconds for a few megabytes.
            let _paused = shared.watchdog.pause();
            Os(step(&mut **coder.borrow_mut(), &input, flush, last))
        })
    };
    native.set("zlibCoder", Func::from(create))?;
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

/// Brotli's writer is consumed when it ends, which leaves its output.
enum BrotliEncoder {
    Open(Box<CompressorWriter<Output>>),
    Ended(Output),
}

impl Write for BrotliEncoder {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Open(writer) => writer.write(bytes),
            Self::Ended(_) => Ok(0),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Open(writer) => writer.flush(),
            Self::Ended(_) => Ok(()),
        }
    }
}

impl Coder for BrotliEncoder {
    fn end(&mut self) -> io::Result<()> {
        let nothing = Self::Ended(Output { bytes: Vec::new(), limit: 0 });
        if let Self::Open(writer) = std::mem::replace(self, nothing) {
            *self = Self::Ended((*writer).finish()?);
        }
        Ok(())
    }

    fn output(&mut self) -> &mut Output {
        match self {
            Self::Open(writer) => CompressorWriter::get_mut(writer),
            Self::Ended(output) => output,
        }
    }
}

/// Each chunk of input gives at most `limit` bytes. `method` is Node's name.
fn coder(method: &str, level: u32, limit: usize) -> Box<dyn Coder> {
    let output = Output { bytes: Vec::new(), limit };
    match method {
        "gzip" => Box::new(GzEncoder::new(output, Compression::new(level))),
        "deflate" => Box::new(ZlibEncoder::new(output, Compression::new(level))),
        "deflateRaw" => Box::new(DeflateEncoder::new(output, Compression::new(level))),
        "brotliCompress" => {
            let writer = CompressorWriter::new(output, BROTLI_BUFFER, level, BROTLI_WINDOW_BITS);
            Box::new(BrotliEncoder::Open(Box::new(writer)))
        }
        "gunzip" => Box::new(MultiGzDecoder::new(output)),
        "inflate" => Box::new(ZlibDecoder::new(output)),
        "brotliDecompress" => Box::new(DecompressorWriter::new(output, BROTLI_BUFFER)),
        _ => Box::new(DeflateDecoder::new(output)),
    }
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
