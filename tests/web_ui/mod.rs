//! `qdsh web`: its HTTP routes, and its page in a browser.

mod browser;
mod input;
mod inspect;
mod providers;
mod routes;
mod runs;
mod sessions;
mod settings;
