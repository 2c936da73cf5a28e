//! RPC channels, routes that take a `Request`, and remote methods.

use std::io::BufRead;

use serde_json::{Value, json};

use super::*;

fn rpc(page: &Page, channel: &str, method: &str, payload: Value) -> Value {
    let request = json!({ "type": "client-request", "rpcId": "7", "method": method, "payload": payload });
    let mut reply = page.call(&format!("POST {channel}/{method}"), request);
    assert_eq!((&reply["type"], &reply["rpcId"]), (&json!("server-response"), &json!("7")));
    reply["result"].take()
}

#[test]
fn a_channel_takes_calls_and_an_interceptor_takes_those_that_it_claims() {
    let world = with_plugin(
        "const echo = (endpoint, payload) => ({ ok: true, value: [endpoint, payload] })
        ctx.connection.rpc.handle('/mine', echo, { authority: 'loopback' })
        ctx.connection.rpc.intercept('/api', endpoint => endpoint !== 'unclaimed', echo)",
    );
    let page = Page::start(&world);
    assert_eq!(rpc(&page, "/mine", "a/b.c", json!(1)), json!({ "ok": true, "value": ["a/b.c", 1] }));
    assert_eq!(rpc(&page, "/api", "claimed", json!(2))["value"], json!(["claimed", 2]));
    send_to(&page, "POST /api/unclaimed", "{}").has("404 ");
    assert!(page.get("/api/sessions")["sessions"].is_array());
    get(&page, "/mine/a").has("404 this is an RPC channel");
    send_to(&page, "POST /mine/a", "{").has("400 the body is not JSON");
    send_to(&page, "POST /mine/a", "null").has("200 ").has("bad-request");
}

#[test]
fn a_fetch_route_takes_a_request_and_streams_its_response() {
    let world = with_plugin(
        "const { fetch, requestRejection } = ctx.connection
        for (const requestBody of ['buffered', 'streaming']) {
          fetch.register({ path: `/api/${requestBody}`, methods: ['POST'], requestBody, async fetch(request) {
            return Response.json([new URL(request.url).search, await request.json(), requestRejection(request), requestRejection({ headers: {} })])
          } })
        }
        let isCancelled = false
        const endless = () => new ReadableStream({ start: out => out.enqueue(Buffer.from('first\\n')), cancel: () => void (isCancelled = true) })
        fetch.register({ path: '/api/endless', methods: ['GET'], fetch: () => new Response(endless()) })
        route('/cancelled', (req, res) => res.end(`${isCancelled} ${requestRejection(req)}`))",
    );
    let page = Page::start(&world);
    for mode in ["buffered", "streaming"] {
        assert_eq!(page.call(&format!("POST /api/{mode}?q"), json!("é")), json!(["?q", "é", null, 401]));
    }
    get(&page, "/api/buffered").has("405 this route takes POST");
    let (_, body) = page.raw("GET /api/endless", &signed_in(&page), "");
    assert_eq!(body.lines().next().unwrap().unwrap(), "first");
    wait_until("the body is cancelled", || get(&page, "/cancelled") == "200 true undefined");
}

#[test]
fn the_remote_methods_of_a_service_are_served() {
    let world = with_plugin(
        "const { Remote, TypertRemoteService } = await import('@deepseek-ai/dsh-typert-protocol')
        class Sums extends TypertRemoteService {
          constructor(ctx) { super(ctx, 'sums') }
          add(a, b, signal) { return signal.aborted ? null : a + b }
          twice(n) { return 2 * n }
        }
        const sums = new Sums(ctx)
        Remote(sums.add, { kind: 'method', name: 'add', addInitializer: run => run.call(sums) })
        const codec = { mode: 'strict', schema: { parse(n) { if (n < 0) throw new Error('negative'); return n } } }
        ctx.get('typert').register({ package: 'mine', face: 'host', schemas: [], invocations: [{
          service: 'sums', namespace: 'sums', method: 'double', implementation: 'twice', invocation: { kind: 'direct' },
          parameters: [{ wire: 'n', source: 'json', codec }], result: codec,
        }] })
        const direct = { namespace: 'sums', method: 'add', args: { a: 2, b: 3 } }
        route('/direct', async (req, res) => res.end(`${await ctx.get('typertGateway').invoke(direct)}`))",
    );
    let page = Page::start(&world);
    assert_eq!(get(&page, "/direct"), "200 5");
    let remote = |method: &str, args: Value| rpc(&page, "/api", method, json!({ "args": args }));
    assert_eq!(remote("sums/add", json!({ "a": 1, "b": 2 })), json!({ "ok": true, "value": 3 }));
    assert_eq!(remote("sums/double", json!({ "n": 4 }))["value"], 8);
    assert_eq!(remote("sums/double", json!({ "n": -1 }))["error"]["message"], "negative");
    assert_eq!(remote("sums/double", json!({}))["error"]["message"], "the argument n is missing");
    remote("sums/add", json!({ "c": 1 })).to_string().has("has no argument c; it takes: a, b");
    send_to(&page, "POST /api/sums/twice", "{}").has("404 ");
    page.get("/api/plugin-routes").to_string().has("/api/sums/add").has("/api/sums/double");
}
