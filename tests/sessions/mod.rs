//! Stored sessions, and the formats that earlier releases wrote.

mod continuing;
mod old_formats;
