//! npm's settings: which registry serves a package, and what to log in with.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::{Captures, Regex};
use url::{Position, Url};

use crate::base::{Environment, Problem, SourceFile};

const DEFAULT_REGISTRY: &str = "https://registry.npmjs.org/";
const VAR_PREFIX: &str = "npm_config_";

pub(super) struct Npmrc(BTreeMap<String, String>);

impl Npmrc {
    /// Variables override the profile's `.npmrc`, which overrides the user's. The current folder's is ignored.
    pub(super) fn read(env: &Environment, profile: &Path) -> Result<Self, Problem> {
        let vars: BTreeMap<_, _> = env
            .inherited()
            .filter_map(|(name, _)| {
                let name = name.to_str()?;
                let (prefix, key) = name.split_at_checked(VAR_PREFIX.len())?;
                let key = if key.starts_with("//") { key.to_owned() } else { key.to_lowercase() };
                prefix.eq_ignore_ascii_case(VAR_PREFIX).then_some((key, env.var(name)?.to_owned()))
            })
            .collect();
        let user =
            vars.get("userconfig").map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".npmrc")));
        let mut settings = BTreeMap::new();
        for path in user.into_iter().chain([profile.join(".npmrc")]) {
            if let Some(file) = SourceFile::read_if_present(&path)? {
                settings.extend(parse(&file.text, |name| env.var(name)));
            }
        }
        settings.extend(vars);
        Ok(Self(settings))
    }

    /// The address that lists the versions of `name`.
    pub(super) fn address_of(&self, name: &str) -> Result<Url, Problem> {
        let scoped = name.split_once('/').and_then(|(scope, _)| self.0.get(&format!("{scope}:registry")));
        let registry = scoped.or(self.0.get("registry")).map_or(DEFAULT_REGISTRY, String::as_str);
        let url = Url::parse(&format!("{}/{}", registry.trim_end_matches('/'), name.replace('/', "%2f")));
        url.ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
            Problem::new(format!("the registry for {name} is not an http:// or https:// address"))
                .fix("correct `registry` in .npmrc, or npm_config_registry")
        })
    }

    /// The `Authorization` header of the longest `//host/path/` that `url` is under.
    pub(super) fn authorization(&self, url: &Url) -> Option<String> {
        let address = format!("//{}", &url[Position::BeforeHost..Position::AfterPath]);
        address.rmatch_indices('/').take_while(|(at, _)| *at > 1).find_map(|(at, _)| {
            let place = &address[..at];
            let get = |key| ["/", ""].iter().find_map(|slash| self.0.get(&format!("{place}{slash}:{key}")));
            let login = || {
                let password = BASE64_STANDARD.decode(get("_password")?).ok()?;
                Some(BASE64_STANDARD.encode([get("username")?.as_bytes(), b":", &password].concat()))
            };
            let basic = || Some(format!("Basic {}", get("_auth").cloned().or_else(login)?));
            get("_authToken").map(|token| format!("Bearer {token}")).or_else(basic)
        })
    }
}

pub(super) fn parse<'a>(text: &str, var: impl Fn(&str) -> Option<&'a str>) -> Vec<(String, String)> {
    static VARIABLE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\$\{(\w+)\??\}").expect("a valid pattern"));
    let clean = |text: &str| {
        // As in npm, quotes keep `;` and `#` from starting a comment.
        let quoted =
            ['"', '\''].into_iter().find_map(|quote| text.trim().strip_prefix(quote)?.split_once(quote));
        let text = quoted.or_else(|| text.split_once([';', '#'])).map_or(text, |(kept, _)| kept).trim();
        VARIABLE.replace_all(text, |found: &Captures| var(&found[1]).unwrap_or_default()).into_owned()
    };
    let pairs = text.lines().filter_map(|line| line.split_once('='));
    let settings =
        pairs.filter(|(key, _)| !key.contains([';', '#'])).map(|(key, value)| (clean(key), clean(value)));
    settings.filter(|(_, value)| !value.is_empty()).collect()
}
