//! Which handler answers, and how bodies travel.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use super::*;

#[test]
fn an_exact_route_wins_then_the_longest_prefix_then_the_fallback() {
    let world = with_plugin(
        "route('/a', says('short'), 'prefix')
        route('/a/b', says('long'), 'prefix')
        route('/a/b/c', says('exact'))
        route('/api/mine', async (req, res) => res.end(`${req.method} ${req.url} ${Buffer.concat(await Array.fromAsync(req))}`))
        route('/where', says(`${ctx.webServer.host}:${ctx.webServer.port}`))
        const remove = route('/once', (req, res) => (remove(), res.end('first')))
        route('/catch', (req, res) => (ctx.webServer.registerFallback(says('rest')), res.end()))",
    );
    let page = Page::start(&world);
    for (path, answer) in [("/a", "short"), ("/a/bc", "short"), ("/a/b/c/d", "long"), ("/a/b/c?d", "exact")] {
        assert_eq!(get(&page, path), format!("200 {answer}"));
    }
    assert_eq!(send_to(&page, "PUT /api/mine?q=1", "数据"), "200 PUT /api/mine?q=1 数据");
    assert_eq!(get(&page, "/where"), format!("200 {}", page.host));
    let offers_http2 = format!("{}\r\nconnection: upgrade\r\nupgrade: h2c", signed_in(&page));
    page.raw("GET /a", &offers_http2, "").0.has(" 200 ");
    assert_eq!(get(&page, "/once"), "200 first");
    get(&page, "/once").has("404 no plugin has this route");

    let listed = page.get("/api/plugin-routes");
    assert_eq!((&listed[0]["kind"], &listed[0]["path"]), (&"prefix".into(), &"/a".into()));
    listed[0]["plugin"].to_string().has("mine.mjs");
    listed.to_string().lacks("/once");
    assert_eq!(page.get("/api/inspect")["routes"], listed);

    get(&page, "/catch");
    assert_eq!(get(&page, "/ab"), "200 rest");
}

#[test]
fn a_stream_stays_open_beside_other_requests_until_its_client_leaves() {
    let world = with_plugin(
        "const listeners = new Set()
        route('/events', (req, res) => {
          res.writeHead(200, { 'content-type': 'text/event-stream' }).write('data: ready\\n')
          listeners.add(res)
          req.on('close', () => listeners.delete(res))
        })
        route('/tell', (req, res) => (listeners.forEach(other => other.write('data: news\\n')), res.end(`${listeners.size}`)))
        route('/throws', async (req, res) => { res.setHeader('content-length', 1); throw new Error('on purpose') })",
    );
    let page = Page::start(&world);
    let (head, events) = page.raw("GET /events", &signed_in(&page), "");
    head.has("text/event-stream");
    let mut events = events.lines().map(Result::unwrap);
    assert_eq!(events.next().unwrap(), "data: ready");
    get(&page, "/throws").has("500 the plugin failed: on purpose");
    page.get("/api/inspect")["warnings"].to_string().has("the route /throws of").has("mine.mjs:");
    assert_eq!(get(&page, "/tell"), "200 1");
    assert_eq!(events.next().unwrap(), "data: news");
    drop(events);
    wait_until("the plugin has seen its client leave", || get(&page, "/tell") == "200 0");
}

#[test]
fn an_upgrade_hands_the_socket_to_the_plugin() {
    let world = with_plugin(
        "ctx.webServer.registerUpgrade({ path: '/socket', handler(req, socket) {
          socket.write('HTTP/1.1 101 Switching Protocols\\r\\nconnection: upgrade\\r\\nupgrade: shout\\r\\n\\r\\n')
          socket.on('data', data => socket.write(`${data}`.toUpperCase()))
        } })",
    );
    let page = Page::start(&world);
    let upgrade = |path: &str, headers: &str| {
        let mut socket = TcpStream::connect(&page.host).unwrap();
        write!(socket, "GET {path} HTTP/1.1\r\n{headers}\r\nconnection: upgrade\r\nupgrade: shout\r\n\r\n")
            .unwrap();
        let mut lines = BufReader::new(socket.try_clone().unwrap()).lines().map(Result::unwrap);
        let head: Vec<_> = lines.by_ref().take_while(|line| !line.is_empty()).collect();
        (head.join("\n"), socket, lines)
    };
    upgrade("/socket", &format!("host: {}", page.host)).0.has(" 401 ");
    upgrade("/other", &signed_in(&page)).0.has(" 404 ");
    let (head, mut socket, mut lines) = upgrade("/socket", &signed_in(&page));
    head.has(" 101 ");
    socket.write_all(b"hello\n").unwrap();
    assert_eq!(lines.next().unwrap(), "HELLO");
}

#[test]
fn two_plugins_cannot_have_one_route() {
    let world = with_plugin("route('/same', says('mine'))");
    write_plugin(&world, "other", "route('/same', says('other'))");
    world.file("../dsh/cordis.patch.yml", "- insert: [{ name: ./mine.mjs }, { name: ./other.mjs }]");
    world
        .headless()
        .fails()
        .stderr
        .has("duplicate exact route \"/same\"")
        .has("other.mjs clashes with")
        .has("mine.mjs");
}
