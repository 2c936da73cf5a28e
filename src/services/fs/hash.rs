//! The hash by which a file's content is recognised. Session logs hold it, so it must not change.

use std::io::{self, Read};

use sha2::{Digest, Sha256};

fn short_hex(hasher: Sha256) -> String {
    hex::encode(&hasher.finalize()[..16])
}

pub(crate) fn content_hash(content: &[u8]) -> String {
    short_hex(Sha256::new_with_prefix(content))
}

/// Hashes what is read through it, so that the hash is of the very bytes that were shown.
pub(crate) struct HashingReader<R> {
    reader: R,
    hasher: Sha256,
}

impl<R: Read> HashingReader<R> {
    pub(crate) fn new(reader: R) -> Self {
        Self { reader, hasher: Sha256::new() }
    }

    /// Reads the rest, and gives the hash of the whole.
    pub(crate) fn finish(mut self) -> io::Result<String> {
        io::copy(&mut self, &mut io::sink())?;
        Ok(short_hex(self.hasher))
    }
}

impl<R: Read> Read for HashingReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        self.hasher.update(&buffer[..count]);
        Ok(count)
    }
}
