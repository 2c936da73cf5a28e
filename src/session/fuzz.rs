//! Fuzz target for the session log reader.

use std::path::Path;

use super::lines::whole_lines;
use super::log::encode;
use super::{Log, Session, Stored, repair};

/// Checks that a log is either rejected with a line number, or can be repaired in one pass, written and read back.
pub fn log(bytes: &[u8]) -> bool {
    let path = Path::new("/nowhere/input");
    let Ok((text, _)) = whole_lines(bytes) else { return false };
    let stored =
        Stored::parse(path, &text).inspect_err(|error| assert!(error.to_string().contains("input:")));
    let Ok(Stored { header, events }) = stored else { return false };
    let session = Session::new(header, Log::nowhere());
    session.adopt(&events);
    repair::closing(&events).into_iter().for_each(|body| drop(session.append(body, None)));
    let events = session.events_from(0);
    assert!(repair::closing(&events).is_empty());
    assert!(session.messages().len() <= events.len());
    session.tokens();

    let first_line = text.lines().find(|line| !line.trim().is_empty()).unwrap();
    let mut written = format!("{first_line}\n").into_bytes();
    events.iter().for_each(|event| encode(&mut written, event, None).unwrap());
    assert_eq!(Stored::parse(path, str::from_utf8(&written).unwrap()).unwrap().events.len(), events.len());
    true
}
