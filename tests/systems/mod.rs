//! What differs between Linux, macOS and Windows.

mod node;
mod paths;
mod pwsh;
mod shells;
#[cfg(windows)]
mod windows_files;
