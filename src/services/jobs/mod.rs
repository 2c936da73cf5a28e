//! Work that goes on while its agent does something else.

mod job;
mod notice;
mod service;

pub(crate) use job::{Job, JobOutcome, NewJob};
pub(crate) use notice::{Delivery, withdraw as withdraw_notice};
pub(crate) use service::Jobs;
