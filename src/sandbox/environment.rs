//! Keeps API keys and other secrets out of the environment that a command inherits.

use std::ffi::OsString;
use std::path::Path;

const CREDENTIAL_WORDS: [&str; 4] = ["KEY", "PASSWORD", "SECRET", "TOKEN"];
/// Words that only contain one of those. They are listed because names such as `PGPASSWORD` and `KEYPASS` rule out
/// matching whole words, and an unknown name must stay hidden.
const HARMLESS_WORDS: &str = "KEYBOARD KEYBIND KEYCHAIN KEYCLOAK KEYCODE KEYFRAME KEYMAP KEYRING KEYSERVER KEYSPACE \
    KEYSTONE KEYSTROKE KEYSYM KEYTIMEOUT KEYWORD DONKEY HOCKEY MONKEY TURKEY TURNKEY VALKEY WHISKEY \
    PASSWORDLESS SECRETAR TIKTOKEN TOKENISER TOKENIZER";
const HARNESS_PREFIX: &str = "DSH_";
const GIT_SETTING_NAME: &str = "GIT_CONFIG_KEY_";
const GIT_SETTING_VALUE: &str = "GIT_CONFIG_VALUE_";

/// Drops the variables that look like credentials, the harness's own, and those in `key_names`.
pub(crate) fn scrub(
    vars: impl Iterator<Item = (OsString, OsString)>,
    key_names: &[String],
) -> Vec<(OsString, OsString)> {
    let mut kept: Vec<_> = vars
        .filter(|(name, value)| {
            let name = name.to_string_lossy().to_ascii_uppercase();
            !(name.starts_with(HARNESS_PREFIX)
                || is_credential(&name, &value.to_string_lossy())
                || key_names.iter().any(|key| key.eq_ignore_ascii_case(&name)))
        })
        .collect();
    blank_secret_git_settings(&mut kept);
    kept
}

/// `name` is in upper case.
fn is_credential(name: &str, value: &str) -> bool {
    let has_word = |name: &str| CREDENTIAL_WORDS.iter().any(|word| name.contains(word));
    if !has_word(name) || git_setting_number(name).is_some() {
        return false;
    }
    let is_switch = ["true", "false", "0", "1"].iter().any(|word| value.eq_ignore_ascii_case(word));
    let is_count = (name.contains("TOKENS") || name.ends_with("_LIMIT")) && value.parse::<u32>().is_ok();
    let is_path =
        ["_DIR", "_FILE", "_PATH"].iter().any(|end| name.ends_with(end)) && Path::new(value).has_root();
    // A harmless word counts only where a word starts: `COMMONKEY` is no monkey.
    let is_secret_part = |part: &str| {
        let rest = HARMLESS_WORDS.split(' ').find_map(|word| part.strip_prefix(word)).unwrap_or(part);
        has_word(rest) || ["AUTH", "CRED", "PASS", "PWD"].iter().any(|word| rest.contains(word))
    };
    name.split('_').any(is_secret_part) && !(is_switch || is_count || is_path)
}

fn git_setting_number(name: &str) -> Option<&str> {
    name.strip_prefix(GIT_SETTING_NAME).filter(|number| number.parse::<u32>().is_ok())
}

/// git refuses to start if one of its numbered settings is missing, so a secret one is replaced and not dropped.
fn blank_secret_git_settings(vars: &mut [(OsString, OsString)]) {
    let mut hidden = Vec::new();
    for (name, setting) in vars.iter_mut() {
        if let Some(number) = name.to_str().and_then(git_setting_number)
            && is_secret_git_setting(&setting.to_string_lossy().to_ascii_lowercase())
        {
            hidden.push(OsString::from(format!("{GIT_SETTING_VALUE}{number}")));
            *setting = "qdsh.hidden".into();
        }
    }
    vars.iter_mut().filter(|(name, _)| hidden.contains(name)).for_each(|(_, value)| value.clear());
}

/// Such as `http.extraheader`, or `url.https://TOKEN@host/.insteadof`.
fn is_secret_git_setting(setting: &str) -> bool {
    let has_login = setting.contains('@') && (setting.contains("http://") || setting.contains("https://"));
    has_login
        || ["extraheader", "pass", "password", "secret", "token"].iter().any(|end| setting.ends_with(end))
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
