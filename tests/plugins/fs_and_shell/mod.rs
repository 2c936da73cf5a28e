//! The services through which plugins reach files and processes, and plugins that stand in for them.

use serde_json::{Value, json};

use crate::support::*;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/fs_and_shell");

/// A world with the tool `probe`, whose body is `body`. `setup` runs when the plugin starts.
fn with_probe(world: World, setup: &str, body: &str) -> World {
    let plugin = format!(
        "import * as sandboxes from '@deepseek-ai/dsh-sandbox'
         import * as policies from '@deepseek-ai/dsh-sandbox-policy'
         import * as timeouts from '@deepseek-ai/dsh-timeout'
         import {{ FsError }} from '@deepseek-ai/dsh-fs'
         import {{ parseExitStatus }} from '@deepseek-ai/dsh-shell'
         import {{ scrubbedParentEnv }} from '@deepseek-ai/dsh-subprocess'
         import {{ TerminalError }} from '@deepseek-ai/dsh-terminal'
         export const inject = ['tools', 'fs', 'shell', 'subprocess', 'sandboxPolicy', 'sandbox', 'shellEnv']
         export function apply(ctx) {{
           const {{ fs, shell, subprocess, sandboxPolicy, sandbox, shellEnv }} = ctx
           const code = work => Promise.resolve(work).then(() => 'ok', error => error.code ?? error.name)
           const run = (command, more) => shell.run(shell.resolve({{ command, ...more }}))
           const kept = {{ maxBytes: 1000 }}
           const spawn = (argv, stdio, more) => subprocess.spawn({{ argv, cwd: '.', graceMs: 100,
             stdio: {{ stdin: 'ignore', stdout: kept, stderr: kept, ...stdio }}, ...more }})
           {setup}
           ctx.tools.register({{ name: 'probe', async execute(args, exec) {{ {body} }} }})
         }}"
    );
    let file = world.file("../probe.mjs", plugin);
    world.patch(&format!("- insert: [{{ id: probe, name: '{}' }}]", file.display()))
}

fn use_probe() -> Reply {
    call("probe", json!({}))
}

#[track_caller]
fn probe_in(world: World, body: &str) -> (Value, World) {
    let world = with_probe(world, "", body);
    let [result] = world.calls([use_probe()]);
    (serde_json::from_str(&result).unwrap_or_else(|_| panic!("{result}")), world)
}

#[track_caller]
fn probe(body: &str) -> Value {
    probe_in(World::new(), body).0
}

fn read_only() -> World {
    World::new().env("DSH_PERMISSION_MODE", "read-only")
}

#[test]
fn files_are_written_edited_listed_and_read() {
    let (seen, world) = probe_in(
        World::new(),
        "const [file, folder] = [await fs.resolve('笔记/a.txt'), await fs.resolve('笔记')]
         const made = await fs.writeText(file, '\\uFEFFone\\r\\ntwo\\r\\n', { kind: 'createIfAbsent' })
         const edited = await fs.editText(file, { oldString: 'one\\ntwo', newString: '1\\n2' }, made)
         const [entry] = await fs.listDir(folder)
         return [made.operation, made.before, edited.after, await fs.readText(file),
           (await Array.fromAsync(await fs.streamText(file))).join(''),
           [...await fs.readByteRange(file, { offset: 3, length: 2 })], (await fs.readBytes(file, undefined, 9)).length,
           entry.name, entry.size, entry.version === edited.version, fs.contains(folder, entry.target), fs.contains(file, folder)]",
    );
    let text = "1\r\n2\r\n";
    assert_eq!(
        seen,
        json!(["create", null, "1\n2\n", text, text, [49, 13], 9, "a.txt", 9, true, true, false])
    );
    assert_eq!(world.text("笔记/a.txt"), format!("\u{FEFF}{text}"));
}

#[test]
fn file_errors_have_their_codes() {
    let codes = probe(
        "await run(`printf aa > a; printf '\\\\377' > binary; ln -s nowhere link`)
         const [a, binary, none, here] = await Promise.all(['a', 'binary', 'none', '.'].map(path => fs.resolve(path)))
         return [await fs.readText(none).catch(error => error instanceof FsError), (await fs.lstat('link')).type,
           await fs.stat(none) ?? 'absent', ...await Promise.all([
           fs.readText(binary), fs.readText(here), fs.listDir(a), fs.readBytes(a, undefined, 1), fs.readText('a'),
           fs.readText(a, AbortSignal.abort()), fs.writeText(a, '', { kind: 'createIfAbsent' }),
           fs.writeText(a, '', { kind: 'replaceIfVersion', version: 'old' }),
           fs.editText(a, { oldString: 'a', newString: 'b' }), fs.editText(a, { oldString: 'z', newString: 'b' }),
         ].map(code))].join(' ').split(' ')",
    );
    let expected = "true symlink absent FS_NOT_TEXT FS_NOT_REGULAR_FILE FS_NOT_DIRECTORY FS_TOO_LARGE TypeError FS_ABORTED \
        FS_NOT_OBSERVED FS_STALE_VERSION FS_AMBIGUOUS_EDIT FS_EDIT_NOT_FOUND";
    assert_eq!(codes, json!(expected.split(' ').collect::<Vec<_>>()));
}

