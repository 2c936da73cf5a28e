//! `qdsh web`: its HTTP routes, and its page in a browser.

mod browser;
mod routes;
