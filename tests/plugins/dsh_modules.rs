//! dsh's modules: those that qdsh supplies, the stubs for the rest, and installed copies.

use serde_json::json;

use super::node::{import, matches_node};
use crate::support::*;

/// A world with one plugin, `main.mjs`, in the host scope.
fn with_plugin(source: &str) -> World {
    let world = World::new().patch("- insert: [{ id: main, name: ./main.mjs }]");
    world.file("../main.mjs", source);
    world
}

#[test]
fn helper_modules_do_what_dsh_was_recorded_doing() {
    matches_node(
        include_str!("../fixtures/modules/probe.mjs"),
        include_str!("../fixtures/modules/recorded.txt"),
    );
}

#[test]
fn every_supplied_module_loads_and_newer_helpers_work() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/js/packages")).unwrap();
    let files = folder.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let imports =
        files.filter_map(|file| Some(format!("import '@deepseek-ai/{}'\n", file.strip_suffix(".js")?)));
    let source = imports.collect::<String>() + include_str!("../fixtures/modules/later.mjs");
    import(&[("a.mjs", &source)]).ok().stderr.has("all held");
}

#[test]
fn a_lacking_name_links_by_every_route_and_is_named_when_used() {
    let main = "import whole, { start, LIMIT } from '@deepseek-ai/dsh-oracle'
        import { defineTool, Hidden } from '@deepseek-ai/dsh-tools'
        import * as llm from '@deepseek-ai/dsh-llm'
        import * as tool from '@deepseek-ai/dsh-tool-oracle'
        import { deep } from '@deepseek-ai/dsh-llm/deep'
        import { own, passed, CallId } from './stars.mjs'
        import { late } from './sibling.mjs'
        import required from './required.cjs'
        class Child extends Hidden {}
        const { taken } = llm
        const computed = await import('@deepseek-ai/' + 'dsh-later')
        const supplied = await import('@deepseek-ai/dsh-session')
        const uses = [whole, start, () => `${LIMIT}`, () => new Child(), llm.member, taken, tool.apply, deep, passed, late,
          computed.any, supplied.other, required.named, required.copied]
        for (const use of uses) try { use() } catch (error) { console.log('[' + error.message.split(' ')[0] + ']') }
        console.log([typeof defineTool, own, CallId(1), supplied.SessionId(2), typeof llm.newer, ...required.kept].join())";
    let stars = "export * from '@deepseek-ai/dsh-llm'\nexport * from '@deepseek-ai/dsh-one'
        export * from '@deepseek-ai/dsh-two'\nexport * from './own.mjs'";
    let required = "const fs = require('@deepseek-ai/dsh-fs'), none = require('@deepseek-ai/dsh-none')
        const resolved = () => { try { require.resolve('@deepseek-ai/dsh-none') } catch (error) { return error.code } }
        module.exports = { named: fs.named, copied: Object.create(Object.getPrototypeOf(none)).copied,
          kept: [fs.FsError.name, require('@deepseek-ai/schemastery').string()('s'), resolved()] }";
    let run = import(&[
        ("a.mjs", main),
        ("stars.mjs", stars),
        ("own.mjs", "export const own = 'own'"),
        ("sibling.mjs", "export { late } from './stars.mjs'"),
        ("required.cjs", required),
    ]);
    let named: Vec<_> =
        run.ok().stderr.lines().filter_map(|line| line.strip_prefix("[@deepseek-ai/dsh-")).collect();
    let expected = "oracle]oracle.start]oracle.LIMIT]tools.Hidden]llm.member]llm.taken]tool-oracle]llm/deep.deep]one.passed]\
                    one.late]later.any]session.other]fs.named]none.copied]";
    assert_eq!(named.concat(), expected, "{}", run.stderr);
    run.stderr.has("function,own,1,2,undefined,FsError,s,MODULE_NOT_FOUND");
}

