//! Presets: the user's own, and those that come with qdsh.

mod custom;
mod descendants;
mod routers;
mod shipped;
