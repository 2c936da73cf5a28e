//! The module loader, Node's built-in modules, and JavaScript that exhausts time, stack or memory.

use std::path::MAIN_SEPARATOR;

use crate::support::*;

const MOUNT: &str =
    "- id: agent-default-model\n  disabled: !!js import(process.env.MAIN).then(() => false)\n";

/// A folder whose name a URL must escape. Windows allows no `?` in one.
const ODD: &str = if cfg!(windows) { "技 #" } else { "技 #?" };

/// A world that imports the first of these files before a turn.
pub(crate) fn importing(files: &[(&str, &str)]) -> World {
    let world = World::new();
    // Without this, the checkout's `package.json` would make every `.js` file an ES module.
    world.file("../package.json", "{}");
    let paths: Vec<_> = files.iter().map(|(name, source)| world.file(name, source)).collect();
    let url = url::Url::from_file_path(&paths[0]).unwrap();
    world.env("MAIN", url.as_str()).patch(MOUNT)
}

pub(crate) fn import(files: &[(&str, &str)]) -> Run {
    importing(files).turn([done()])
}

/// The run succeeded, and its modules printed exactly these lines, in this order.
#[track_caller]
pub(crate) fn assert_prints(run: &Run, expected: &str) {
    let (printed, expected): (Vec<_>, Vec<_>) =
        (run.ok().stderr.lines().collect(), expected.lines().collect());
    for (printed, expected) in printed.iter().zip(&expected) {
        assert_eq!(printed, expected);
    }
    assert_eq!(printed.len(), expected.len(), "{}", run.stderr);
}

#[track_caller]
pub(crate) fn matches_node(probe: &str, recorded: &str) {
    assert_prints(&import(&[("probe.mjs", probe)]), recorded);
}

#[cfg(unix)]
#[test]
fn built_in_modules_do_what_node_was_recorded_doing() {
    matches_node(include_str!("../fixtures/node/probe.mjs"), include_str!("../fixtures/node/recorded.txt"));
}

#[test]
fn streams_do_what_node_was_recorded_doing() {
    matches_node(include_str!("../fixtures/node/streams.mjs"), include_str!("../fixtures/node/streams.txt"));
}

#[cfg(unix)]
#[test]
fn commands_scripts_and_web_classes_do_what_node_was_recorded_doing() {
    matches_node(include_str!("../fixtures/node/runtime.mjs"), include_str!("../fixtures/node/runtime.txt"));
}

#[test]
fn a_detached_command_does_not_outlive_qdsh() {
    let source = "import { spawn } from 'node:child_process'\n\
                  const child = spawn('sh', ['-c', 'sleep 600 & echo $! > pid; echo up; wait'], { detached: true })\n\
                  child.unref()\nawait new Promise(resolve => child.stdout.once('data', resolve))";
    let world = importing(&[("a.mjs", source)]);
    world.turn([done()]).ok();
    world.wait_gone("pid");
}

