//! Node's network modules, `undici` and `WebSocket`, on loopback.

use super::node::{assert_prints, import};
use crate::support::*;

const KIT: (&str, &str) = ("kit.mjs", include_str!("../fixtures/node/network/kit.mjs"));

#[test]
fn sockets_and_tls_do_what_node_was_recorded_doing() {
    let run = import(&[("a.mjs", include_str!("../fixtures/node/network/sockets.mjs")), KIT]);
    assert_prints(&run, include_str!("../fixtures/node/network/sockets.txt"));
}

#[test]
fn a_reset_reaches_the_peer_as_an_error() {
    let source = "import net from 'node:net'\nimport { failure, host, listen } from './kit.mjs'\n\
                  const port = await listen(net.createServer(socket => socket.once('data', () => socket.resetAndDestroy())))\n\
                  console.log(await failure(net.connect(port, host, function () { this.write('a') })))";
    assert_prints(&import(&[("a.mjs", source), KIT]), "ECONNRESET");
}

#[test]
fn http_clients_and_servers_do_what_node_was_recorded_doing() {
    let run = import(&[("a.mjs", include_str!("../fixtures/node/network/http.mjs")), KIT]);
    assert_prints(&run, include_str!("../fixtures/node/network/http.txt"));
}

#[test]
fn the_built_in_undici_wins_over_an_installed_one_and_does_what_it_was_recorded_doing() {
    let installed = ("node_modules/undici/index.js", "throw new Error('this needs WebAssembly')");
    let run = import(&[("a.mjs", include_str!("../fixtures/node/network/clients.mjs")), KIT, installed]);
    assert_prints(&run, include_str!("../fixtures/node/network/clients.txt"));
}

#[test]
fn an_option_that_could_tighten_a_check_is_refused_and_not_ignored() {
    let source = "import https from 'node:https'\nimport { Agent } from 'undici'\nimport { host, thrown } from './kit.mjs'\n\
                  class Guard extends Agent { dispatch() {} }\n\
                  console.log(thrown(() => https.get({ host, port: 1, checkServerIdentity() {} })))\n\
                  for (const dispatcher of [new Guard(), { dispatch() {} }])\n\
                  await fetch(`http://${host}:1/`, { dispatcher }).catch(error => console.log(error.code))";
    assert_prints(&import(&[("a.mjs", source), KIT]), &"ERR_NOT_SUPPORTED\n".repeat(3));
}

#[test]
fn a_handler_that_throws_loses_only_its_request_and_an_open_server_does_not_keep_qdsh_running() {
    let source = "import http from 'node:http'\nimport { event, failure, host, listen, text } from './kit.mjs'\n\
                  const port = await listen(http.createServer((request, response) => response.end(request.url.match(/ok/)[0])))\n\
                  console.log(await failure(http.get({ host, port })), await event(http.get({ host, port, path: '/ok' }), 'response').then(text))";
    let run: Run = import(&[("a.mjs", source), KIT]);
    run.ok().stderr.has_location("a.mjs:3").has("ECONNRESET ok");
}

#[cfg(unix)]
#[test]
fn a_unix_socket_carries_http_and_is_removed_when_it_closes() {
    let source = "import fs from 'node:fs'\nimport http from 'node:http'\nimport { event, text } from './kit.mjs'\n\
                  const server = http.createServer((request, response) => response.end(request.url)).listen('s')\n\
                  const reply = await event(http.get({ socketPath: 's', path: '/a' }), 'response').then(text)\n\
                  console.log(reply, server.address(), fs.existsSync('s'), server.close().listening, fs.existsSync('s'))";
    assert_prints(&import(&[("a.mjs", source), KIT]), "/a s true false false");
}

#[test]
fn call_sites_have_the_methods_that_express_calls_as_it_loads() {
    let source = "Error.prepareStackTrace = (_, sites) => sites\nconst [site] = new Error().stack\n\
                  console.log(site.isEval(), site.getTypeName(), `${site}`.includes('a.cjs:2'))";
    assert_prints(&import(&[("a.cjs", source)]), "false null true");
}
