//! The browser app's services where there is no browser.

use serde_json::{Value, json};

use super::*;

/// What a tool with this body returns in a headless run.
fn probe(world: &World, body: &str) -> Value {
    write_plugin(
        world,
        "mine",
        &format!("ctx.tools.register({{ name: 'probe', async execute(_, {{ agent }}) {{ {body} }} }})"),
    );
    let [result] = world.calls([call("probe", json!({}))]);
    serde_json::from_str(&result).unwrap_or_else(|_| panic!("{result}"))
}

#[test]
fn outside_qdsh_web_the_services_exist_and_there_is_no_port() {
    let world = with_plugin("");
    world.file("b/.hidden/file", "");
    world.file("b/file", "");
    let found = probe(
        &world,
        "route('/api/sessions', says('not served'))
        ctx.connection.rpc.handle('/mine', () => {})
        ctx.webServer.tapIndex(html => `${html}!`)
        const picker = ctx.get('directoryPicker').capability()
        await picker.createDirectory(`${process.cwd()}/b`, 'new')
        return [
          ctx.webServer.port, ctx.webServer.applyIndexTaps('page'), ctx.get('webRuntime').trustedHosts, ctx.get('clientModules').graph().entries,
          (await picker.list(`${process.cwd()}/b`)).entries.map(({ name, hidden }) => [name, hidden]),
          await picker.createDirectory(process.cwd(), 'b').catch(error => error.code),
          ctx.get('pluginInventory').list().entries.find(entry => entry.moduleName.endsWith('mine.mjs')).fiberPhase,
        ]",
    );
    assert_eq!(
        found,
        json!([0, "page!", [], [], [[".hidden", true], ["new", false]], "directory-exists", "active"])
    );
}

#[test]
fn workspaces_are_the_folders_in_which_sessions_have_run() {
    let world = with_plugin("");
    world.file("earlier/file", "");
    world.file("fresh/file", "");
    world.model.answers(|_| done());
    world.spawn_in("earlier", &["headless", "Go."]).wait().ok();
    let found = probe(
        &world,
        "const registry = ctx.get('workspaceRegistry')
        const [here, fresh] = [await registry.resolveByPath('.'), await registry.create('fresh', 'Fresh')]
        await here.attachSession(agent.id)
        return [
          registry.list().slice(1).map(({ title, sessionIds }) => [title, sessionIds.length]),
          here.sessionIds.join() === agent.id, registry.get(fresh.id) === fresh,
          await fresh.attachSession(agent.id).catch(error => error.message.startsWith('no session')),
          await fresh.attachSession(ctx.get('sessions').create(undefined, { meta: { cwd: fresh.path } }).id).then(() => 'attached'),
        ]",
    );
    assert_eq!(found, json!([[["earlier", 1], ["Fresh", 0]], true, true, true, "attached"]));
}

#[test]
fn a_plugin_that_injects_them_all_starts_in_every_front_end() {
    let world = with_plugin("");
    let plugin = "import { appendFileSync } from 'node:fs'
    export const inject = `apiProxy clientModules connection directoryPicker pluginInventory typert typertGateway
      webRuntime webServer webStartup workspaceRegistry`.split(/\\s+/)
    export function apply(ctx) {
      ctx.webServer.register({ kind: 'exact', path: '/mine', handler() {} })
      appendFileSync('ports', `${inject.every(name => ctx[name]) && ctx.webStartup.port} `)
    }";
    world.file("../dsh/mine.mjs", plugin);
    world.model.answers(|_| done());
    world.headless().ok();
    world.workflow("return await agent('Go.')", &[]).ok();
    let mut editor = Peer::start(&world, &["acp"]);
    editor.call("initialize", json!({ "protocolVersion": 1 }));
    editor.call("session/new", json!({ "cwd": world.path(""), "mcpServers": [] }));
    let setup =
        json!({ "cwd": world.path(""), "provider": "deepseek-official", "model": "deepseek-v4-flash" });
    Peer::start(&world, &["sdk"]).call("initialize", setup);
    assert_eq!(world.text("ports"), "0 0 0 0 ");
    let page = Page::start(&world);
    assert_eq!(world.text("ports"), format!("0 0 0 0 {} ", page.host.split_once(':').unwrap().1));
}
