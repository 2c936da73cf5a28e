//! Where an endpoint's API key comes from.

use std::sync::Arc;

use crate::base::{Code, Failure};

const MISSING: &str = "no API key: ";

#[derive(Clone)]
pub(crate) struct Key {
    /// The environment variable to name in messages.
    pub variable: String,
    /// Asked on every request, so that a changed key takes effect.
    pub lookup: Arc<dyn Fn() -> Option<String> + Send + Sync>,
}

impl Key {
    /// The name of the unset variable, if `failure` is a missing-key error.
    pub(crate) fn missing_in(failure: &Failure) -> Option<&str> {
        let rest =
            failure.message.strip_prefix(MISSING).filter(|_| failure.code == Code::MissingCredential)?;
        rest.split(' ').next()
    }

    /// The key, trimmed and checked to be valid in an HTTP header.
    pub(crate) fn resolve(&self) -> Result<String, Failure> {
        let variable = &self.variable;
        let found = (self.lookup)().unwrap_or_default();
        match found.trim() {
            "" => Err(Failure::new(
                Code::MissingCredential,
                format!("{MISSING}{variable} is not set. Set it with `export {variable}=...`"),
            )),
            key if key.bytes().all(|byte| byte.is_ascii_graphic()) => Ok(key.to_owned()),
            _ => Err(Failure::new(
                Code::InvalidCredential,
                format!(
                    "{variable} holds a space, a line break or a non-ASCII character. Set it to the key alone"
                ),
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolve(value: &'static str) -> Result<String, Failure> {
        Key { variable: "MY_KEY".into(), lookup: Arc::new(move || Some(value.into())) }.resolve()
    }

    #[test]
    fn a_missing_key_is_named() {
        assert!(resolve(" ").unwrap_err().message.contains("export MY_KEY="));
    }

    #[test]
    fn a_key_is_trimmed_and_a_garbled_one_is_refused_unseen() {
        assert_eq!(resolve("sk-1\r\n"), Ok("sk-1".into()));
        for garbled in ["sk-1\nx", "sk-1é"] {
            let failure = resolve(garbled).unwrap_err();
            assert!(failure.is_account_error() && !failure.message.contains("sk-1"));
        }
    }
}
