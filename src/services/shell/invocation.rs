//! The program and the arguments that run a command on this machine.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use super::{Dialect, Form, LocalShell, powershell, programs};
use crate::base::os;

pub(crate) struct Invocation {
    pub program: OsString,
    pub args: Vec<OsString>,
    /// The arguments must not be quoted, since cmd.exe has rules of its own.
    pub(super) is_verbatim: bool,
}

impl Invocation {
    fn new(program: impl Into<OsString>, args: Vec<OsString>) -> Self {
        Self { program: program.into(), args, is_verbatim: false }
    }
}

impl LocalShell {
    pub(crate) fn pwsh(&self) -> io::Result<PathBuf> {
        self.pwsh_path.clone().map_or_else(|| Dialect::Pwsh.find(&self.env), Ok)
    }

    pub(crate) fn invocation(&self, script: &str, dialect: Dialect, form: &Form) -> io::Result<Invocation> {
        if let Some([program, args @ ..]) = form.direct_arguments(dialect) {
            return Ok(Invocation::new(program, args.iter().map(OsString::from).collect()));
        }
        if dialect == Dialect::Bash {
            let script = if os::WINDOWS { escape_for_msys(script) } else { script.to_owned() };
            return Ok(Invocation::new(dialect.find(&self.env)?, vec!["-c".into(), script.into()]));
        }
        match (self.pwsh(), form) {
            (Ok(pwsh), Form::Workflow) => Ok(Invocation::new(pwsh, powershell::run_until_failure(script))),
            (Ok(pwsh), _) => Ok(Invocation::new(pwsh, powershell::run(script))),
            (Err(_), Form::User | Form::Workflow) if os::WINDOWS => Ok(Invocation {
                is_verbatim: true,
                ..Invocation::new(programs::cmd(&self.env), cmd_args(script))
            }),
            (Err(missing), _) => Err(missing),
        }
    }
}

impl Form {
    /// The words to start with no shell. Unix's bash passes them on intact, and knows more ways to start a file.
    pub(super) fn direct_arguments(&self, dialect: Dialect) -> Option<&[String]> {
        match self {
            Self::Arguments(words) if os::WINDOWS || dialect == Dialect::Pwsh => Some(words.as_slice()),
            _ => None,
        }
    }
}

/// Git's bash splits its command line itself, and would take some quotes and backslashes for its own.
fn escape_for_msys(script: &str) -> String {
    format!("eval -- $'{}'", script.replace('\\', r"\x5c").replace('\'', r"\x27").replace('"', r"\x22"))
}

/// cmd.exe would ignore every line but the first.
fn cmd_args(script: &str) -> Vec<OsString> {
    let lines: Vec<_> = script.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    ["/d", "/s", "/c", format!("\"{}\"", lines.join("&& ")).as_str()].map(OsString::from).into()
}
