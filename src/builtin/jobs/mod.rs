//! Work that goes on while its agent does something else: the service, its notices, and the tools over it.

mod job;
mod notice;
mod service;
mod tools;

pub(crate) use job::{Ending, Job, NewJob};
pub(crate) use notice::withdraw as withdraw_notice;
pub(crate) use service::Jobs;
pub(super) use service::LocalJobs;
pub(super) use tools::JobTools;
