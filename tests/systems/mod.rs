//! What differs between Linux, macOS and Windows.
mod node;
mod pwsh;
mod shells;
