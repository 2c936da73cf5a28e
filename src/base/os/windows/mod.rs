//! Paths and files on Windows.

pub(crate) use dunce::canonicalize;
