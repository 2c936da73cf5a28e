//! Hides secrets in configuration that is about to be shown.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::{Entry, Kind, Node};
use crate::base::Environment;

const HIDDEN: &str = "********";
/// A shorter value would match ordinary text.
const MIN_SECRET_BYTES: usize = 8;
/// How the name of a secret ends. `apiKeyEnv` and `maxTokens` do not.
const ENDINGS: &str = "key|token|secret|password|passwd|passphrase|authorization|cookie|credentials?";

static NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"(?:{ENDINGS}|(?:^|[_-])(?:auth|pass|pat))$")));
static MENTION: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"(?:{ENDINGS})(?-u:\b)")));
/// The password of a URL, and `token=...` in a query or an argument.
static EMBEDDED: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"(://[^/:@ ]*:)[^/@ ]+(@)|((?:{ENDINGS})=)[^& ]+")));

fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?i){source}")).expect("the pattern is valid")
}

/// Recognises a secret by its key name, or because it equals a secret from the environment or the credentials file.
pub(crate) struct Mask {
    known: Vec<String>,
}

impl Mask {
    pub(crate) fn new(env: &Environment) -> Self {
        let vars = env.plugin_vars().into_iter().filter(|(name, _)| NAME.is_match(name));
        let secrets = vars.map(|(_, value)| value.trim().to_owned()).chain(env.stored_keys().into_values());
        let mut known: Vec<_> = secrets.filter(|secret| secret.len() >= MIN_SECRET_BYTES).collect();
        // One secret may contain another.
        known.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Self { known }
    }

    pub(crate) fn text(&self, text: &str) -> String {
        self.known.iter().fold(text.to_owned(), |text, secret| text.replace(secret, HIDDEN))
    }

    /// Masks `node`, the value of the key `name`. An expression keeps its source, with known secrets hidden.
    pub(crate) fn node(&self, name: &str, node: &Node) -> Node {
        let kind = match &node.kind {
            Kind::Scalar(value) => Kind::Scalar(self.value(name, value)),
            Kind::Js(source) => Kind::Js(self.text(source)),
            Kind::List(items) => {
                let mut before = None;
                let masked = items.iter().map(|item| {
                    let text = if let Kind::Scalar(value) = &item.kind { value.as_str() } else { None };
                    self.node(flag_or(std::mem::replace(&mut before, text), name), item)
                });
                Kind::List(masked.collect())
            }
            Kind::Map(entries) => {
                let mask =
                    |entry: &Entry| Entry { value: self.node(&entry.key, &entry.value), ..entry.clone() };
                Kind::Map(entries.iter().map(mask).collect())
            }
        };
        Node { kind, at: node.at.clone() }
    }

    /// Masks an expression's result. If its source mentions a secret, the result may encode it, so all of it is hidden.
    pub(crate) fn computed(&self, name: &str, source: &str, value: &Value) -> Value {
        let has_text = !(value.is_null() || value.is_boolean() || value.is_number());
        if has_text && MENTION.is_match(source) { HIDDEN.into() } else { self.value(name, value) }
    }

    /// Masks a value that a row was given at `path`, from the expressions in `source` if there are any.
    pub(crate) fn at_path(&self, path: &[&str], source: &str, value: &Value) -> Value {
        match path {
            // A header of any name may carry a secret.
            [.., "headers", _] => HIDDEN.into(),
            _ => self.computed(path.last().unwrap_or(&""), source, value),
        }
    }

    fn value(&self, name: &str, value: &Value) -> Value {
        match value {
            Value::String(_) | Value::Number(_) if NAME.is_match(name) && value != "" => HIDDEN.into(),
            Value::String(text) => {
                EMBEDDED.replace_all(&self.text(text), format!("${{1}}${{3}}{HIDDEN}${{2}}")).into()
            }
            Value::Array(items) => {
                let before = [None].into_iter().chain(items.iter().map(Value::as_str));
                before.zip(items).map(|(before, item)| self.value(flag_or(before, name), item)).collect()
            }
            Value::Object(map) => {
                map.iter().map(|(key, value)| (key.clone(), self.value(key, value))).collect()
            }
            _ => value.clone(),
        }
    }
}

/// In a list of arguments, a `--flag` before a value acts as its key name.
fn flag_or<'a>(before: Option<&'a str>, name: &'a str) -> &'a str {
    before.filter(|flag| flag.starts_with("--")).unwrap_or(name)
}
