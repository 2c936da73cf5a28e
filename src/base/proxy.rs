//! Proxy settings. The variables may come from a file, so reqwest cannot read them from the environment itself.

use reqwest::{NoProxy, Proxy};
use url::Url;

use super::{Code, Failure};

/// A variable's name, for messages, and its value, which may hold a password.
type Setting = Option<(&'static str, String)>;

pub(super) struct Proxies {
    plain: Setting,
    secure: Setting,
    exempt: String,
}

impl Proxies {
    pub(super) fn read<'a>(var: impl Fn(&str) -> Option<&'a str>) -> Self {
        let find = |name: &'static str| {
            let values = [var(&name.to_lowercase()), var(name)].into_iter().flatten();
            values.map(str::trim).find(|value| !value.is_empty()).map(|value| (name, value.to_owned()))
        };
        Self {
            plain: find("HTTP_PROXY").or_else(|| find("ALL_PROXY")),
            secure: find("HTTPS_PROXY").or_else(|| find("ALL_PROXY")),
            exempt: find("NO_PROXY").unwrap_or_default().1,
        }
    }

    /// The proxy for https or for http, and whether it is itself reached over TLS.
    pub(super) fn choose(&self, secure: bool) -> Result<Option<(Proxy, bool)>, Failure> {
        let setting = if secure { &self.secure } else { &self.plain };
        let Some((name, value)) = setting else { return Ok(None) };
        if self.exempt.split(',').any(|host| host.trim() == "*") {
            return Ok(None);
        }
        let refusal = || {
            let message = format!("{name} must be an http:// or https:// address; SOCKS is not supported");
            Failure::new(Code::InvalidRequest, message)
        };
        let address = if value.contains("://") { value.clone() } else { format!("http://{value}") };
        let url = Url::parse(&address).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or_else(refusal)?;
        let over_tls = url.scheme() == "https";
        let proxy = Proxy::all(url).map_err(|_| refusal())?;
        Ok(Some((proxy.no_proxy(NoProxy::from_string(&self.exempt)), over_tls)))
    }
}
