//! Rows become a running harness.

mod harness;
mod layers;
mod mount;

pub(crate) use harness::{Choices, Harness};
pub(crate) use layers::compose;
