//! qdsh in the place of `node`, and Node's modules for tasks, watching, compression and ciphers.

use super::node::{assert_prints, import, matches_node};
use crate::support::*;

#[test]
fn exec_path_runs_scripts_as_node_was_recorded_doing() {
    matches_node(include_str!("../fixtures/node/scripts.mjs"), include_str!("../fixtures/node/scripts.txt"));
}

#[test]
fn stores_follow_tasks_as_node_was_recorded_doing() {
    matches_node(include_str!("../fixtures/node/context.mjs"), include_str!("../fixtures/node/context.txt"));
}

#[test]
fn watchers_ciphers_and_helpers_do_what_node_was_recorded_doing() {
    matches_node(include_str!("../fixtures/node/library.mjs"), include_str!("../fixtures/node/library.txt"));
}

#[test]
fn zstd_reads_every_frame_and_stops_at_its_limit() {
    // A frame with one raw block, and then one of qdsh's own.
    let source = "import { zstdCompressSync, zstdDecompressSync } from 'node:zlib'\n\
                  const both = Buffer.concat([Buffer.from('28b52ffd2002110000' + '6869', 'hex'), zstdCompressSync('技'.repeat(2))])\n\
                  console.log(`${zstdDecompressSync(both)}`)\n\
                  for (const input of [both, 'text']) try { zstdDecompressSync(input, { maxOutputLength: 3 }) } catch ({ code }) { console.log(code) }";
    assert_prints(&import(&[("a.mjs", source)]), "hi技技\nERR_BUFFER_TOO_LARGE\nZ_DATA_ERROR");
}

#[test]
fn call_sites_start_at_the_caller() {
    let source = "import util, { getCallSites } from 'node:util'\n\
                  function inner() { return [getCallSites(2), util.getCallSites(1)].flat() }\n\
                  function outer() { return inner() }\n\
                  for (const site of outer()) console.log(site.functionName, site.scriptName.slice(-5), site.lineNumber)\n\
                  console.log(typeof new Error().stack)";
    assert_prints(&import(&[("a.mjs", source)]), "inner a.mjs 2\nouter a.mjs 3\ninner a.mjs 2\nstring");
}

#[test]
fn a_deprecated_class_warns_once_and_still_constructs() {
    let source = "import { deprecate } from 'node:util'\n\
                  const Old = deprecate(class { size = 1 }, 'use New')\n\
                  console.log(new Old().size, new Old() instanceof Old)";
    assert_prints(&import(&[("a.mjs", source)]), "DeprecationWarning: use New\n1 true");
}

#[test]
fn a_profile_and_a_message_keep_their_meaning_beside_a_script() {
    let world = World::new();
    world.file("a.js", "console.log('the script')");
    world.run(&["./a"]).ok().stdout.has("the script");
    world.run(&["a.js"]).ok().stdout.has("the script");
    world.run(&["--profile", "a.js", "--from-default-profile", "headless", "--dump-config"]).ok();
    world.model.steps([text("the profile")]);
    world.run(&["a.js", "Do the task."]).ok().stdout.has("the profile");
    world.run(&["explain ./a.js"]).stdout.lacks("the script");
    world.run(&["b.js"]).exits(2).stderr.has("profile");
}

#[test]
fn a_plugin_can_start_its_host_again() {
    let source = "import { execFileSync } from 'node:child_process'\n\
                  console.log(process.argv[2], `${execFileSync(process.execPath, [process.argv[1], '--version'])}`.split(' ')[0])";
    assert_prints(&import(&[("a.mjs", source)]), "headless qdsh");
}

#[test]
fn an_mcp_server_can_be_a_script() {
    let server = "import { createInterface } from 'node:readline'\n\
        for await (const line of createInterface({ input: process.stdin })) {\n\
          const { id, method, params } = JSON.parse(line)\n\
          const result = {\n\
            'initialize': { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 's', version: '1' } },\n\
            'tools/list': { tools: [{ name: 'ask', inputSchema: { type: 'object' } }] },\n\
            'tools/call': { content: [{ type: 'text', text: `run by ${Object.keys(process.versions)}` }] },\n\
          }[method]\n\
          const reply = result ? { result } : { error: { code: -32601, message: 'unknown' } }\n\
          if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...reply }))\n\
        }";
    let world = World::new().patch(
        "- insert:\n  - id: s\n    name: '@deepseek-ai/dsh-mcp-client'\n    config:\n      serverName: s\n      \
         transport: stdio\n      command: !!js process.execPath\n      args: [server.mjs]\n",
    );
    world.file("server.mjs", server);
    let [result] = world.calls([call("mcp__s__ask", serde_json::json!({}))]);
    result.has("run by node,qdsh");
}

#[test]
fn what_a_script_cannot_have_is_refused_with_the_way_out() {
    let world = World::new();
    world.file("addon.node", "");
    world.file("a.cjs", "\nrequire('./addon.node')");
    world.run(&["a.cjs"]).exits(1).stderr.has_location("a.cjs:2").has("native addons").has("QDSH_NODE");
    world.run(&["--inspect", "a.cjs"]).exits(9).stderr.has("--inspect").has("QDSH_NODE");
    world
        .spawn_with("QDSH_NODE", "no-such-node", &["a.cjs"])
        .wait()
        .exits(1)
        .stderr
        .has("QDSH_NODE=no-such-node");
}

#[cfg(unix)]
#[test]
fn a_script_hears_signals_and_goes_to_the_users_node_on_request() {
    let source = "import { spawnSync } from 'node:child_process'\n\
        const script = `setInterval(() => {}, 1000); process.kill(process.once('SIGTERM', name => { console.log(name); process.kill(process.pid) }).pid)`\n\
        const { stdout, signal } = spawnSync(process.execPath, ['-e', script])\n\
        console.log(`${stdout}`.trim(), signal, `${spawnSync(process.execPath, ['-p', '1'], { env: { QDSH_NODE: '/bin/echo' } }).stdout}`.trim())";
    assert_prints(&import(&[("a.mjs", source)]), "SIGTERM SIGTERM -p 1");
}
