//! Finds the shells that this machine has.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::Dialect;
use crate::base::{Environment, os};

impl Dialect {
    /// The program that runs this dialect. The error says what to install.
    pub(crate) fn find(self, env: &Environment) -> io::Result<PathBuf> {
        let (found, missing) = match (self, os::WINDOWS) {
            (Self::Bash, false) => return Ok("bash".into()),
            (Self::Bash, true) => (git_bash(env), "bash was not found; install Git for Windows"),
            (Self::Pwsh, false) => {
                (on_path(env, "pwsh").next(), "`pwsh` is not on the PATH; install PowerShell 7")
            }
            (Self::Pwsh, true) => (
                powershell_7(env).or_else(|| windows_powershell(env)),
                "PowerShell was not found; install PowerShell 7",
            ),
        };
        found.ok_or_else(|| io::Error::new(ErrorKind::NotFound, missing))
    }
}

pub(super) fn cmd(env: &Environment) -> PathBuf {
    system_root(env).join(r"System32\cmd.exe")
}

fn system_root(env: &Environment) -> &Path {
    Path::new(env.var("SystemRoot").unwrap_or(r"C:\Windows"))
}

fn powershell_7(env: &Environment) -> Option<PathBuf> {
    let installed = env.var("ProgramFiles").map(|folder| Path::new(folder).join(r"PowerShell\7\pwsh.exe"));
    installed.filter(|path| exists(path)).or_else(|| on_path(env, "pwsh.exe").next())
}

/// Wine has a `powershell.exe` that runs nothing and exits with 0, so every check would pass. It has no modules.
fn windows_powershell(env: &Environment) -> Option<PathBuf> {
    let folder = system_root(env).join(r"System32\WindowsPowerShell\v1.0");
    folder.join(r"Modules\Microsoft.PowerShell.Utility").is_dir().then(|| folder.join("powershell.exe"))
}

/// Git's `bin\bash.exe`, which puts the other Unix tools on the `PATH`, or else a bash such as MSYS2's.
fn git_bash(env: &Environment) -> Option<PathBuf> {
    let gits: Vec<_> = on_path(env, "git.exe").collect();
    // git.exe is in `cmd`, `bin` or `mingw64\bin`.
    let around_git = gits.iter().flat_map(|git| git.ancestors().skip(2).take(2)).map(Path::to_owned);
    let usual = [("ProgramFiles", "Git"), ("LOCALAPPDATA", r"Programs\Git")];
    let usual = usual.into_iter().filter_map(|(name, below)| Some(Path::new(env.var(name)?).join(below)));
    let mut installs = around_git.chain(usual).filter(|root| exists(&root.join(r"cmd\git.exe")));
    // These start WSL: another system, with other paths, which the sandbox does not confine.
    let is_wsl = |path: &Path| {
        os::is_within(path, system_root(env))
            || path.iter().any(|part| part.eq_ignore_ascii_case("WindowsApps"))
    };
    installs
        .find_map(|root| Some(root.join(r"bin\bash.exe")).filter(|path| exists(path)))
        .or_else(|| on_path(env, "bash.exe").find(|path| !is_wsl(path)))
}

/// A relative entry of the `PATH` is skipped, so that a workspace cannot supply the shell.
fn on_path<'a>(env: &'a Environment, name: &'a str) -> impl Iterator<Item = PathBuf> + 'a {
    let folders = std::env::split_paths(env.var("PATH").unwrap_or_default());
    folders.map(move |folder| folder.join(name)).filter(|path| path.is_absolute() && exists(path))
}

/// A program from the Microsoft Store is a link that can be started, but not followed.
fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|metadata| !metadata.is_dir())
}
