//! Choosing the files of a run.
