//! The test kit: a [`World`] to run qdsh in, and a fake model that answers each [`Request`] with a [`Reply`].

mod chunks;
mod counter;
mod git;
mod model;
mod page;
mod peer;
mod process;
mod registry;
mod reply;
mod request;
mod responses;
mod rules;
mod site;
mod socks;
mod system;
#[cfg(unix)]
mod terminal;
mod wire;
mod world;

pub use counter::Counter;
pub use page::{Page, play};
pub use peer::Peer;
pub use process::{Run, Running, wait_until};
pub use registry::{Registry, tarball};
pub use reply::{Reply, bash, call, done, echo, edit, read, shell, status, text, write};
pub use request::Request;
pub use rules::{Providers, Rules};
pub use site::Site;
pub use socks::Socks;
pub use system::*;
#[cfg(unix)]
pub use terminal::{Terminal, pty};
pub use world::{API_KEY, World, canonical};

/// Assertions on text that show the text when they fail.
pub trait Text: AsRef<str> {
    #[track_caller]
    fn has(&self, part: &str) -> &Self {
        assert!(self.as_ref().contains(part), "expected {part:?} in:\n{:.4000}", self.as_ref());
        self
    }

    /// Like `has` for a part with a path, whose separators may be backslashes on Windows.
    #[track_caller]
    fn has_path(&self, part: &str) -> &Self {
        let slashed = |text: &str| text.replace(std::path::MAIN_SEPARATOR, "/");
        slashed(self.as_ref()).has(&slashed(part));
        self
    }

    /// Like `has` for a `file:line`, but `a.js:2` does not match `a.js:21`.
    #[track_caller]
    fn has_location(&self, location: &str) -> &Self {
        let text = self.as_ref();
        let is_found =
            text.split(location).skip(1).any(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()));
        assert!(is_found, "expected the location {location:?} in:\n{text:.4000}");
        self
    }

    #[track_caller]
    fn lacks(&self, part: &str) -> &Self {
        assert!(!self.as_ref().contains(part), "did not expect {part:?} in:\n{:.4000}", self.as_ref());
        self
    }

    /// The text is a tool result that reports a failure.
    #[track_caller]
    fn reports_error(&self) -> &Self {
        assert!(self.as_ref().starts_with("Error"), "expected an error, got:\n{:.4000}", self.as_ref());
        self
    }
}

impl Text for str {}
