//! Background jobs: the service, completion notices, and the job tools.

mod job;
mod notice;
mod service;
mod tools;

pub(crate) use job::{Job, JobOutcome, NewJob};
pub(crate) use notice::withdraw as withdraw_notice;
pub(crate) use service::Jobs;
pub(super) use service::LocalJobs;
pub(super) use tools::JobTools;
