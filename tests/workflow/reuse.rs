//! Reuse across clones and folders.