#[test]
fn edits_at_the_same_time_all_land() {
    let text = probe(
        "const file = await fs.resolve('a')
         await fs.writeText(file, 'abcdef')
         await Promise.all([...'abcdef'].map(oldString => fs.editText(file, { oldString, newString: oldString.toUpperCase() })))
         return [await fs.readText(file)]",
    );
    assert_eq!(text, json!(["ABCDEF"]));
}

#[test]
fn work_stays_in_the_sandbox_unless_the_plugin_names_a_policy() {
    let (seen, world) = probe_in(
        World::new(),
        "await run('ln -s .. up')
         const { workspaceRoot } = sandboxPolicy.resolve({ session: exec.agent.session })
         const confined = spawn(sandbox.confine(['sh', '-c', 'touch wrapped; touch ../d']).argv)
         await confined.done
         const keys = await fs.resolve(`${shellEnv.collect(exec).DSH_HOME}/.credentials.yaml`)
         return [await code(fs.writeText(await fs.resolve('../a'), 'x')),
           await code(fs.writeText({ targetKey: `${workspaceRoot}/up/b` }, 'x')), (await run('touch ../c')).sandbox.denied,
           await code(fs.writeText(keys, 'x', undefined, undefined, { mode: 'danger-full-access' })),
           await code(fs.writeText(await fs.resolve('../e'), 'x', undefined, undefined, { mode: 'workspace-write', workspaceRoot: '..' }))]",
    );
    assert_eq!(seen, json!(["FS_SANDBOX_DENIED", "FS_SANDBOX_DENIED", true, "FS_SANDBOX_DENIED", "ok"]));
    let made = ["../a", "../b", "../c", "../d", "../e", "wrapped"].map(|name| world.exists(name));
    assert_eq!(made, [false, false, false, false, true, true]);
}

#[test]
fn the_mode_of_the_session_applies_without_being_asked_for() {
    let body = "return [fs.sandboxMode, await code(fs.writeText(await fs.resolve('a'), 'x')), (await run('touch b')).exitCode]";
    let world = with_probe(World::new(), "", body);
    world.model.steps([use_probe(), done()]);
    world.run(&["headless", "--permission", "read-only", "Go."]).ok();
    assert_eq!(
        serde_json::from_str::<Value>(&world.results()[0]).unwrap(),
        json!(["read-only", "FS_SANDBOX_DENIED", 1])
    );
}

#[test]
fn a_plugin_can_switch_the_mode() {
    let body = "policies.setSandboxMode(exec.agent.session, 'read-only'); return sandboxPolicy.overrideOf(exec.agent.session)";
    let [mode, denied] = with_probe(World::new(), "", body).calls([use_probe(), write("a", "x")]);
    mode.has("read-only");
    denied.has("denied under read-only");
}

#[test]
fn commands_run_in_both_spellings() {
    let seen = probe(
        "const old = await run('cat; echo $A >&2; exit 3', { stdin: 'in', env: { A: 'a' } })
         const cut = await (await shell.execute(shell.resolve({ command: 'seq 1000', stdoutMaxBytes: 9 }))).result()
         const late = await run('sleep 60', { timeoutMs: 20 })
         const server = shell.start(shell.resolve({ command: 'echo up; sleep 60' }))
         let delta
         while (!(delta = server.readOutput().delta)) await new Promise(resolve => setTimeout(resolve, 5))
         server.kill(); await server.done
         return [old.exitCode, old.stdout.text, old.stderr.text, cut.stdout.text, cut.stdout.truncated,
           (await fs.readText(await fs.resolve(cut.stdout.spillPath))).split('\\n').length,
           late.timedOut, late.signal, delta, server.status, server.readOutput().delta]",
    );
    assert_eq!(
        seen,
        json!([3, "in", "a\n", "999\n1000\n", true, 1001, true, "SIGTERM", "up\n", "killed", ""])
    );
}

