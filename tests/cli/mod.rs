//! The terminal chat, and the commands that describe qdsh itself.

#[cfg(unix)]
mod chat;
mod doctor;
mod help;
mod live;
mod models;
