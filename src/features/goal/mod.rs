//! A goal keeps an agent working, one turn per round, until it is complete, blocked or out of rounds.

mod command;
mod rounds;
mod row;
mod tools;

pub(super) use command::GoalCommand;
pub(super) use rounds::RoundDriver;
pub(super) use tools::GoalTools;
