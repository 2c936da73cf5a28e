//! Fuzz target for the reader of dsh's logs.

use std::path::Path;

use super::convert::Converted;
use super::copy::{encoded, local_id};
use super::original::{Original, OriginalHeader, Text};
use crate::base::Home;
use crate::llm::Route;
use crate::session::{Folder, Header, Stored, repair};

/// Checks that a log is either rejected with a line number, or gives a copy that can be read and needs no repair.
pub fn dsh_log(bytes: &[u8]) -> bool {
    let path = Path::new("/nowhere/input");
    let copy = || {
        let text = Text::unpack(path, bytes.to_vec())?;
        let first_line = text.bytes.split(|byte| *byte == b'\n').next().unwrap_or_default();
        let original = Original { path: path.to_owned(), header: OriginalHeader::parse(path, first_line)? };
        let session = Converted::new(&original, &text, Vec::new())?;
        let header = Header {
            id: Folder::named(&Home::new(path.to_owned()), &local_id(&original.header.id)).unwrap().id,
            created_at: 0,
            cwd: path.to_owned(),
            agent_preset: session.choices.preset().to_owned(),
            parent_session: None,
            forked_from: None,
            delegation_depth: 0,
            permissions: session.choices.permissions,
            route: Route::default(),
        };
        encoded(&header, &session, std::iter::empty())
    };
    let Ok(copy) = copy().inspect_err(|error| assert!(error.to_string().contains("input:"))) else {
        return false;
    };
    let stored = Stored::parse(path, str::from_utf8(&copy).unwrap()).unwrap();
    assert!(repair::closing(&stored.events).is_empty());
    true
}
