//! What every other module needs: failures, messages about users' files, the environment and the HTTP client.

pub(crate) mod blocking;
mod code;
mod dotenv;
mod environment;
mod failure;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod home;
mod http;
mod json;
pub(crate) mod json_path;
mod machine_limit;
pub(crate) mod os;
mod problem;
mod proxy;
mod source;
mod warnings;
mod wording;
pub(crate) mod zone;

pub(crate) use code::Code;
pub(crate) use environment::expand_tilde;
pub(crate) use environment::{CredentialStore, Environment, Keys};
pub(crate) use failure::{Failure, catch_panic};
pub(crate) use home::Home;
pub(crate) use http::{Http, transport};
pub(crate) use json::parse_json;
pub(crate) use problem::{Problem, Problems, suggest};
pub(crate) use source::{
    Position, SourceFile, check_size, decode, decode_keeping_cr, read_at_most, read_bytes, read_text,
};
pub(crate) use warnings::Warnings;
pub(crate) use wording::{counted, first_few, shortened};
