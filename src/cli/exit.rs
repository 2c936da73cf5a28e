//! How a command ends.

use std::fmt::Display;
use std::process::ExitCode;

use crate::base::{Failure, Problem, Problems};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Exit {
    Done = 0,
    /// The work failed, or a check found faults.
    Failed = 1,
    /// Wrong usage or configuration.
    Usage = 2,
    /// A workflow returned but some of its children failed, or `land` left a commit out.
    Partial = 3,
    /// A finding reached `--fail-on`.
    Findings = 4,
    Interrupted = 130,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

#[derive(Debug)]
pub(super) struct Error {
    pub exit: Exit,
    pub message: String,
}

impl Error {
    pub(super) fn new(exit: Exit, message: impl Display) -> Self {
        Self { exit, message: message.to_string() }
    }

    pub(super) fn usage(message: impl Display) -> Self {
        Self::new(Exit::Usage, message)
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self::usage(problem)
    }
}

impl From<Problems> for Error {
    fn from(problems: Problems) -> Self {
        Self::usage(problems)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::new(Exit::Failed, failure.message)
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(Exit::Failed, error)
    }
}
