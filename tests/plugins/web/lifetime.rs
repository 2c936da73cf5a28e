//! Which instance of a plugin answers, as the configuration changes.

use std::io::{ErrorKind, Read};

use serde_json::json;

use super::*;

/// Fails if reading times out, because the server keeps the stream open.
#[track_caller]
fn assert_ends(stream: impl Read) {
    let end = read_to_string(stream).map_err(|error| error.kind());
    assert!(matches!(end, Ok(_) | Err(ErrorKind::ConnectionReset)), "{end:?}");
}

#[test]
fn routes_move_to_a_new_configuration_when_it_is_loaded_and_old_streams_end() {
    let plugin = |version: &str| {
        format!("route('/version', says('{version}'))\nroute('/stream', (req, res) => res.write('open'))")
    };
    let world = with_plugin(&plugin("one"));
    let page = Page::start(&world);
    let (_, stream) = page.raw("GET /stream", &signed_in(&page), "");
    write_plugin(&world, "mine", &plugin("two"));
    assert_eq!(get(&page, "/version"), "200 one");
    page.get("/api/plugin-routes");
    assert_eq!(get(&page, "/version"), "200 two");

    write_plugin(&world, "mine", "throw new Error('broken')");
    page.get("/api/plugin-routes");
    assert_eq!(get(&page, "/version"), "200 two");
    assert_ends(stream);
}

#[test]
fn plugins_that_were_stopped_start_again_for_the_next_request() {
    let world = with_plugin(
        "let count = 0
        route('/count', (req, res) => res.end(`${++count}`))
        route('/stream', (req, res) => res.write('open'))
        route('/greedy', () => { for (const held = []; ; ) held.push(new ArrayBuffer(2 ** 30)) })",
    );
    let page = Page::start(&world);
    assert_eq!(get(&page, "/count"), "200 1");
    let (_, stream) = page.raw("GET /stream", &signed_in(&page), "");
    get(&page, "/greedy").has("502 ").has("stopped with all plugins");
    assert_ends(stream);
    assert_eq!(get(&page, "/count"), "200 1");
}

#[test]
fn only_the_folder_of_the_server_is_served_and_presets_may_share_a_plugin() {
    let world =
        with_plugin("route('/folder', says(process.cwd()))\nctx.logger.warn(`port ${ctx.webServer.port}.`)");
    write_plugin(&world, "shared", "route('/shared', says('shared'))");
    for preset in ["a", "b"] {
        world.file(&format!("../dsh/.agent-presets/{preset}/agent.cordis.yml"), "- name: ../../shared.mjs");
    }
    world.file("elsewhere/file", "");
    let page = Page::start(&world);
    let elsewhere = page.get("/api/inspect?workspace=elsewhere");
    elsewhere["warnings"].to_string().has("port 0.");
    assert_eq!(elsewhere["routes"], json!([]));
    get(&page, "/folder").has("200 ").lacks("elsewhere");

    get(&page, "/shared").has("404 ");
    for preset in ["a", "b"] {
        page.call("POST /api/sessions", json!({ "preset": preset }));
    }
    assert_eq!(get(&page, "/shared"), "200 shared");
}
