//! Plugins and Node's modules, where the systems differ.

use crate::plugins::node::{assert_prints, import, importing, matches_node};
use crate::support::*;

#[test]
fn windows_paths_and_their_urls_are_as_node_was_recorded_making_them() {
    matches_node(include_str!("../fixtures/node/win32.mjs"), include_str!("../fixtures/node/win32.txt"));
}

#[test]
#[cfg(windows)]
fn built_in_modules_do_what_node_was_recorded_doing_on_windows() {
    matches_node(include_str!("../fixtures/node/windows.mjs"), include_str!("../fixtures/node/windows.txt"));
}

#[test]
fn a_file_is_one_module_whether_it_is_named_by_a_relative_path_an_absolute_one_or_a_url() {
    let main = "import { createRequire } from 'node:module'\nimport { join, sep, toNamespacedPath } from 'node:path'\n\
                import * as first from './b.mjs'\nconst file = join(import.meta.dirname, 'b.mjs')\n\
                const names = [file, toNamespacedPath(file), file.replaceAll(sep, '/'), `.${sep}b.mjs`, import.meta.resolve('./b.mjs')]\n\
                for (const name of names) console.log(await import(name) === first)\n\
                const require = createRequire(import.meta.dirname + sep)\n\
                console.log(require(file) === first, require('pack') === join(import.meta.dirname, 'node_modules', 'pack'))";
    let files = [
        ("技能 (x86)/a.mjs", main),
        ("技能 (x86)/b.mjs", "export const one = 1"),
        ("技能 (x86)/node_modules/pack/index.js", "module.exports = __dirname"),
    ];
    assert_prints(&import(&files), "true\ntrue\ntrue\ntrue\ntrue\ntrue true");
}

#[test]
#[cfg(any(windows, target_os = "macos"))]
fn a_module_is_the_same_in_any_letter_case() {
    let main = "import * as one from './b.mjs'\nimport * as other from './B.mjs'\nconsole.log(one === other)";
    assert_prints(&import(&[("a.mjs", main), ("b.mjs", "export const one = 1")]), "true");
}

#[test]
fn an_error_names_its_file_as_the_system_spells_it() {
    let place = |name: &str| format!("技能 (x86){}{name}:2", std::path::MAIN_SEPARATOR);
    let cases = [("a.mjs", "\nnull.a"), ("a.cjs", "\nnull.a"), ("a.mjs", "\nimport './none.mjs'")];
    for (name, source) in cases {
        let world = importing(&[(&format!("技能 (x86)/{name}"), source)]);
        world.turn([done()]).fails().stderr.has(&place(name));
    }
}

#[test]
#[cfg(windows)]
fn a_batch_file_is_found_by_its_bare_name_and_gets_its_arguments() {
    let main = "import { execFileSync } from 'node:child_process'\nconst env = { path: import.meta.dirname }\n\
                console.log(execFileSync('tool', ['a & b'], { env, encoding: 'utf8' }).trim())";
    assert_prints(&import(&[("bin/a.mjs", main), ("bin/tool.cmd", "@echo %1\r\n")]), "\"a & b\"");
}

#[test]
fn a_junction_is_a_link_and_is_removed_without_its_target() {
    let main = "import fs from 'node:fs'\nimport { resolve } from 'node:path'\n\
                fs.symlinkSync(resolve('real'), 'link', 'junction')\n\
                console.log(fs.lstatSync('link').isSymbolicLink(), fs.readlinkSync('link') === resolve('real'), fs.existsSync('link/f'))\n\
                fs.rmSync('link')\nconsole.log(fs.existsSync('link'), fs.existsSync('real/f'))";
    assert_prints(&import(&[("a.mjs", main), ("real/f", "")]), "true true true\nfalse true");
}