#[test]
fn a_subprocess_has_streams_and_can_be_stopped() {
    let seen = probe(
        "const cat = spawn([await subprocess.resolveExecutable('cat')], { stdin: 'pipe', stdout: 'pipe' })
         cat.stdin.write('猫'.repeat(100000)); cat.stdin.end()
         const echoed = (await Array.fromAsync(cat.stdout.setEncoding('utf8'))).join('')
         const wide = spawn(['printf', '猫猫'], { stdout: { maxBytes: 4 } })
         await wide.done
         const stop = new AbortController(), sleeper = spawn(['sleep', '60'], {}, { signal: stop.signal })
         const early = await sleeper.waitForExit(AbortSignal.abort())
         stop.abort()
         return [echoed.length, await cat.done, wide.collected.stdout.readFrom(0), early, (await sleeper.done).signal,
           await code(spawn(['no-such-program']).done), await code(subprocess.resolveExecutable('no-such-program'))]",
    );
    let (ended, tail) =
        (json!({ "exitCode": 0, "signal": null }), json!({ "text": "猫", "nextOffset": 6, "lossy": true }));
    assert_eq!(
        seen,
        json!([100_000, ended, tail, false, "SIGTERM", "ENOENT", "SubprocessExecutableNotFoundError"])
    );
}

#[test]
fn a_subprocess_gets_no_key_and_ends_with_qdsh() {
    let (seen, world) = probe_in(
        World::new().env("DEEPSEEK_API_KEY", "sk-private").env("NPM_TOKEN", "npm-private"),
        "const [plain, spread] = [spawn(['env']), spawn(['env'], { stdout: { maxBytes: 1e6 } }, { env: process.env })]
         spawn(['sh', '-c', 'echo $$ > pid; exec sleep 600'])
         await Promise.all([plain.done, spread.done, run('until [ -s pid ]; do sleep 0.01; done')])
         const [a, b] = [plain, spread].map(({ collected }) => collected.stdout.readFrom(0).text)
         return [a.includes('private'), b.includes('sk-private'), b.includes('npm-private'),
           JSON.stringify(scrubbedParentEnv()).includes('private')]",
    );
    assert_eq!(seen, json!([false, false, true, false]));
    world.wait_gone("pid");
}

#[test]
fn contributed_variables_reach_the_bash_tool() {
    let setup = "shellEnv.register({ name: 'n', variables: { DSH_TOOL: { description: 'd' } }, resolve: exec => ({ DSH_TOOL: exec.name }) })";
    let world = with_probe(World::new(), setup, "return shellEnv.collect(exec)");
    let [native, collected] = world.calls([bash("echo is $DSH_TOOL"), use_probe()]);
    assert_eq!(native, "is bash");
    collected.has("DSH_SESSION_ID").has("probe");
}

#[test]
fn plugin_tools_and_native_tools_share_what_has_been_read() {
    let setup = "ctx.on('fs/observed', (target, seen, exec) => console.error(`${exec.name} saw ${target.displayPath.at(-1)} ${seen.kind}`))
         ctx.on('fs/write-intent', (target, exec, next) => { if (target.targetKey.endsWith('locked')) throw new FsError('locked!', 'FS_IO_ERROR'); return next() })";
    let body = "const [a, b] = [await fs.resolve('a'), await fs.resolve('b')]
         const intent = target => ctx.waterfall('fs/edit-intent', target, exec, () => undefined)
         const unread = await code(intent(b))
         await fs.editText(a, { oldString: '1', newString: '2' }, await intent(a))
         ctx.emit('fs/observed', b, { kind: 'present', version: (await fs.stat(b)).version }, exec)
         return unread";
    let world = with_probe(World::new(), setup, body);
    let _files = ["a", "b"].map(|name| world.file(name, "1"));
    let run =
        world.turn([read("a"), read("c"), use_probe(), edit("b", "1", "3"), write("locked", "x"), done()]);
    run.ok().stderr.has("read saw a present").has("read saw c absent").has("edit saw b present");
    world.results()[2].has("FS_NOT_OBSERVED");
    world.results()[4].has("locked!");
    assert_eq!((world.text("a"), world.text("b"), world.exists("locked")), ("2".into(), "3".into(), false));
}

