//! Sockets on Linux and macOS.

use std::io;

use futures_util::{Stream, stream};
use tokio::net::{UnixListener, UnixStream};

/// Whether a listener needs `SO_REUSEADDR` to take a port whose last connections are still closing.
pub(crate) const REUSES_ADDRESS: bool = true;

pub(crate) async fn connect_path(path: &str) -> io::Result<UnixStream> {
    UnixStream::connect(path).await
}

/// The connections to a new socket file, which is removed when the listener is dropped.
pub(crate) fn listen_path(path: String) -> io::Result<impl Stream<Item = io::Result<UnixStream>> + Send> {
    let listener = UnixListener::bind(&path)?;
    let file = scopeguard::guard(path, |path| drop(std::fs::remove_file(path)));
    Ok(stream::unfold((listener, file), |(listener, file)| async {
        let accepted = listener.accept().await.map(|(stream, _)| stream);
        if let Ok(stream) = &accepted {
            // A failure shows again at the first read or write.
            let _ = stream.writable().await;
        }
        Some((accepted, (listener, file)))
    }))
}
