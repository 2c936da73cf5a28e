//! SOCKS proxies. 0.0.0.0 reaches the tests' servers without counting as loopback, which is never proxied.

use serde_json::json;

use crate::support::*;

fn proxied(url: &str) -> String {
    url.replace("127.0.0.1", "0.0.0.0")
}

#[test]
fn model_requests_follow_the_scheme_the_login_and_the_exemptions() {
    for (variable, start, host, exempt, seen) in [
        ("ALL_PROXY", "socks5://", "0.0.0.0", "", "0.0.0.0"),
        ("http_proxy", "SOCKS5H://me:p%40ss@", "model.invalid", "", "me:p@ss@model.invalid"),
        ("all_proxy", "socks://", "model.invalid", "", "model.invalid"),
        ("ALL_PROXY", "socks5h://", "0.0.0.0", "0.0.0.0", ""),
        ("ALL_PROXY", "socks5h://", "127.0.0.1", "", ""),
    ] {
        let (world, proxy) = (World::new(), Socks::start());
        let url = world.model.url().replace("127.0.0.1", host);
        let world = world.env("DEEPSEEK_BASE_URL", &url).env("NO_PROXY", exempt);
        world.env(variable, &format!("{start}{}", proxy.host)).headless().ok().stdout.has("done");
        assert_eq!(proxy.seen.lock().concat(), seen, "{start}");
    }
}

#[test]
fn another_kind_of_proxy_is_refused_without_showing_its_password() {
    let (world, proxy) = (World::new(), Socks::start());
    let url = proxied(&world.model.url());
    let world =
        world.env("DEEPSEEK_BASE_URL", &url).env("ALL_PROXY", &format!("ftp://me:hush@{}", proxy.host));
    world.headless().fails().stderr.has("ALL_PROXY").has("socks5h://").lacks("hush");
    assert_eq!(world.model.count(), 0);
}

#[test]
fn web_fetch_uses_the_proxy_and_still_refuses_a_private_address() {
    let (allowed, private) = (Site::serving("text/plain", "hello"), Site::serving("text/plain", "inside"));
    let proxy = Socks::start();
    let patch =
        format!("- id: web-fetch-http\n  config: {{ allowPrivateHosts: ['{}'] }}\n", proxied(&allowed.host));
    let world = World::new().patch(&patch).env("ALL_PROXY", &format!("socks5h://{}", proxy.host));
    let [fetched, refused] = world
        .calls([&allowed, &private].map(|site| call("web_fetch", json!({ "url": proxied(&site.url()) }))));
    fetched.has("hello");
    refused.reports_error().has("private address");
    assert_eq!((proxy.seen.lock().len(), private.seen.lock().len()), (1, 0));
}

#[test]
fn installs_use_the_proxy() {
    let (registry, proxy) = (Registry::start(), Socks::start());
    registry.publish(
        &json!({ "name": "hello", "version": "1.0.0" }),
        &[("index.js", "export function apply() {}")],
    );
    let world = World::new().env("npm_config_registry", &proxied(&registry.url));
    let world = world.env("ALL_PROXY", &format!("socks5h://{}", proxy.host));
    world.run(&["plugin", "add", "hello", "--profile", "demo"]).ok().stdout.has("added hello");
    assert!(!proxy.seen.lock().is_empty());
}
