//! The protocol on a launcher's socket: qdsh sends one [`Spec`], and the launcher answers with reports.
//!
//! Paths travel as `OsString`, which serde writes as bytes, so they need not be UTF-8.

use std::ffi::OsString;
use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use rustix::io::{FdFlags, fcntl_setfd, retry_on_intr};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage,
    SendFlags, recvmsg, sendmsg,
};
use serde::{Deserialize, Serialize};

use crate::sandbox::confinement::Confinement;

const ONE_DESCRIPTOR: usize = rustix::cmsg_space!(ScmRights(1));

/// The command that a launcher is to run.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(in crate::sandbox) struct Spec {
    pub program: OsString,
    pub args: Vec<OsString>,
    pub cwd: OsString,
    pub env: Vec<(OsString, OsString)>,
    pub confinement: Option<Confinement>,
    /// How long the command may go on undisturbed after qdsh has hung up.
    pub delay: Duration,
    pub grace: Duration,
    pub lock: Option<OsString>,
    /// The command's soft limit on open files.
    pub open_files: Option<u64>,
    /// The path of the command's stdin, if that is a pseudo-terminal.
    pub terminal: Option<OsString>,
}

/// Sends one byte that carries `stdin`, then the length of the spec, then the spec.
pub(super) fn send(mut socket: &UnixStream, spec: &Spec, stdin: Option<BorrowedFd<'_>>) -> io::Result<()> {
    let mut space = [MaybeUninit::uninit(); ONE_DESCRIPTOR];
    let mut control = SendAncillaryBuffer::new(&mut space);
    if stdin.is_some() {
        control.push(SendAncillaryMessage::ScmRights(stdin.as_slice()));
    }
    retry_on_intr(|| sendmsg(socket, &[IoSlice::new(&[0])], &mut control, SendFlags::empty()))?;
    let json = serde_json::to_vec(spec)?;
    socket.write_all(&json.len().to_ne_bytes())?;
    socket.write_all(&json)
}

/// The other side of [`send`].
pub(super) fn receive(mut socket: &UnixStream) -> io::Result<(Spec, Option<OwnedFd>)> {
    let mut space = [MaybeUninit::uninit(); ONE_DESCRIPTOR];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    retry_on_intr(|| recvmsg(socket, &mut [IoSliceMut::new(&mut [0])], &mut control, RecvFlags::empty()))?;
    let stdin = control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
        _ => None,
    });
    if let Some(stdin) = &stdin {
        fcntl_setfd(stdin, FdFlags::CLOEXEC)?;
    }
    let mut length = [0; size_of::<usize>()];
    socket.read_exact(&mut length)?;
    let mut json = vec![0; usize::from_ne_bytes(length)];
    socket.read_exact(&mut json)?;
    Ok((serde_json::from_slice(&json)?, stdin))
}

#[cfg(test)]
mod tests {
    use std::os::fd::AsFd;
    use std::os::unix::ffi::OsStringExt;

    use super::*;

    #[test]
    fn a_large_spec_of_raw_bytes_arrives_whole_with_its_pipe() {
        let spec = Spec {
            program: "sh".into(),
            args: vec!["x".repeat(100_000).into()],
            cwd: OsString::from_vec(b"/caf\xe9".to_vec()),
            env: vec![],
            confinement: None,
            delay: Duration::ZERO,
            grace: Duration::ZERO,
            lock: None,
            open_files: None,
            terminal: None,
        };
        let (ours, theirs) = UnixStream::pair().unwrap();
        let (reader, _writer) = io::pipe().unwrap();
        let launcher = std::thread::spawn(move || receive(&theirs).unwrap());
        send(&ours, &spec, Some(reader.as_fd())).unwrap();
        let (received, stdin) = launcher.join().unwrap();
        assert_eq!(received, spec);
        assert!(stdin.is_some());
    }
}
