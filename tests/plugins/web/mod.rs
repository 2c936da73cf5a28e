//! The services of dsh's browser app, and the routes that `qdsh web` serves for plugins.

mod access;
mod api_proxy;
mod connection;
mod lifetime;
mod routes;
mod services;

use std::io::read_to_string;

use crate::support::*;

/// `route(path, handler)` adds an exact route, and `says(text)` is a handler.
const PRELUDE: &str = "export const inject = ['webServer', 'connection', 'tools']
const says = text => (req, res) => res.end(text)
export async function apply(ctx) {
const route = (path, handler, kind = 'exact') => ctx.webServer.register({ kind, path, handler })
";

fn write_plugin(world: &World, name: &str, body: &str) {
    world.file(&format!("../dsh/{name}.mjs"), format!("{PRELUDE}{body}\n}}"));
}

fn with_plugin(body: &str) -> World {
    let world = World::new();
    write_plugin(&world, "mine", body);
    world.file("../dsh/cordis.patch.yml", "- insert: [{ name: ./mine.mjs }]");
    world
}

fn signed_in(page: &Page) -> String {
    format!("host: {}\r\nauthorization: Bearer {}", page.host, page.token)
}

/// The status and the body of the response, as in `200 text`.
fn send_to(page: &Page, line: &str, body: &str) -> String {
    let (head, body) = page.raw(line, &signed_in(page), body);
    format!("{} {}", head.split(' ').nth(1).unwrap(), read_to_string(body).unwrap())
}

fn get(page: &Page, path: &str) -> String {
    send_to(page, &format!("GET {path}"), "")
}
