//! `qdsh workflow land`.
