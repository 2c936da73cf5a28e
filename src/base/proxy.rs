//! Proxy settings. The variables may come from a file, so reqwest cannot read them from the environment itself.

use reqwest::{NoProxy, Proxy};
use url::Url;

use super::{Code, Failure};

/// A variable's name, for messages, and its value, which may hold a password.
type Setting = Option<(&'static str, String)>;

#[derive(Clone)]
pub(super) struct Proxies {
    plain: Setting,
    secure: Setting,
    exempt: String,
    /// A SOCKS proxy is given addresses, and never a name to resolve.
    pins_addresses: bool,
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
            pins_addresses: false,
        }
    }

    /// The same proxies, for a client that must connect to the addresses that it has checked.
    pub(super) fn pinning(&self) -> Self {
        Self { pins_addresses: true, ..self.clone() }
    }

    /// The proxy for https or for http, and whether it is itself reached over TLS.
    pub(super) fn choose(&self, secure: bool) -> Result<Option<(Proxy, bool)>, Failure> {
        let setting = if secure { &self.secure } else { &self.plain };
        let Some((name, value)) = setting else { return Ok(None) };
        if self.exempt.split(',').any(|host| host.trim() == "*") {
            return Ok(None);
        }
        let refusal = || {
            let message = format!("{name} must be an http://, https://, socks5:// or socks5h:// address");
            Failure::new(Code::InvalidRequest, message)
        };
        let url = self.address(value).ok_or_else(refusal)?;
        let over_tls = url.scheme() == "https";
        let proxy = Proxy::all(url).map_err(|_| refusal())?;
        Ok(Some((proxy.no_proxy(NoProxy::from_string(&self.exempt)), over_tls)))
    }

    fn address(&self, value: &str) -> Option<Url> {
        let (scheme, rest) = value.split_once("://").unwrap_or(("http", value));
        let scheme = scheme.to_ascii_lowercase();
        let scheme = match scheme.as_str() {
            // GNOME's settings write `socks://`.
            "socks" | "socks5h" if self.pins_addresses => "socks5",
            "socks" => "socks5h",
            known @ ("http" | "https" | "socks5" | "socks5h") => known,
            _ => return None,
        };
        Url::parse(&format!("{scheme}://{rest}")).ok().filter(Url::has_host)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pinned_client_never_lets_a_socks_proxy_resolve_the_name() {
        let proxies = Proxies::read(|_| None).pinning();
        for value in ["socks5h://proxy:1", "SOCKS://proxy:1", "socks5://proxy:1"] {
            assert_eq!(proxies.address(value).unwrap().scheme(), "socks5");
        }
    }
}
