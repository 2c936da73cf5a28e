//! The job tools, and the row that mounts the `jobs` service.

mod local;
mod tools;

pub(super) use local::LocalJobs;
pub(super) use tools::JobTools;
