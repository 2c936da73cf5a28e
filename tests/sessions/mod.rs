//! Stored sessions, and the formats that earlier releases wrote.

mod continuing;
mod import;
mod managing;
mod old_formats;
mod searching;
