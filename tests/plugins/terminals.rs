//! The `terminals` service: plugins that drive a terminal, and plugins that add a back end.

use serde_json::{Value, json};

use crate::support::*;

/// A world with `rows`, and the tool `probe`, whose body is `body`. `setup` runs when the plugin starts.
fn with_probe(rows: &[&str], setup: &str, body: &str) -> World {
    let plugin = format!(
        "import {{ TerminalError }} from '@deepseek-ai/dsh-terminal'
         export const inject = ['tools', 'terminals']
         export function apply(ctx) {{
           const {{ terminals }} = ctx
           const code = async work => {{
             try {{ await work() }} catch (error) {{ return error instanceof TerminalError ? error.code : error.message }}
           }}
           {setup}
           ctx.tools.register({{ name: 'probe', async execute(_, {{ agent }}) {{ {body} }} }})
         }}"
    );
    let world = World::new();
    let file = world.file("../probe.mjs", plugin);
    let rows: String =
        rows.iter().map(|name| format!("{{ id: {name}, name: '@deepseek-ai/dsh-{name}' }}, ")).collect();
    world.patch(&format!("- insert: [{rows}{{ id: probe, name: '{}' }}]", file.display()))
}

fn probe() -> Reply {
    call("probe", json!({}))
}

#[track_caller]
fn parsed(result: &str) -> Value {
    serde_json::from_str(result).unwrap_or_else(|_| panic!("{result}"))
}

#[test]
fn a_plugins_back_end_serves_the_tools_and_other_plugins_and_ends_with_its_agent() {
    let setup = "
        const { appendFileSync } = process.getBuiltinModule('node:fs')
        const backend = { type: 'loud', spawn({ sessionId, owner }) {
          const [lines, status] = [[], { kind: 'running' }]
          return {
            motd: `for ${typeof owner.id}`,
            status: () => status,
            startSend({ text }) {
              if (text === 'break') throw new Error('out of order')
              lines.push(text.toUpperCase())
              return { done: Promise.resolve({ viewport: lines.at(-1), waitReason: 'stdin_read', sessionStatus: status }) }
            },
            read: () => ({ text: lines.join(), totalLines: lines.length, lineBegin: 0, lineEnd: lines.length }),
            signal: async () => ({ delivered: true, targetPgid: 7 }),
            close: async reason => appendFileSync('closed.txt', `${sessionId}: ${reason}\\n`),
          }
        } }
        terminals.registerBackend(backend)";
    let body = "
        const { sessionId } = await terminals.spawn(agent, { type: 'loud' })
        const sending = terminals.startSend(agent, 'pty-1', { text: 'b', submit: true })
        const busy = await code(() => terminals.startSend(agent, 'pty-1', { text: 'c', submit: true }))
        await sending.done
        return [
          busy, terminals.read(agent, 'pty-1').text, terminals.listBackends(), terminals.list(agent).length,
          await terminals.kill(agent, sessionId, 'done'), await code(() => terminals.read(agent, sessionId)),
          await code(() => terminals.registerBackend(backend)), await code(() => terminals.spawn(agent, { type: 'x' })),
          await code(() => terminals.spawn({}, { type: 'loud' })),
        ]";
    let world = with_probe(&["terminal", "tool-terminal"], setup, body);
    let send = |text: &str| call("terminal_send", json!({ "sessionId": "pty-1", "text": text }));
    let [opened, sent, broken, probed, page, signalled] = world.calls([
        call("terminal_open", json!({ "type": "loud" })),
        send("a"),
        send("break"),
        probe(),
        call("terminal_read", json!({ "sessionId": "pty-1" })),
        call("terminal_signal", json!({ "sessionId": "pty-1", "signal": "SIGHUP" })),
    ]);
    assert_eq!(opened, "started terminal session pty-1 [type: loud]\nfor string");
    assert_eq!(sent, "A\n[wait: stdin_read]\n[session: running]");
    broken.reports_error().has("out of order");
    let codes = ["NO_SESSION", "DUPLICATE_BACKEND", "NO_BACKEND", "OWNER_NOT_LIVE"];
    assert_eq!(
        parsed(&probed),
        json!(["SEND_ACTIVE", "A,B", ["loud"], 2, true, codes[0], codes[1], codes[2], codes[3]])
    );
    assert_eq!(page, "A,B\n[lines: 0-2 of 2]");
    signalled.has("group 7");
    assert_eq!(world.text("closed.txt"), "pty-2: done\npty-1: its agent ended\n");
}

#[test]
#[cfg(unix)]
fn a_plugin_drives_the_local_shell_until_the_sandbox_mode_changes() {
    let body = "
        const { sessionId: id, motd } = await terminals.spawn(agent, { type: 'shell' })
        const type = (text, signal) => terminals.startSend(agent, id, { text, submit: true, signal })
        const pause = () => new Promise(resolve => setTimeout(resolve, 20))
        const { viewport } = await type('echo $((6 * 7))').done

        const controller = new AbortController()
        const sleeping = type(`sh -c 'echo sta''rted; exec sleep 500'`, controller.signal)
        for (let seen = ''; !seen.includes('started'); await pause()) seen += sleeping.readOutput().delta
        controller.abort()
        await sleeping.done
        const status = (await type('echo $?').done).viewport.includes('130')

        ctx.get('permissionPresets').set(agent.session, 'read-only')
        while (terminals.list(agent)[0].status.kind === 'running') await pause()
        return [motd, viewport, status, sleeping.cancel(), await code(() => type('touch late'))]";
    let patient = "- { id: terminal-bash, config: { idleSilenceMs: 100000, timeoutMs: 100000 } }";
    let [result] = with_probe(&["terminal-bash"], "", body).patch(patient).calls([probe()]);
    let ended = "the terminal pty-1 was ended because the sandbox mode changed; open another";
    assert_eq!(parsed(&result), json!(["dsh> ", "echo $((6 * 7))\n42\ndsh> ", true, false, ended]));
}
