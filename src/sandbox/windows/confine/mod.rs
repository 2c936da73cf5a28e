//! Confinement on Windows: a command runs under a write-restricted token at low integrity, and each writable folder
//! has an access entry for a SID of its own.
//!
//! A process cannot exchange its token, so the wrapper has two stages. The first prepares the folders and starts this
//! binary again under the token. The second starts the command with the standard library, which knows how to pass
//! arguments to a `.cmd` file.

mod access_lists;
mod folders;
mod spawn;
mod token;
mod win32;
mod worker;

use std::convert::Infallible;
use std::ffi::{OsStr, OsString};
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{self, Command};
use std::{env, io};

use windows_sys::Win32::System::Threading::CREATE_NO_WINDOW;
pub(crate) use worker::confine_self;

use self::token::Token;
use super::{cannot_start, command_in_wrapper, ignore_console_events, keep_stdio_private};
use crate::base::os;
use crate::sandbox::{Policy, TEMP_VARIABLES, WRAPPER_ARG};

/// What the second stage gets in place of a policy. The private temporary folder follows, and then the command.
const SECOND_STAGE: &str = "restricted";

pub(crate) fn describe() -> Result<String, String> {
    Ok("A write-restricted token at low integrity".to_owned())
}

/// Keeps the user's Ctrl-C from the process. It gets a hidden console, since a restricted process cannot create one.
pub(crate) fn detach(command: &mut Command) {
    command.creation_flags(CREATE_NO_WINDOW);
}

/// Runs the command under the policy in `request`, and exits as it did.
pub(crate) fn run(request: &OsStr, command: &[OsString]) -> io::Result<Infallible> {
    ignore_console_events();
    keep_stdio_private();
    let code = if request == SECOND_STAGE {
        second_stage(command)?
    } else {
        first_stage(&Policy::from_argument(request)?, command)?
    };
    process::exit(code)
}

fn first_stage(policy: &Policy, command: &[OsString]) -> io::Result<i32> {
    let (own_token, qdsh) = (Token::of_this_process()?, os::canonicalize(env::current_exe()?)?);
    for secret in policy.secrets.iter().filter(|secret| secret.exists()) {
        folders::hide(secret)?;
    }
    let mut sids = Vec::new();
    for folder in policy.writable_roots().filter(|folder| is_real_folder(folder)) {
        if qdsh.starts_with(folder) {
            folders::exempt(&qdsh)?;
        }
        sids.push(folders::make_writable(folder, &own_token.user()?)?);
    }
    // An agent's commands share the pipes and other objects that they create, and nobody else's can write them.
    let creator =
        policy.temp.as_deref().map_or_else(|| win32::sid_for(uuid::Uuid::new_v4().as_bytes()), folders::sid);
    let token = own_token.write_restricted(&creator, &sids)?;
    let temp = policy.temp.as_deref().map_or(OsStr::new(""), Path::as_os_str);
    let stage = [OsStr::new(WRAPPER_ARG), OsStr::new(SECOND_STAGE), temp];
    spawn::run_with_token(&token, &qdsh, stage.into_iter().chain(command.iter().map(OsString::as_os_str)))
}

fn second_stage(args: &[OsString]) -> io::Result<i32> {
    let [temp, program, args @ ..] = args else { return Err(io::ErrorKind::InvalidInput.into()) };
    let variables = TEMP_VARIABLES.iter().filter(|_| !temp.is_empty()).map(|name| (name, temp));
    let status = command_in_wrapper(program, args)
        .envs(variables)
        .status()
        .map_err(|error| cannot_start(Path::new(program), error))?;
    status.code().ok_or_else(|| io::Error::other("the command has no exit code"))
}

/// A path through a link or junction grants nothing, since a command may have planted it.
fn is_real_folder(path: &Path) -> bool {
    path.is_dir() && os::canonicalize(path).is_ok_and(|real| os::same_path(&real, path))
}
