//! What differs between Linux, macOS and Windows.

mod confinement;
#[cfg(windows)]
mod no_sandbox;
mod node;
mod paths;
mod pwsh;
mod shells;
#[cfg(windows)]
mod windows_files;
#[cfg(windows)]
mod windows_trees;
#[cfg(windows)]
mod windows_wrapper;
