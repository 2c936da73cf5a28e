//! The `shell`, `subprocess` and `shellEnv` services.

use super::*;

#[test]
fn commands_run_through_run_execute_and_start() {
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
