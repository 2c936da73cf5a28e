//! The module loader, Node's built-in modules, and the ways in which JavaScript can hurt its thread.

use crate::support::*;

const MOUNT: &str =
    "- id: agent-default-model\n  disabled: !!js import(process.env.MAIN).then(() => false)\n";

/// Imports the first of these files before a turn.
fn import(files: &[(&str, &str)]) -> Run {
    let world = World::new();
    let paths: Vec<_> = files.iter().map(|(name, source)| world.file(name, source)).collect();
    let url = url::Url::from_file_path(&paths[0]).unwrap();
    world.env("MAIN", url.as_str()).patch(MOUNT).turn([done()])
}

#[track_caller]
fn matches_node(probe: &str, recorded: &str) {
    let run = import(&[("probe.mjs", probe)]);
    let printed = &run.ok().stderr;
    let differing: Vec<_> = recorded.lines().filter(|line| !printed.contains(line)).collect();
    assert!(differing.is_empty(), "Node printed:\n{}\n\nqdsh printed:\n{printed}", differing.join("\n"));
}

#[test]
fn built_in_modules_do_what_node_was_recorded_doing() {
    matches_node(include_str!("fixtures/node/probe.mjs"), include_str!("fixtures/node/recorded.txt"));
}

#[test]
fn streams_do_what_node_was_recorded_doing() {
    matches_node(include_str!("fixtures/node/streams.mjs"), include_str!("fixtures/node/streams.txt"));
}

#[test]
fn an_unsupported_export_fails_only_when_used() {
    let source = "import { createServer } from 'node:http'\nconsole.log('loaded')\ncreateServer()";
    import(&[("a.mjs", source)])
        .fails()
        .stderr
        .has("loaded")
        .has("a.mjs:3")
        .has("node:http.createServer is not supported");
}

#[test]
fn a_query_makes_another_instance_of_a_module() {
    let main = "import a from './b.mjs?v=1'\nconst again = await import('./b.mjs?v=1')\n\
                const other = await import(new URL('b.mjs?from=a/b', import.meta.url).href)\n\
                console.log(a === again.default, a === other.default, other.default.url.split('b.mjs')[1])";
    let other = "import './c.mjs'\nexport default { url: import.meta.url }";
    import(&[("a.mjs", main), ("b.mjs", other), ("c.mjs", "")]).ok().stderr.has("true false ?from=a/b");
}

#[test]
fn a_module_knows_its_place_and_imports_json_and_packages() {
    let main = "\u{feff}#!/usr/bin/env node\r\nimport data from './d.json' with { type: 'json' }\r\nimport name from 'pack'\r\n\
                const { filename, dirname, resolve } = import.meta\r\n\
                console.log(data.a, name, filename.slice(dirname.length), resolve('fs'), resolve('./new'), resolve('pack'))";
    let run = import(&[
        ("技 #?/a.js", main),
        ("技 #?/d.json", "\u{feff}{\"a\": \"能\"}"),
        ("node_modules/pack/package.json", r#"{"exports": {"import": "./m.js"}}"#),
        ("node_modules/pack/m.js", "export default 'packed'"),
    ]);
    run.ok().stderr.has("能 packed /a.js node:fs file:///").has("/%E6%8A%80%20%23%3F/new").has("/pack/m.js");
}

#[test]
fn typescript_runs_with_its_lines_unchanged() {
    let run =
        import(&[("a.ts", include_str!("fixtures/node/lines.ts")), ("b.ts", "export const one: number = 1")]);
    run.fails().stderr.has("every line is right").has("a.ts:62: the end");
}

#[test]
fn a_failed_import_gives_the_file_the_line_and_the_cause() {
    for (name, source, place, cause) in [
        ("a.mjs", "\nimport pty from 'node-pty'", "a.mjs:2", "'node-pty' is not installed"),
        ("a.mjs", "\nawait import('./none.js')", "a.mjs:2", "cannot find './none.js'"),
        ("a.mjs", "\nimport 'node:none'", "a.mjs:2", "no module 'node:none'"),
        ("a.mjs", "import {\n  join,\n  joint } from 'node:path'", "a.mjs:3", "no export named 'joint'"),
        ("a.ts", "type A = 1\nexport { two } from './b.mjs'", "a.ts:2", "no export named 'two'"),
        ("a.mjs", "\r\n\r\nlet = = 1", "a.mjs:3", "SyntaxError"),
        ("a.ts", "\n\nlet a: = 1", "a.ts:3", "SyntaxError"),
        ("a.mjs", "import './bad.json'", "bad.json:2", "SyntaxError"),
        ("a.js", "\nmodule.exports = {}", "a.js:2", "CommonJS"),
        ("a.cjs", "module.exports = {}", "a.cjs", "CommonJS"),
    ] {
        let run = import(&[(name, source), ("b.mjs", "export const one = 1"), ("bad.json", "{\n,}")]);
        run.fails().stderr.has(place).has(cause);
    }
}

#[test]
fn a_stray_error_is_reported_and_stops_nothing() {
    let source = "queueMicrotask(() => { throw new Error('stray') })\nPromise.reject(new Error('left'))\n\
                  Promise.reject(new Error('attended')).catch(() => {})\nawait new Promise(resolve => setTimeout(resolve))";
    import(&[("a.mjs", source)])
        .ok()
        .stderr
        .has("a.mjs:1")
        .has("stray")
        .has("a.mjs:2")
        .has("left")
        .lacks("attended");
}

#[test]
fn endless_recursion_and_lone_surrogates_are_harmless() {
    let source = "const down = () => down() + 1\ntry { down() } catch (error) { console.log(error.name, 'a\\ud800b') }";
    import(&[("a.mjs", source)]).ok().stderr.has("RangeError a\u{fffd}b");
}

#[test]
fn a_spin_inside_promises_is_stopped() {
    let source = "\nfor (;;) { new Promise(() => { while (true) {} }).catch(() => {}) }";
    import(&[("a.mjs", source)]).fails().stderr.has("a.mjs:2").has("without yielding");
}
