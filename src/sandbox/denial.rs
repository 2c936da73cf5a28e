//! Detects that the sandbox made a command fail, so that the model can be told.

use super::Mode;
use crate::base::os::{SYSTEM, System};

/// How programs word the error that this system's sandbox returns, in lower case.
pub(crate) const DENIAL_SIGNATURES: &[&str] = signatures(SYSTEM);

const POWERSHELL: &str = "access to the path";

const fn signatures(system: System) -> &'static [&'static str] {
    match system {
        System::Linux => &["permission denied", POWERSHELL],
        System::MacOs => &["operation not permitted", POWERSHELL],
        System::Windows => &[
            "access is denied",
            POWERSHELL,
            "permission denied",
            // Windows and .NET, in simplified and traditional Chinese.
            "拒绝访问",
            "访问被拒绝",
            "存取被拒",
            "拒絕存取",
            // PowerShell, Python, Rust and Git Bash add these in every language.
            "unauthorizedaccessexception",
            "[winerror 5]",
            "(os error 5)",
            "win32 error 5",
        ],
    }
}

/// Whether a failed command's stderr reads like a denial. A hint only: file modes give the same error.
pub(crate) fn looks_denied(stderr: &str) -> bool {
    looks_denied_on(SYSTEM, stderr)
}

fn looks_denied_on(system: System, stderr: &str) -> bool {
    // npm prints only the error's name.
    let name = if system == System::Linux { "EACCES" } else { "EPERM" };
    let lower_case = stderr.to_ascii_lowercase();
    stderr.contains(name) || signatures(system).iter().any(|signature| lower_case.contains(signature))
}

/// The marker that a tool result carries after a denial.
pub(crate) fn denial_marker(mode: Mode) -> String {
    format!("[sandbox: file access denied under {mode} mode]")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_denial_is_recognised_in_each_systems_words() {
        let denials = [
            (System::Linux, "touch: x: PERMISSION DENIED"),
            (System::Linux, "npm error code EACCES"),
            (System::MacOs, "touch: x: Operation not permitted"),
            (System::Windows, "npm error code EPERM"),
            (System::Windows, "Access is denied."),
            (System::Windows, "Set-Content: Access to the path 'C:\\x' is denied."),
            (System::Windows, "Set-Content : 对路径“C:\\x”的访问被拒绝。"),
            (System::Windows, "拒绝访问。"),
            (System::Windows, "error: Zugriff verweigert (os error 5)"),
        ];
        for (system, stderr) in denials {
            assert!(looks_denied_on(system, stderr), "{stderr}");
            assert!(!looks_denied_on(system, "cat: x: No such file or directory (os error 53)"));
        }
    }

    #[test]
    fn the_marker_names_the_mode() {
        assert_eq!(denial_marker(Mode::ReadOnly), "[sandbox: file access denied under read-only mode]");
    }
}