#[test]
fn a_check_lists_lacking_names_and_a_row_cannot_be_one() {
    let world = World::new();
    let preset = |name: &str, text: &str| world.file(&format!("../dsh/.agent-presets/mine/{name}"), text);
    preset("agent.cordis.yml", "- { id: extra, name: ./extra.ts }");
    preset(
        "extra.ts",
        "import { start, OnlyAType } from '@deepseek-ai/dsh-oracle'
         import * as llm from '@deepseek-ai/dsh-llm'
         export const later = (it: OnlyAType) => [start(it), llm.newer(), llm.CallId(''), import('@deepseek-ai/dsh-far')]
         export function apply() {}",
    );
    let check = || world.run(&["preset", "check", "mine"]);
    (check().ok().stderr)
        .has("dsh-oracle.start")
        .has("dsh-llm.newer")
        .has("extra.ts:3")
        .has("dsh-far")
        .lacks("OnlyAType")
        .lacks("CallId");
    for row in ["dsh-oracle", "dsh-atomic-write"] {
        preset("agent.cordis.yml", &format!("- {{ id: extra, name: '@deepseek-ai/{row}' }}"));
        check().exits(1).stderr.has(row);
    }
    preset("agent.cordis.yml", "- { id: extra, name: ./extra.ts }");
    preset(
        "extra.ts",
        "import * as guard from '@deepseek-ai/dsh-guard'\nexport const apply = ctx => void ctx.plugin(guard)",
    );
    check().exits(1).stderr.has("dsh-guard is not supported");
}

#[test]
fn an_installed_copy_serves_unless_it_is_supplied_or_needs_node() {
    let ours = r#""repository": { "url": "git+https://github.com/deepseek-ai/deepseek-harness.git" }"#;
    let packages = [
        ("cordis", "{}".to_owned()),
        ("theirs", r#"{ "dependencies": { "koffi": "1" } }"#.to_owned()),
        ("dsh-pure", format!(r#"{{ {ours}, "dependencies": {{ "zod": "4" }} }}"#)),
        ("dsh-addon", format!(r#"{{ {ours}, "dependencies": {{ "koffi": "1" }} }}"#)),
    ];
    let mut files = vec![(
        "a.mjs".to_owned(),
        "for (const name of ['cordis', 'cordis/inner.js', 'theirs', 'dsh-pure', 'dsh-addon']) {
           console.log(name, (await import(`@deepseek-ai/${name}`)).from === 'disk')
         }",
    )];
    for (name, manifest) in &packages {
        let file = |file: &str| format!("node_modules/@deepseek-ai/{name}/{file}");
        files.push((file("package.json"), manifest.as_str()));
        files.extend(["index.js", "inner.js"].map(|name| (file(name), "export const from = 'disk'")));
    }
    let files: Vec<_> = files.iter().map(|(name, text)| (name.as_str(), *text)).collect();
    super::node::assert_prints(
        &import(&files),
        "cordis false\ncordis/inner.js false\ntheirs true\ndsh-pure true\ndsh-addon false",
    );
}

#[test]
fn a_plugin_extends_the_local_services_and_selects_a_model() {
    let world = with_plugin(include_str!("../fixtures/modules/local.mjs"));
    world.file("note.txt", "quiet");
    let write = call("write", json!({ "file_path": "new.txt", "content": "kept" }));
    let run = world.turn([call("read", json!({ "file_path": "note.txt" })), write, done()]);
    run.ok().stderr.has("spawned and exited with 0").has("asked chosen");
    world.results()[0].has("QUIET");
    assert_eq!(world.text("new.txt"), "kept");
}

#[test]
fn code_that_nests_too_deeply_is_refused_and_code_at_the_limit_is_not_a_crash() {
    let source = "import { writeFileSync } from 'node:fs'
        const shapes = [['(', '1', ')'], ['[', '', ']'], ['{', '', '}'], ['`${', '1', '}`'], ['!', '1', ''], ['a=>', '1', ''],
          ['', '1', '+1'], ['a?.', 'a', ''], ['if(a)\\n', ';', ''], ['if(a)a,a;else ', ';', ''], ['a<a,', 'a', '>']]
        const outcome = async (name, [open, middle, close], depth) => {
          const file = `${import.meta.dirname}/${name}`
          writeFileSync(file, `function unused() {\\n${open.repeat(depth)}${middle}${close.repeat(depth)}\\n}`)
          return import(file).then(() => 'loaded', error => `${error.message} ${error.stack}`)
        }
        for (const [index, shape] of shapes.entries()) {
          for (const name of ['ts', 'js', 'mjs', 'cjs'].map(extension => `deep${index}.${extension}`)) {
            const said = await outcome(name, shape, 30_000)
            if (!said.includes('nests too deeply') || !said.includes(name)) throw new Error(`${name}: ${said}`)
          }
        }
        console.log(await outcome('brackets.ts', shapes[1], 950), await outcome('chain.ts', shapes[6], 9000))
        await outcome('unary.ts', shapes[4], 19_000)";
    import(&[("a.mjs", source)]).ok().stderr.has("loaded loaded");
}
