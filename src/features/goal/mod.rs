//! A goal keeps an agent working, one turn per round, until it is complete, blocked or out of rounds.

mod command;
mod rounds;
mod state;
mod tools;

pub(super) use command::GoalCommand;
pub(super) use rounds::RoundDriver;
pub(crate) use state::{Blocker, CHANGE_EVENT, Change, Goals};
pub(super) use tools::GoalTools;
