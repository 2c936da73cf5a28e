//! The Seatbelt profile for a command. Paths are parameters, so none is ever parsed as profile text.

use std::ffi::OsString;

use crate::sandbox::confinement::Confinement;

const BASE: &str = r#"(version 1)
(allow default)
(deny file-write*)
(allow file-write-data (literal "/dev/null") (literal "/dev/zero") (literal "/dev/tty") (subpath "/dev/fd"))
"#;

/// The arguments of `sandbox-exec` that come before the program.
pub(super) fn arguments(confinement: &Confinement) -> Vec<OsString> {
    // The last matching rule wins, so secrets come last.
    let rules = [
        ("allow file-write*", "WRITABLE", &confinement.writable),
        ("deny file-read* file-write*", "SECRET", &confinement.secrets),
    ];
    let mut profile = BASE.to_owned();
    let mut arguments = Vec::new();
    for (rule, name, paths) in rules {
        for (index, path) in paths.iter().enumerate() {
            profile += &format!("({rule} (subpath (param \"{name}_{index}\")))\n");
            let mut definition = OsString::from(format!("{name}_{index}="));
            definition.push(path);
            arguments.extend(["-D".into(), definition]);
        }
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
            "{BASE}(allow file-write* (subpath (param \"WRITABLE_0\")))\n\
             (deny file-read* file-write* (subpath (param \"SECRET_0\")))\n"
        );
        assert_eq!(
            arguments(&confinement),
            ["-D", "WRITABLE_0=/a\")", "-D", "SECRET_0=/a/.env", "-p", &profile, "--"]
        );
    }
}
