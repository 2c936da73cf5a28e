//! The command that qdsh sends to a launcher, and how it becomes a command line.

use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use windows_sys::Win32::Foundation::{
    ERROR_BAD_EXE_FORMAT, ERROR_DIRECTORY, ERROR_EXE_MACHINE_TYPE_MISMATCH, ERROR_FILENAME_EXCED_RANGE,
};

use super::program::{find_program, is_batch_file};
use crate::sandbox::report::is_machine_limit;
use crate::sandbox::{Launch, Mode, wrapper_argv};

/// Programs fail in obscure ways without these: sockets need `SystemRoot`, for one.
const ESSENTIAL_VARIABLES: &str = "ComSpec HOMEDRIVE HOMEPATH LOGONSERVER PATH PATHEXT SystemDrive SystemRoot \
    TEMP TMP USERDOMAIN USERNAME USERPROFILE windir";
/// Tells the wrapper that confines a command not to quote its arguments.
const VERBATIM_VARIABLE: &str = "QDSH_VERBATIM";

/// The command that a launcher is to run.
#[derive(Serialize, Deserialize)]
pub(super) struct Spec {
    program: OsString,
    args: Vec<OsString>,
    /// Whether `args` are joined by spaces as they are.
    is_verbatim: bool,
    cwd: OsString,
    env: Vec<(OsString, OsString)>,
    /// What goes before the command to confine it.
    wrapper: Option<[String; 3]>,
    pub lock: Option<OsString>,
    /// How long the command may go on after qdsh has hung up.
    pub delay: Duration,
}

impl Spec {
    pub(super) fn new(launch: Launch, is_verbatim: bool) -> io::Result<Self> {
        let Launch { program, args, cwd, env, policy, .. } = launch;
        let confining = policy.as_ref().filter(|policy| policy.mode != Mode::DangerFullAccess);
        let wrapper = confining.map(wrapper_argv).transpose()?;
        let essential = ESSENTIAL_VARIABLES
            .split(' ')
            .filter_map(|name| Some((OsString::from(name), std::env::var_os(name)?)));
        let is_missing = |name: &OsStr| !env.iter().any(|(given, _)| given.eq_ignore_ascii_case(name));
        let added: Vec<_> = essential.filter(|(name, _)| is_missing(name)).collect();
        Ok(Self {
            program,
            args,
            is_verbatim,
            cwd: std::path::absolute(cwd)?.into(),
            env: [added, env].concat(),
            wrapper,
            lock: policy.and_then(|policy| policy.lock).map(|lock| lock.0.into()),
            delay: Duration::ZERO,
        })
    }

    pub(super) fn program(&self) -> &Path {
        self.program.as_ref()
    }

    pub(super) fn command(&self) -> io::Result<Command> {
        let cwd = Path::new(&self.cwd);
        if !cwd.is_dir() {
            let cause =
                cwd.metadata().map_or_else(|error| error.to_string(), |_| "it is not a folder".into());
            return Err(io::Error::other(format!("cannot enter {}: {cause}", cwd.display())));
        }
        let program = find_program(&self.program, &self.env, cwd)?;
        let has_line_break =
            |arg: &OsString| arg.as_encoded_bytes().iter().any(|byte| b"\r\n".contains(byte));
        if is_batch_file(&program) && self.args.iter().any(has_line_break) {
            let cause =
                "cmd.exe cannot pass a line break to a batch file; put the text in a file or a variable";
            return Err(cannot_start(&program, io::Error::new(ErrorKind::InvalidInput, cause)));
        }
        let mut command = match &self.wrapper {
            Some([qdsh, options @ ..]) => {
                let mut command = Command::new(qdsh);
                command.args(options).arg(program).args(&self.args);
                command
            }
            None => with_args(program.as_os_str(), &self.args, self.is_verbatim),
        };
        // `Command` compares names without letter case, so a later `Path` replaces an earlier `PATH`.
        command.current_dir(cwd).env_clear().envs(self.env.iter().cloned()).env_remove(VERBATIM_VARIABLE);
        if self.is_verbatim && self.wrapper.is_some() {
            command.env(VERBATIM_VARIABLE, "1");
        }
        Ok(command)
    }
}

/// The command that the wrapper runs once it is confined.
pub(super) fn command_in_wrapper(program: &OsStr, args: &[OsString]) -> Command {
    let mut command = with_args(program, args, std::env::var_os(VERBATIM_VARIABLE).is_some());
    command.env_remove(VERBATIM_VARIABLE);
    command
}

fn with_args(program: &OsStr, args: &[OsString], is_verbatim: bool) -> Command {
    let mut command = Command::new(program);
    for arg in args {
        if is_verbatim {
            command.raw_arg(arg);
        } else {
            command.arg(arg);
        }
    }
    command
}

/// Names the program, and the cause where Windows' own words mislead.
pub(super) fn cannot_start(program: &Path, error: io::Error) -> io::Error {
    let cause = match error.raw_os_error().map(i32::cast_unsigned) {
        _ if is_machine_limit(&error) => return error,
        Some(ERROR_FILENAME_EXCED_RANGE) => "Windows limits a command line to 32,767 characters".into(),
        Some(ERROR_DIRECTORY) => {
            "Windows starts no program in a folder whose path is over 258 characters".into()
        }
        Some(ERROR_BAD_EXE_FORMAT | ERROR_EXE_MACHINE_TYPE_MISMATCH) => {
            "it is not a program for this Windows; for a script, name its interpreter first".into()
        }
        _ => error.to_string(),
    };
    io::Error::new(error.kind(), format!("cannot start {}: {cause}", program.display()))
}
