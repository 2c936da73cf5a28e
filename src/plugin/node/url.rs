//! URLs and query strings, as the WHATWG standard has them.

use rquickjs::Object;
use rquickjs::function::Func;
use serde_json::{Value, json};
use url::{Url, form_urlencoded, quirks};

use super::convert::{Json, Text};

pub(super) fn install(native: &Object<'_>) -> rquickjs::Result<()> {
    native.set("parseUrl", Func::from(|input: Text, base: Option<Text>| parse(&input.0, base).map(parts)))?;
    native.set(
        "updateUrl",
        Func::from(|href: Text, part: Text, value: Text| update(&href.0, &part.0, &value.0).map(parts)),
    )?;
    native.set("parseQuery", Func::from(|query: Text| Json(parse_query(&query.0))))?;
    native.set("formatQuery", Func::from(|Json(pairs)| format_query(pairs)))?;
    native.set("domainToAscii", Func::from(|domain: Text| quirks::domain_to_ascii(&domain.0)))?;
    native.set("domainToUnicode", Func::from(|domain: Text| quirks::domain_to_unicode(&domain.0)))
}

fn parse(input: &str, base: Option<Text>) -> Option<Url> {
    let base = base.map(|base| Url::parse(&base.0)).transpose().ok()?;
    Url::options().base_url(base.as_ref()).parse(input).ok()
}

/// `None` if the value does not suit the part.
fn update(href: &str, part: &str, value: &str) -> Option<Url> {
    let mut url = Url::parse(href).ok()?;
    match part {
        "protocol" => quirks::set_protocol(&mut url, value).ok()?,
        "username" => quirks::set_username(&mut url, value).ok()?,
        "password" => quirks::set_password(&mut url, value).ok()?,
        "host" => quirks::set_host(&mut url, value).ok()?,
        "hostname" => quirks::set_hostname(&mut url, value).ok()?,
        "port" => quirks::set_port(&mut url, value).ok()?,
        "pathname" => quirks::set_pathname(&mut url, value),
        "search" => quirks::set_search(&mut url, value),
        "hash" => quirks::set_hash(&mut url, value),
        _ => return None,
    }
    Some(url)
}

fn parts(url: Url) -> Json<Value> {
    Json(json!({
        "href": url.as_str(), "origin": quirks::origin(&url), "protocol": quirks::protocol(&url),
        "username": quirks::username(&url), "password": quirks::password(&url), "host": quirks::host(&url),
        "hostname": quirks::hostname(&url), "port": quirks::port(&url), "pathname": quirks::pathname(&url),
        "search": quirks::search(&url), "hash": quirks::hash(&url),
    }))
}

fn parse_query(query: &str) -> Vec<(String, String)> {
    form_urlencoded::parse(query.as_bytes()).into_owned().collect()
}

fn format_query(pairs: Vec<(String, String)>) -> String {
    form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish()
}