#[test]
fn the_small_services_and_the_helpers_answer() {
    let seen = probe(
        "const directory = ctx.get('workingDirectory'), { agent } = exec
         const saved = await ctx.get('spillStore').saveText({ content: '猫' })
         const { signal } = timeouts.deadline(undefined, 1, 'LATE')
         await new Promise(resolve => signal.addEventListener('abort', resolve))
         const ask = answer => sandboxes.approveEscalation({ requestedMode: 'workspace-write', effectiveMode: 'read-only' },
           { agent, approver: { request: async () => answer } })
         return [await directory.ensure(agent) === directory.get(agent.session), await code(directory.set(agent, '..')),
           saved.bytes, await fs.readText(await fs.resolve(saved.locator)), timeouts.timeoutOf(signal).code,
           await ask('allowed-once'), await code(ask('rejected')), parseExitStatus('a\\n[exit code: 2]'),
           sandboxes.writableRoots(sandboxPolicy.resolve()).length, new TerminalError('m', 'NO_SESSION').code]",
    );
    let status = json!({ "body": "a", "exitCode": 2 });
    assert_eq!(
        seen,
        json!([
            true,
            "ERR_NOT_SUPPORTED",
            3,
            "猫",
            "LATE",
            "workspace-write",
            "Error",
            status,
            2,
            "NO_SESSION"
        ])
    );
}

/// Runs `steps` under a preset with a group that isolates `service` around `rows`, and then `outside`.
fn in_group<const N: usize>(
    world: &World,
    service: &str,
    rows: &str,
    outside: &str,
    steps: [Reply; N],
) -> [String; N] {
    let group = format!(
        "- {{ name: 'cordis:group', group: true, isolate: {{ {service}: true }}, config: [{rows}] }}\n{outside}"
    );
    world.file("../dsh/.agent-presets/own/agent.cordis.yml", group.replace("FIXTURES", FIXTURES));
    world.model.steps(steps.into_iter().chain([done()]).collect::<Vec<_>>());
    world.run(&["headless", "--preset", "own", "Go."]).ok();
    world.results().try_into().unwrap()
}

#[test]
fn a_plugins_shell_runs_the_bash_tool_inside_the_sandbox() {
    let world = World::new();
    let job = |command| call("bash", json!({ "command": command, "run_in_background": true }));
    let [ran, denied, late, _, output] = in_group(
        &world,
        "shell",
        "{ name: '@deepseek-ai/dsh-tool-bash' }, { name: 'FIXTURES/shell.mjs' }",
        "- name: '@deepseek-ai/dsh-tool-jobs'",
        [
            bash("echo $OWN; touch inside; exit 3"),
            bash("touch ../outside"),
            call("bash", json!({ "command": "sleep 60", "timeoutMs": 20 })),
            job("echo job $OWN"),
            call("job_output", json!({ "job_id": "bash-1", "wait": true })),
        ],
    );
    assert_eq!(ran, "mine\n[exit code: 3]");
    denied.has("[sandbox: file access denied");
    late.has("[timed out after 20ms]");
    output.has("job mine");
    assert_eq!((world.exists("inside"), world.exists("../outside")), (true, false));
}

#[test]
fn a_plugin_can_wrap_the_native_shell() {
    let rows = "{ name: 'FIXTURES/wrapper.mjs' }, { name: '@deepseek-ai/dsh-tool-bash' }";
    let [ran] = in_group(&read_only(), "shell", rows, "", [bash("touch a")]);
    ran.has("wrapped").has("denied under read-only");
}

#[test]
fn a_plugins_fs_serves_the_rows_of_its_group_only() {
    let world = World::new();
    let [_, _, inside, denied, outside] = in_group(
        &world,
        "fs",
        "{ name: 'FIXTURES/memory.mjs' }, { name: '@deepseek-ai/dsh-tool-fs' }",
        "- name: '@deepseek-ai/dsh-tool-str-replace-editor'",
        [
            write("a", "one"),
            edit("a", "one", "two"),
            read("a"),
            write("/b", "x"),
            call("str_replace_editor", json!({ "command": "view", "path": "a" })),
        ],
    );
    inside.has("two");
    denied.has("[sandbox: file access denied");
    outside.has("not found");
    assert!(!world.exists("a"));
}

#[test]
fn a_local_fs_in_a_group_has_its_own_base() {
    let world = World::new();
    world.file("../where.mjs", "export const inject = ['fs', 'tools']
        export const apply = ctx => ctx.tools.register({ name: 'probe', execute: async () => (await ctx.fs.resolve('a')).displayPath })");
    let rows = format!(
        "{{ name: '@deepseek-ai/dsh-fs-local', config: {{ cwd: /base }} }}, {{ name: '{}' }}",
        world.path("../where.mjs").display()
    );
    let [path] = in_group(&world, "fs", &rows, "", [use_probe()]);
    path.has("/base/a");
}
