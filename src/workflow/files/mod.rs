//! The file list that a run gets as `args.files`.

mod changed;
mod list;
mod patterns;
mod set;
mod subset;

pub(crate) use changed::{Changes, changed_since};
pub(crate) use list::listed_in;
pub(crate) use patterns::Patterns;
pub(crate) use set::FileSet;
pub(crate) use subset::{Shard, sample};
