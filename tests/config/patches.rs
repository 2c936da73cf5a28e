//! Changing rows with `--patch`.

use crate::support::*;

#[test]
fn a_disabled_row_offers_no_tools() {
    let world = World::new().patch("- id: tool-bash\n  disabled: true\n");
    let [result] = world.calls([bash("touch ran")]);
    result.reports_error();
    world.model.requests()[0].tool_names().join(" ").has("read").lacks("bash");
    assert!(!world.exists("ran"));
}

#[test]
fn a_later_patch_replaces_the_config_whole() {
    let read_after = |world: World| {
        world.file("three.txt", "uno\ndos\ntres\n");
        world.calls([read("three.txt")]).concat()
    };
    let limited = || World::new().patch("- id: tool-fs\n  config: { readLimit: 2 }\n");
    read_after(limited()).has("dos").lacks("tres");
    read_after(limited().patch("- id: tool-fs\n  config: {}\n")).has("tres");
}

#[test]
fn a_bad_config_fails_at_startup_and_names_the_key() {
    let world = World::new().patch("- id: tool-fs\n  config: { readLimit: plenty }\n");
    world.headless().exits(2).stderr.has("readLimit");
    assert!(world.model.requests().is_empty());
}

#[test]
fn a_dsh_only_row_has_no_effect_or_is_refused_with_a_patch_that_disables_it() {
    let quiet = "- { id: session-title, config: { maxTitleBytes: 9 } }\n- { id: ui-theme, disabled: true }\n";
    assert_eq!(World::new().patch(quiet).turn([done()]).ok().stderr, "");
    let world = World::new().patch("- { id: web-deepseek-api, config: {} }\n");
    world.headless().exits(2).stderr.has("patch-0.yml:1").has("- { id: web-deepseek-api, disabled: true }");
}

#[test]
fn a_key_that_only_dsh_uses_gets_a_warning() {
    let world = World::new().patch("- id: tool-fs\n  config:\n    readStreamMinSize: 1\n");
    world.turn([done()]).ok().stderr.has("patch-0.yml:3").has("`readStreamMinSize` has no effect");
}

#[test]
fn a_patch_with_nothing_in_it_changes_nothing() {
    let rows = |run: &Run| run.ok().stdout.split_once("\n\n").unwrap().1.to_owned();
    let plain = rows(&World::native().run(&["--dump-config"]));
    for patch in ["", "\u{feff}\r\n", "# later\n", "---\n", "- insert:\n  # - name: ./off.mjs\n"] {
        let world = World::native();
        world.file("../dsh/cordis.patch.yml", patch);
        let run = world.run(&["--dump-config"]);
        assert_eq!((&rows(&run), run.stderr.as_str()), (&plain, ""), "{patch:?}");
    }
    World::native()
        .patch("# later\n")
        .run(&["--dump-config"])
        .exits(2)
        .stderr
        .has("patch-0.yml")
        .has("write []");
}

#[test]
fn a_patch_may_insert_the_ids_of_the_powershell_rows() {
    let own = "- insert: [{ id: tool-pwsh, name: ./own.mjs }, { id: pwsh-sandbox, name: ./own.mjs }]
- { id: tool-pwsh, config: { word: patched } }";
    let same = "- insert:
  - { id: tool-pwsh, name: '@deepseek-ai/dsh-tool-pwsh', disabled: !!js \"process.platform !== 'win32'\" }
  - { id: pwsh-sandbox, name: '@deepseek-ai/dsh-pwsh-local', disabled: !!js \"process.platform !== 'win32'\" }";
    for (patch, printed) in [(own, "patched\nplain\n"), (same, "")] {
        let world = World::native();
        world.file("../dsh/cordis.patch.yml", patch);
        world.file("../dsh/own.mjs", "export const apply = (_, { word = 'plain' }) => console.error(word)");
        world.turn([shell("echo hi"), done()]).ok().stderr.has(printed).lacks("warning");
        world.results()[0].has("hi");
    }
}

#[cfg(unix)]
#[test]
fn an_inserted_powershell_row_leaves_bash_as_the_shell() {
    let world = World::new();
    let patch =
        "- insert: [{ id: pwsh-sandbox, name: '@deepseek-ai/dsh-pwsh-sandbox' }, { name: ./run.mjs }]";
    world.file("../dsh/cordis.patch.yml", patch);
    world.file(
        "../dsh/run.mjs",
        "export const inject = ['shell']
         export async function apply({ shell }) {
           console.error((await shell.run(shell.resolve({ command: 'echo ${BASH:+in bash}' }))).stdout.text)
         }",
    );
    world.turn([done()]).ok().stderr.has("in bash").has("`pwsh-sandbox` has no effect");
}
