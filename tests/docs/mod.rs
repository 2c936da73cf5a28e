//! What the documentation says is true: its examples run, its links resolve, and its module order holds.

mod examples;
#[cfg(unix)]
mod guides;
mod layout;
mod links;
mod readme;
