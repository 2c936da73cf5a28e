//! Windows: a job object holds each process tree, and a restricted token confines it.
