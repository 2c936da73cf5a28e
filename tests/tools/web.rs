//! `web_search` and `web_fetch`, against servers of the tests' own.

use std::net::TcpListener;

use serde_json::{Value, json};

use crate::support::*;

fn with_fetch_config(config: &str) -> World {
    World::new().patch(&format!("- id: web-fetch-http\n  config: {{ {config} }}\n"))
}

fn fetch(url: &str) -> Reply {
    call("web_fetch", json!({ "url": url }))
}

fn search(queries: &[&str]) -> Reply {
    call("web_search", json!({ "queries": queries }))
}

fn search_engine() -> Site {
    Site::start(|request| {
        let name = if request.contains("cats") { "cats" } else { "dogs" };
        let result = |url: &str| json!({ "type": "web_search_result", "url": url, "title": "A\n[page]" });
        let results = [name, "both", &format!("more-{name}")].map(result);
        let content = json!([
            { "type": "web_search_tool_result", "content": results },
            { "type": "text", "citations": [{ "url": "both", "cited_text": "pets" }] },
        ]);
        ("200 OK".into(), json!({ "content": content }).to_string())
    })
}

#[test]
fn a_page_comes_as_markdown_after_redirects_and_without_the_key() {
    let html = "<style>p{}</style><script>hidden()</script><h1>Title</h1><ul><li><a href=/a>link</a></ul>";
    let page = Site::serving("Text/HTML", html);
    let moved = Site::redirecting(page.url());
    let [result] = with_fetch_config("allowPrivateAddresses: true").calls([fetch(&moved.url())]);
    assert_eq!(result, format!("Fetched {} (HTTP 200)\n\n# Title\n\n- [link](/a)", page.url()));
    page.seen.lock()[0].lacks(API_KEY);
}

#[test]
fn text_is_decoded_and_bounded_and_other_content_is_refused() {
    let sites = [
        Site::serving("text/plain; charset=\"GBK\"", *b"\xb2\xe2\xca\xd4"),
        Site::serving("application/json", "7".repeat(5000)),
        Site::serving("application/pdf", "%PDF"),
        Site::start(|_| ("404 Not Found".into(), "gone")),
        Site::redirecting("/again".into()),
    ];
    let world = with_fetch_config("allowPrivateAddresses: true, maxResponseBytes: 100, maxRedirects: 2");
    let [chinese, long, binary, missing, endless] =
        world.calls(sites.each_ref().map(|site| fetch(&site.url())));
    chinese.has("测试");
    long.has(&"7".repeat(100)).lacks(&"7".repeat(101)).has("truncated");
    binary.reports_error().has("application/pdf");
    missing.has("HTTP 404").has("gone");
    endless.has("more than 2 redirects");
}

#[test]
fn a_silent_server_times_out() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", silent.local_addr().unwrap());
    let [result] = with_fetch_config("allowPrivateAddresses: true, timeoutMs: 50").calls([fetch(&url)]);
    result.has("timed out");
}

#[test]
fn a_private_server_is_refused_by_address_by_name_and_after_a_redirect() {
    let private = Site::serving("text/plain", "secret");
    let allowed = Site::redirecting(private.url());
    let by_name = private.url().replace("127.0.0.1", "localhost");
    let direct = World::new().calls([fetch(&private.url()), fetch(&by_name)]);
    let redirected =
        with_fetch_config(&format!("allowPrivateHosts: ['{}']", allowed.host)).calls([fetch(&allowed.url())]);
    for result in direct.iter().chain(&redirected) {
        result.reports_error().has("private address");
    }
    assert_eq!((allowed.seen.lock().len(), private.seen.lock().len()), (1, 0));
}

#[test]
fn bad_urls_and_bad_config_are_explained() {
    let site = Site::serving("text/plain", "");
    let urls = ["no url".into(), format!("ftp://{}/", site.host), format!("http://me:pw@{}/", site.host)];
    let [garbled, scheme, login] =
        with_fetch_config("allowPrivateAddresses: true").calls(urls.map(|url| fetch(&url)));
    garbled.has("not valid");
    scheme.has("only http");
    login.has("password");
    with_fetch_config(&format!("allowPrivateHosts: ['{}']", site.url()))
        .headless()
        .exits(2)
        .stderr
        .has("host:port");
}

#[test]
fn queries_are_merged_by_rank_and_settings_reach_the_request() {
    let engine = search_engine();
    let world = World::new().patch("- id: tool-web\n  config: { searchMaxResults: 3 }\n");
    let settings = format!("web-search-deepseek: {{ baseURL: '{}v1/', maxUses: 2 }}", engine.url());
    world.file("../dsh/settings.yaml", settings);
    let [found, none, many] =
        world.calls([search(&["cats", "dogs", "cats"]), search(&[]), search(&["a", "b", "c", "d", "e"])]);
    found.has("(cats)\n- [A \\[page\\]](dogs)\n- [A \\[page\\]](both) — pets\n\n(Showing the first 3");
    none.has("1 to 4");
    many.has("1 to 4");
    let seen = engine.seen.lock();
    assert_eq!(seen.len(), 2);
    seen[0].has("POST /v1/messages ").has(&format!("x-api-key: {API_KEY}"));
    let body: Value = serde_json::from_str(seen[0].lines().last().unwrap()).unwrap();
    assert_eq!(
        body["tools"],
        json!([{ "type": "web_search_20250305", "name": "web_search", "max_uses": 2 }])
    );
}

#[test]
fn the_key_follows_neither_a_projects_env_nor_a_redirect() {
    let other = search_engine();
    let configured = Site::redirecting(other.url());
    let world = World::new().env("DEEPSEEK_SEARCH_BASE_URL", "");
    world.file("../dsh/.env", format!("DEEPSEEK_SEARCH_BASE_URL={}\n", configured.url()));
    world.file(".env", format!("DEEPSEEK_SEARCH_BASE_URL={}\n", other.url()));
    let [result] = world.calls([search(&["cats"])]);
    result.reports_error().has("307");
    assert_eq!((configured.seen.lock().len(), other.seen.lock().len()), (1, 0));
}

#[test]
fn a_failed_search_says_why_without_the_key() {
    let engine = Site::start(|request| match request.contains("cats") {
        true => {
            ("401 No".into(), json!({ "error": { "message": format!("bad key {API_KEY}") } }).to_string())
        }
        false => ("200 OK".into(), json!({ "content": [] }).to_string()),
    });
    let world = World::new().env("DEEPSEEK_SEARCH_BASE_URL", &engine.url());
    let [refused, idle] = world.calls([search(&["cats"]), search(&["dogs"])]);
    refused.has("401").has("bad key").lacks(API_KEY);
    idle.has("without searching");
    let [unknown] = world.patch("- id: web\n  config: { searchProvider: mine }\n").calls([search(&["cats"])]);
    unknown.has("no provider `mine`").has("deepseek-official");
}
