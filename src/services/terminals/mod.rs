//! The `terminals` service: interactive sessions that belong to one agent, on back ends that rows and plugins add.

mod backend;
mod operation;
mod table;
mod terminal;

pub(crate) use backend::{
    Backend, Delta, Input, Opening, Page, PageRequest, Sent, Session, Status, WaitReason,
};
pub(crate) use operation::Operation;
pub(crate) use table::{OpenRequest, Opened, backend_types, find, list, open};
pub(crate) use terminal::{Snapshot, Terminal};
