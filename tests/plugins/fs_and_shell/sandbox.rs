//! The sandbox around a plugin's work, and the helper modules that plugins import for it.

use super::*;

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
#[cfg(target_os = "linux")]
fn a_command_is_confined_after_the_binary_is_replaced() {
    let body = "(await import('node:fs')).rmSync('../qdsh')
        await spawn(sandbox.confine(['sh', '-c', 'touch inside; touch ../outside']).argv).done";
    let world = with_probe(World::new(), "", body);
    world.model.steps([use_probe(), done()]);
    let from_a_link = r#"ln "$1" ../qdsh && shift && set -- ../qdsh "$@""#;
    world.spawn_after(from_a_link, &["headless", "Go."]).wait().ok();
    assert_eq!(["../qdsh", "inside", "../outside"].map(|name| world.exists(name)), [false, true, false]);
}

#[test]
fn the_sessions_sandbox_mode_applies_by_default() {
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
fn working_directory_spill_store_and_helper_modules_work() {
    let seen = probe(
        "const directory = ctx.get('workingDirectory'), { agent } = exec
         const saved = await ctx.get('spillStore').saveText({ content: '猫' })
         const { signal } = timeouts.deadline(undefined, 1, 'LATE')
         await new Promise(resolve => signal.addEventListener('abort', resolve))
         const ask = answer => sandboxes.approveEscalation({ requestedMode: 'workspace-write', effectiveMode: 'read-only' },
           { agent, approver: { request: async () => answer } })
         return [await directory.ensure(agent) === directory.get(agent.session), await directory.set(agent, '.git') === directory.get(agent.session) && await code(directory.set(agent, '.git')),
           saved.bytes, await fs.readText(await fs.resolve(saved.locator)), timeouts.timeoutOf(signal).code,
           await ask('allowed-once'), await code(ask('rejected')), parseExitStatus('a\\n[exit code: 2]'),
           sandboxes.writableRoots(sandboxPolicy.resolve()).length, new TerminalError('m', 'NO_SESSION').code]",
    );
    let status = json!({ "body": "a", "exitCode": 2 });
    assert_eq!(
        seen,
        json!([true, "INVALID_CWD", 3, "猫", "LATE", "workspace-write", "Error", status, 2, "NO_SESSION"])
    );
}
