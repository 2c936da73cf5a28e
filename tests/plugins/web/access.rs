//! A plugin's routes are behind the page's checks, and leave the page as it is.

use super::*;

#[test]
fn a_route_needs_the_token_and_the_origin_of_the_page_and_never_sees_the_token() {
    let world =
        with_plugin("route('/seen', (req, res) => res.end(JSON.stringify([req.rawHeaders, req.headers])))");
    let page = Page::start(&world);
    let (host, token) = (format!("host: {}", page.host), format!("authorization: Bearer {}", page.token));
    let head = |headers: &[&str]| page.raw("GET /seen", &headers.join("\r\n"), "").0;
    head(&[&host]).has(" 401 ");
    head(&[&host, "authorization: Bearer guess"]).has(" 401 ");
    head(&["host: elsewhere.example", &token]).has(" 403 ");
    head(&[&host, &token, "origin: http://127.0.0.1:1"]).has(" 403 ");
    get(&page, "/seen").has(&page.host).lacks(&page.token);
}

#[test]
fn the_paths_of_the_page_are_kept_from_plugins_in_any_spelling() {
    let paths = [
        "/",
        "/app/main.js",
        "/page/new.js",
        "/api/ticket",
        "/api/polls",
        "/api/sessions/a/not-yet",
        "/API/Sessions",
        "//api//keys/",
        "/api/%73ettings",
        "/api%2Fruns",
        "/mine/../api/menu",
        "/mine/%2e%2e/api/menu",
        "/api\\inspect",
    ];
    let world = with_plugin(&format!(
        "const refusal = (path, kind) => {{ try {{ route(path, says('taken'), kind) }} catch (error) {{ return error.message }} }}
        route('/refusals', says(JSON.stringify([refusal('/api', 'prefix'), ...{paths:?}.map(path => refusal(path))])))
        route('/api/sessions-of-mine', says('mine'))
        ctx.webServer.registerFallback(says('taken'))
        ctx.webServer.tapIndex(() => 'taken')"
    ));
    let page = Page::start(&world);
    for refusal in page.get("/refusals").as_array().unwrap() {
        refusal.to_string().has("mine.mjs clashes with /").has("belongs to qdsh's page");
    }
    for path in paths {
        get(&page, path).lacks("200 taken");
    }
    assert_eq!(get(&page, "/api/sessions-of-mine"), "200 mine");
    assert_eq!(get(&page, "/mine/else"), "200 taken");
    page.get("/api/inspect")["warnings"].to_string().has("tapIndex is not applied");
}

#[test]
fn a_response_cannot_loosen_the_policy_of_the_page_or_redirect_its_token() {
    let world = with_plugin(
        "route('/loose', (req, res) => res.writeHead(200, {
          'Content-Security-Policy': 'default-src *', 'Access-Control-Allow-Origin': '*', 'Set-Cookie': ['a=1', 'b=2'],
          'Clear-Site-Data': '\"*\"', 'Service-Worker-Allowed': '/', 'Cache-Control': 'public', 'X-Mine': 'kept',
        }).end())
        route('/go', (req, res) => res.writeHead(307, { location: req.url.split('?')[1] }).end())",
    );
    let page = Page::start(&world);
    let head = page.raw("GET /loose", &signed_in(&page), "").0.to_lowercase();
    head.has("x-mine: kept").has("default-src 'none'").has("policy: sandbox").has("no-store");
    for dropped in ["default-src *", "access-control", "cookie", "clear-site", "service-worker", "public"] {
        head.lacks(dropped);
    }
    for target in ["http://127.0.0.1:1/", "//elsewhere.example", "/\\elsewhere.example", "api/sessions"] {
        get(&page, &format!("/go?{target}")).has("502 a plugin may redirect only");
    }
    get(&page, "/go?/loose").has("307");
}
