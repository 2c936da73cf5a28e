//! Detects that the sandbox made a command fail, so that the model can be told.

use super::Mode;

/// How the C library words the error that this platform's sandbox returns.
pub(crate) const DENIAL_SIGNATURE: &str =
    if cfg!(target_os = "macos") { "operation not permitted" } else { "permission denied" };

/// The errno name of that error, which is all that npm prints.
const DENIAL_NAME: &str = if cfg!(target_os = "macos") { "EPERM" } else { "EACCES" };

/// Whether a failed command's stderr reads like a denial. A hint only: file modes give the same error.
pub(crate) fn looks_denied(stderr: &str) -> bool {
    stderr.contains(DENIAL_NAME) || stderr.to_ascii_lowercase().contains(DENIAL_SIGNATURE)
}

/// The marker that a tool result carries after a denial.
pub(crate) fn denial_marker(mode: Mode) -> String {
    format!("[sandbox: file access denied under {mode} mode]")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_denial_is_recognised_in_any_letter_case() {
        assert!(looks_denied(&format!("touch: x: {}", DENIAL_SIGNATURE.to_uppercase())));
        assert!(looks_denied(&format!("npm error code {DENIAL_NAME}")));
        assert!(!looks_denied("cat: x: No such file or directory"));
    }

    #[test]
    fn the_marker_names_the_mode() {
        assert_eq!(denial_marker(Mode::ReadOnly), "[sandbox: file access denied under read-only mode]");
    }
}
