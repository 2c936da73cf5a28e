//! Keeps API keys and other secrets out of the environment that a command inherits.

use std::ffi::OsString;

const CREDENTIAL_WORDS: [&str; 4] = ["KEY", "PASSWORD", "SECRET", "TOKEN"];
const HARNESS_PREFIX: &str = "DSH_";

/// Drops the variables that look like credentials, the harness's own, and those in `key_names`.
pub(crate) fn scrub(
    vars: impl Iterator<Item = (OsString, OsString)>,
    key_names: &[String],
) -> Vec<(OsString, OsString)> {
    vars.filter(|(name, _)| {
        let name = name.to_string_lossy().to_ascii_uppercase();
        !(name.starts_with(HARNESS_PREFIX)
            || CREDENTIAL_WORDS.iter().any(|word| name.contains(word))
            || key_names.iter().any(|key| key.eq_ignore_ascii_case(&name)))
    })
    .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_harmless_variables_are_inherited() {
        let names =
            ["PATH", "DEEPSEEK_API_KEY", "npm_token", "PgPassword", "A_SECRET", "dsh_home", "LLM_AUTH"];
        let kept = scrub(names.into_iter().map(|name| (name.into(), "x".into())), &["LLM_AUTH".into()]);
        assert_eq!(kept, [("PATH".into(), "x".into())]);
    }
}