#[test]
fn commonjs_is_detected_by_its_syntax_and_has_named_exports() {
    let main = "import all, { own, passed, listed, defined } from 'pack'\nimport { createRequire } from 'node:module'\n\
                import './awaits.js'\nconst require = createRequire(import.meta.url)\n\
                console.log(own, passed, listed, defined, all === require('pack'), require('./b.mjs').one, await all.later())";
    let index = "\u{feff}exports.own = 'early'\r\nconst __exportStar = (from, to) => Object.assign(to, from)\r\n\
                 __exportStar(require('./cycle'), exports)\r\n\
                 Object.defineProperty(exports, 'defined', { get: () => __filename.slice(__dirname.length) })\r\n\
                 module.exports.later = () => import('./data.json').then(json => json.default.a)\r\nreturn";
    let run = import(&[
        (&format!("{ODD}/a.js"), main),
        (&format!("{ODD}/b.mjs"), "export const one = 1"),
        (&format!("{ODD}/awaits.js"), "await null"),
        ("package.json", r#"{"type": "module"}"#),
        (&format!("{ODD}/package.json"), "{}"),
        ("node_modules/pack/index.js", index),
        (
            "node_modules/pack/cycle.js",
            "module.exports = { passed: require('.').own, ...require('./list.cts') }",
        ),
        (
            "node_modules/pack/list.cts",
            "const listed: string = require('./data').a\nmodule.exports = { listed }",
        ),
        ("node_modules/pack/data.json", r#"{"a": "能"}"#),
    ]);
    assert_prints(&run, &format!("early early 能 {MAIN_SEPARATOR}index.js true 1 能"));
}

#[test]
fn requiring_a_module_that_is_being_evaluated_is_an_error() {
    let files =
        [("a.mjs", "import './b.cjs'"), ("b.cjs", "\nrequire('./c.mjs')"), ("c.mjs", "import './a.mjs'")];
    import(&files).fails().stderr.has_location("b.cjs:2").has("imports the module that requires it");
}

#[test]
fn fetch_streams_a_body_and_keeps_keys_from_other_origins() {
    let echo = Site::start(|request| ("201 Created\r\nx-a: 1\r\nx-a: 2".to_owned(), request.to_owned()));
    let moved = Site::redirecting(echo.url());
    let world = importing(&[("a.mjs", include_str!("../fixtures/node/fetch.mjs"))]);
    let run = world.env("ECHO", &echo.url()).env("MOVED", &moved.url()).turn([done()]);
    let expected = [
        "direct: 201 Created true 1, 2 true 技",
        "redirected: true true false 技",
        "manual: 307",
        "refused: TypeError TypeError TypeError",
        "aborted: AbortError why",
    ];
    assert_prints(&run, &expected.join("\n"));
}

#[test]
fn memory_past_the_limit_stops_the_plugins() {
    let source = "try { new ArrayBuffer(2 ** 30) } catch { console.log('caught') }";
    import(&[("a.mjs", source)]).fails().stderr.has("ran out of memory at 1024 MB").lacks("caught");
}

#[test]
fn an_unsupported_export_fails_only_when_used() {
    let source = "import { createServer } from 'node:http2'\nconsole.log('loaded')\ncreateServer()";
    import(&[("a.mjs", source)])
        .fails()
        .stderr
        .has("loaded")
        .has_location("a.mjs:3")
        .has("node:http2.createServer is not supported");
}

#[test]
fn a_query_makes_another_instance_of_a_module() {
    let main = "import a from './b.mjs?v=1'\nconst again = await import('./b.mjs?v=1')\n\
                const other = await import(new URL('b.mjs?from=a/b', import.meta.url).href)\n\
                console.log(a === again.default, a === other.default, other.default.url.split('b.mjs')[1])";
    let other = "import './c.mjs'\nexport default { url: import.meta.url }";
    assert_prints(&import(&[("a.mjs", main), ("b.mjs", other), ("c.mjs", "")]), "true false ?from=a/b");
}

#[test]
fn import_meta_works_and_json_and_packages_can_be_imported() {
    let main = "\u{feff}#!/usr/bin/env node\r\nimport data from './d.json' with { type: 'json' }\r\nimport name from 'pack'\r\n\
                const { filename, dirname, resolve } = import.meta\r\n\
                console.log(data.a, name, filename.slice(dirname.length), resolve('fs'), resolve('./new'), resolve('pack'))";
    let world = importing(&[
        (&format!("{ODD}/a.js"), main),
        (&format!("{ODD}/d.json"), "\u{feff}{\"a\": \"能\"}"),
        ("node_modules/pack/package.json", r#"{"exports": {"import": "./m.js"}}"#),
        ("node_modules/pack/m.js", "export default 'packed'"),
    ]);
    let root = url::Url::from_directory_path(world.path("")).unwrap();
    let odd = ODD.replace("技 #", "%E6%8A%80%20%23").replace('?', "%3F");
    let expected =
        format!("能 packed {MAIN_SEPARATOR}a.js node:fs {root}{odd}/new {root}node_modules/pack/m.js");
    assert_prints(&world.turn([done()]), &expected);
}

#[test]
fn typescript_runs_with_its_lines_unchanged() {
    let run = import(&[
        ("a.ts", include_str!("../fixtures/node/lines.ts")),
        ("b.ts", "export const one: number = 1"),
    ]);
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
        ("a.mjs", "\nmodule.exports = {}", "a.mjs:2", "CommonJS"),
        ("a.js", "#!/bin/node\nrequire('node-pty')", "a.js:2", "'node-pty' is not installed"),
        ("a.cjs", "\nlet = = 1", "a.cjs:2", "SyntaxError"),
        ("a.cjs", "\nrequire('./pty')", "a.cjs:2", "pty.node: native addons are not supported"),
        (
            "a.cjs",
            "\nnew (require('worker_threads').Worker)()",
            "a.cjs:2",
            "node:worker_threads.Worker is not",
        ),
        ("a.mjs", "\nnew Intl.NumberFormat()", "a.mjs:2", "Intl.NumberFormat is not supported"),
    ] {
        let run = import(&[
            (name, source),
            ("b.mjs", "export const one = 1"),
            ("bad.json", "{\n,}"),
            ("pty.node", ""),
        ]);
        run.fails().stderr.has_location(place).has(cause);
    }
}

#[test]
fn an_uncaught_error_is_reported_and_stops_nothing() {
    let source = "queueMicrotask(() => { throw new Error('stray') })\nPromise.reject(new Error('left'))\n\
                  Promise.reject(new Error('attended')).catch(() => {})\nawait new Promise(resolve => setTimeout(resolve))";
    import(&[("a.mjs", source)])
        .ok()
        .stderr
        .has_location("a.mjs:1")
        .has("stray")
        .has_location("a.mjs:2")
        .has("left")
        .lacks("attended");
}

#[test]
fn endless_recursion_and_lone_surrogates_are_harmless() {
    let source = "const down = () => down() + 1\ntry { down() } catch (error) { console.log(error.name, 'a\\ud800b') }";
    assert_prints(&import(&[("a.mjs", source)]), "RangeError a\u{fffd}b");
}

#[test]
fn an_endless_loop_inside_promises_is_stopped() {
    let source = "\nfor (;;) { new Promise(() => { while (true) {} }).catch(() => {}) }";
    import(&[("a.mjs", source)]).fails().stderr.has_location("a.mjs:2").has("without yielding");
}
