//! Errors in the stages of a script.
