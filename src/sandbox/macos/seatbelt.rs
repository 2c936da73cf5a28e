//! The Seatbelt profile for a command. Paths are parameters, so none is ever parsed as profile text.
//!
//! Seatbelt compares real paths, which start with `/private` for `/tmp` and `/var`.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use super::confinement::Confinement;

/// The loader writes `dtracehelper`. Apple's bash 3.2 ignores `TMPDIR` for here-documents: it puts them in `/var/tmp`,
/// once it has asked whether that is writable.
const BASE: &str = r#"(version 1)
(allow default)
(deny file-write*)
(allow file-write-data
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/tty") (literal "/dev/dtracehelper") (subpath "/dev/fd")
  (literal "/private/var/tmp"))
(allow file-write* (regex #"^/private/var/tmp/sh-thd[^/]*$"))
"#;

/// Everything but the private folders of other agents.
const NOT_QDSH: &str = r#"(require-not (regex #"/qdsh-"))"#;
/// The cache of `xcrun`, through which Apple's `git`, `python3` and compilers start.
const XCRUN_CACHE: &str = r#"(regex #"/T/xcrun_db[^/]*$")"#;
const COMPILER_CACHES: &str = r#"(regex #"/C/(clang|org\.llvm\.clang|com\.apple\.DeveloperTools)")"#;

/// The real paths of the user's folders in `/var/folders`, which `mktemp` and Apple's tools use whatever `TMPDIR` says.
pub(super) struct UserFolders {
    pub temp: Option<PathBuf>,
    pub cache: Option<PathBuf>,
}

/// The arguments of `sandbox-exec` that come before the program.
pub(super) fn arguments(confinement: &Confinement, user: &UserFolders) -> Vec<OsString> {
    let mut profile = BASE.to_owned();
    let mut arguments: Vec<OsString> = Vec::new();
    let mut add = |rule: &str, path: &OsStr, condition: Option<&str>| {
        let name = format!("PATH_{}", arguments.len() / 2);
        let below = format!("(subpath (param \"{name}\"))");
        profile += &match condition {
            Some(condition) => format!("({rule} (require-all {below} {condition}))\n"),
            None => format!("({rule} {below})\n"),
        };
        let mut definition = OsString::from(name + "=");
        definition.push(path);
        arguments.extend(["-D".into(), definition]);
    };
    if let Some(temp) = &user.temp {
        let part = if confinement.read_only { XCRUN_CACHE } else { NOT_QDSH };
        add("allow file-write*", temp.as_os_str(), Some(part));
    }
    if let Some(cache) = user.cache.as_ref().filter(|_| !confinement.read_only) {
        add("allow file-write*", cache.as_os_str(), Some(COMPILER_CACHES));
    }
    for folder in &confinement.writable {
        add("allow file-write*", folder, None);
    }
    // The last matching rule wins, so secrets come last.
    for secret in &confinement.secrets {
        add("deny file-read* file-write*", secret, None);
    }
    arguments.extend(["-p".into(), profile.into(), "--".into()]);
    arguments
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_stay_out_of_the_profile_and_secrets_win() {
        let confinement =
            Confinement { read_only: false, writable: vec!["/a\")".into()], secrets: vec!["/a/.env".into()] };
        let profile = format!(
            "{BASE}(allow file-write* (subpath (param \"PATH_0\")))\n\
             (deny file-read* file-write* (subpath (param \"PATH_1\")))\n"
        );
        assert_eq!(
            arguments(&confinement, &UserFolders { temp: None, cache: None }),
            ["-D", "PATH_0=/a\")", "-D", "PATH_1=/a/.env", "-p", &profile, "--"]
        );
    }

    #[test]
    fn a_read_only_command_gets_only_the_xcrun_cache_of_the_users_folders() {
        let user = UserFolders { temp: Some("/u/T".into()), cache: Some("/u/C".into()) };
        let parts = |read_only| {
            let arguments = arguments(&Confinement { read_only, writable: vec![], secrets: vec![] }, &user);
            let profile = arguments[arguments.len() - 2].to_string_lossy().into_owned();
            [XCRUN_CACHE, NOT_QDSH, COMPILER_CACHES].map(|part| profile.contains(part))
        };
        assert_eq!(parts(true), [true, false, false]);
        assert_eq!(parts(false), [false, true, true]);
    }
}
