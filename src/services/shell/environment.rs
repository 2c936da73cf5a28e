//! The environment that a command inherits.

use std::ffi::OsString;

use crate::agent::Scope;
use crate::base::{Environment, os};
use crate::sandbox::{self, Mode, Policy};

/// Environment variables that keep programs from waiting for a person. A command has no terminal and no input, so
/// these are mostly for programs that would open a window instead.
const NON_INTERACTIVE_ENV: &[(&str, &str)] = &[
    ("NO_COLOR", "1"),
    ("TERM", "dumb"),
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("GH_PAGER", "cat"),
    ("EDITOR", "false"),
    ("VISUAL", "false"),
    // git's own text is accepted, so that a merge or `rebase --continue` goes through.
    ("GIT_EDITOR", "true"),
    ("GIT_SEQUENCE_EDITOR", "true"),
    ("GIT_TERMINAL_PROMPT", "0"),
    // An empty value also overrides `core.askPass`.
    ("GIT_ASKPASS", ""),
    ("GCM_INTERACTIVE", "never"),
    ("GH_PROMPT_DISABLED", "1"),
    ("SSH_ASKPASS", "false"),
    ("SSH_ASKPASS_REQUIRE", "never"),
    ("PIP_NO_INPUT", "1"),
];

const UNIX_ENV: &[(&str, &str)] = &[
    ("MANPAGER", "cat"),
    ("SUDO_ASKPASS", "/usr/bin/false"),
    ("DEBIAN_FRONTEND", "noninteractive"),
    ("APT_LISTCHANGES_FRONTEND", "none"),
];

/// Python writes to a pipe in the system's code page, and fails on a character that the page lacks.
const WINDOWS_ENV: &[(&str, &str)] = &[("PYTHONIOENCODING", "utf-8")];

/// These name the user's terminal, or an editor that takes precedence over `EDITOR`.
const INTERACTIVE_ENV: [&str; 8] = [
    "GPG_TTY",
    "SSH_TTY",
    "GH_EDITOR",
    "HGEDITOR",
    "KUBE_EDITOR",
    "SUDO_EDITOR",
    "SVN_EDITOR",
    "SYSTEMD_EDITOR",
];

/// The name of a variable that holds a provider's API key, so that commands do not inherit it.
#[derive(Clone)]
pub(crate) struct KeyName(pub String);

/// qdsh's own environment with API keys removed.
pub(crate) fn keyless_env(env: &Environment, scope: &Scope) -> Vec<(OsString, OsString)> {
    let keys: Vec<_> = scope.all().into_iter().map(|KeyName(name)| name).collect();
    let mut vars = sandbox::scrub(env.inherited(), &keys);
    vars.push(("DSH_HOME".into(), env.home.root().into()));
    vars
}

/// The environment of a model's commands.
pub(crate) fn command_env(env: &Environment, scope: &Scope, policy: &Policy) -> Vec<(OsString, OsString)> {
    let mut vars = keyless_env(env, scope);
    vars.retain(|(name, _)| !INTERACTIVE_ENV.contains(&&*os::var_name(&name.to_string_lossy())));
    let of_system = if os::WINDOWS { WINDOWS_ENV } else { UNIX_ENV };
    vars.extend(NON_INTERACTIVE_ENV.iter().chain(of_system).map(|(name, value)| (name.into(), value.into())));
    if let Some(temp) = policy.temp.as_ref().filter(|_| policy.mode != Mode::DangerFullAccess) {
        vars.extend(sandbox::TEMP_VARIABLES.iter().map(|name| (name.into(), temp.into())));
    }
    vars
}
