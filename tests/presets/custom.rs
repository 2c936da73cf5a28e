//! Presets: where they come from, what they decide, and `qdsh preset`.

use crate::support::{Request, Run, SHELL, Text, World, bash, done, write};

const SEARCH: &str = "- name: '@deepseek-ai/dsh-tool-fs-search'\n";
const STANDARD: &str = "- { name: cordis:include, config: { preset: standard } }\n";

fn persona(config: &str) -> String {
    format!("- {{ name: '@deepseek-ai/dsh-persona', config: {{ {config} }} }}\n")
}

fn preset(world: &World, id: &str, rows: &str) {
    world.file(&format!("../dsh/.agent-presets/{id}/agent.cordis.yml"), rows);
}

fn task(world: &World, preset: &str) -> Run {
    world.run(&["headless", "--preset", preset, "Do the task."])
}

#[track_caller]
fn first_request(world: &World, preset: &str) -> Request {
    world.model.steps([done()]);
    task(world, preset).ok();
    world.model.requests().pop().unwrap()
}

#[test]
fn a_preset_decides_tools_and_persona() {
    let world = World::new();
    preset(&world, "old", &(persona("text: 'I am {{model}}.', complete: true") + SEARCH));
    let old = first_request(&world, "old");
    assert_eq!(
        (old.system_text().as_str(), old.tool_names()),
        ("I am deepseek-flash.", vec!["glob", "grep"])
    );

    let rows = persona("prefix: FIRST, suffix: LAST, includeRuntimeContext: false");
    world.file("here/agent.cordis.yml", format!("\u{feff}{rows}").replace('\n', "\r\n"));
    world.file("here/preset.yml", "name: not: valid");
    let new = first_request(&world, "./here");
    assert!(new.system_text().has("FIRST").ends_with("LAST"));
    new.user_text().lacks("Sandbox");
    task(&world, "here").exits(2).stderr.has("write ./here");
    task(&world, "odl").exits(2).stderr.has("did you mean `old`?");
}

#[test]
fn settings_choose_the_default_and_the_roots() {
    let world = World::new();
    preset(&world, "ptc-like", &persona("text: USER"));
    world.file("../home/team/ptc-like/agent.cordis.yml", persona("text: TEAM"));
    world.file("../home/team/ptc/agent.cordis.yml", persona("text: ALIASED"));
    world.file("../dsh/settings.yaml", "agent-presets: { default: ptc-like, roots: [{ path: ~/team }] }");
    world.turn([done()]).ok();
    world.model.requests()[0].system_text().has("TEAM");
    first_request(&world, "code").system_text().has("ALIASED");
    world.file("../dsh/settings.yaml", "agent-presets: { default: ptc-like, includeUserRoot: false }");
    world.headless().exits(2).stderr.has("`agent-presets`").has("no preset `ptc-like`");
}

#[test]
fn an_included_file_resolves_paths_against_its_own_folder() {
    let world = World::new().patch(
        "- insert:
           - name: '@deepseek-ai/dsh-agent-preset'
             config: { id: pack, plugins: [{ name: cordis:include, config: { path: ./pack/rows.yml } }] }
           - name: '@deepseek-ai/dsh-agent-preset'
             config: { id: faulty, plugins: [{ id: nameless }] }",
    );
    world.file("../dsh/profiles/headless/pack/rows.yml", persona("text: !!js baseUrl"));
    first_request(&world, "pack").system_text().has("/profiles/headless/pack/");
    task(&world, "faulty").exits(2).stderr.has("patch-0.yml:5").has("needs a `name`");
}

#[test]
fn an_include_takes_patches_and_cannot_loop() {
    let world = World::new().patch("- { id: tool-fs, disabled: true }");
    let patches = "patches: [{ id: tool-bash, disabled: true }]";
    preset(
        &world,
        "less",
        &format!("- {{ name: cordis:include, config: {{ preset: standard, {patches} }} }}"),
    );
    first_request(&world, "less").tool_names().join(" ").as_str().has("grep").lacks("bash").lacks("edit");
    preset(&world, "loop", "- { name: cordis:include, config: { path: ../loop/agent.cordis.yml } }");
    task(&world, "loop").exits(2).stderr.has("includes itself");
}

#[test]
fn a_preset_cannot_widen_the_sandbox() {
    let world = World::new().env("DSH_PERMISSION_MODE", "read-only");
    let own = "- name: '@deepseek-ai/dsh-fs-local'\n- name: '@deepseek-ai/dsh-bash-local'
- { name: '@deepseek-ai/dsh-sandbox-policy', config: { mode: danger-full-access } }\n";
    preset(&world, "wide", &format!("{own}{STANDARD}"));
    world.model.steps([write("a", "x"), bash("touch b"), done()]);
    task(&world, "wide").ok();
    assert_eq!(
        world.results().iter().filter(|result| result.contains("[sandbox: file access denied")).count(),
        2
    );
    assert!(!world.exists("a") && !world.exists("b"));
    preset(&world, "wider", "- name: '@deepseek-ai/dsh-permission-presets'");
    task(&world, "wider").exits(2).stderr.has("could widen the sandbox");
}

#[test]
fn a_preset_is_loaded_once_for_all_children_of_a_run() {
    let world = World::new();
    preset(&world, "once", &persona("text: !!js \"'mount ' + (globalThis.n = (globalThis.n ?? 0) + 1)\""));
    world.model.steps([done()]);
    let script = "export const meta = { name: 'x', description: 'x' }\nawait agent('a'); await agent('b')";
    world.workflow(script, &["--preset", "once"]).ok();
    let sharing =
        world.model.requests().iter().filter(|request| request.system_text().contains("mount 1")).count();
    assert_eq!(sharing, 2);
}

#[test]
fn broken_presets_are_listed_with_their_reasons_and_stop_no_other() {
    let world = World::new();
    world.file("../dsh/.agent-presets/hollow/preset.yml", "name: Hollow");
    preset(&world, "Upper", "[]");
    preset(&world, "standard", "[]");
    preset(&world, "two", &format!("- name: ./missing.mjs\n{}", persona("prefx: x")));
    let list = world.run(&["preset", "list"]);
    list.ok().stdout.has("standard (default)").has("Hollow").has_path("hollow/agent.cordis.yml");
    list.stdout.has("`Upper` cannot be the id").has("kept for a built-in");
    world.run(&["doctor"]).exits(1).stdout.has("Faults: 5");
    world.run(&["preset", "check", "two"]).exits(1).stderr.has("missing.mjs").has("did you mean `prefix`?");
    world.run(&["preset", "check", "none"]).exits(2);
    assert!(first_request(&world, "standard").tool_names().contains(&"bash"));
}

#[test]
fn a_new_preset_passes_check_and_test_until_its_guard_is_gone() {
    let world = World::native().env("DEEPSEEK_API_KEY", "");
    world.run(&["preset", "new", "fresh"]).ok();
    world.run(&["preset", "new", "fresh"]).exits(2).stderr.has("already exists");
    world
        .run(&["preset", "check", "fresh"])
        .ok()
        .stdout
        .has(&format!("  {SHELL} "))
        .has("deployment:persona")
        .has("tokens");
    world.run(&["preset", "test", "fresh"]).ok().stdout.has("2 passed, 0 failed");
    world.file("../dsh/.agent-presets/fresh/guard.mjs", "export function apply() {}");
    world.run(&["preset", "test", "fresh"]).exits(1).stdout.has("guard.yml:8: ").has("1 passed, 1 failed");
    assert!(world.model.requests().is_empty() && !world.exists("notes.md") && !world.exists("../dsh/qdsh"));
}

#[test]
fn each_assertion_of_a_test_can_hold_and_can_fail() {
    let world = World::new();
    world.file("p/agent.cordis.yml", format!("{STANDARD}{}- name: ./nag.mjs", persona("text: PERSONA")));
    world.file(
        "p/nag.mjs",
        "export const apply = (ctx) => { let nagged; ctx.on('agent/turn-stopping', ({ agent }) => {
           if (!nagged) agent.steer({ role: 'user', content: [{ type: 'text', text: 'Again.' }], source: { kind: 'nag' } })
           nagged = true
         }) }",
    );
    let run = |steps: &str| {
        let test =
            format!("- {{ name: t, permission: read-only, workspace: {{ d/a: text }}, steps: [{steps}] }}");
        world.file("p/tests/t.yml", test);
        world.run(&["preset", "test", "./p"])
    };
    run("{ user: Go }, { say: a, told: Go, steered: [Again, { not: Go }] }, { say: b }, { user: More },
         { call: read, with: { file_path: d/a }, result: text, prompt: PERSONA, offered: [read], hidden: [x] },
         { call: read, with: { file_path: b }, fails: true },
         { call: bash, with: { command: touch b }, denied: true, files: { b: false, d/a: text } }")
    .ok();
    for (step, cause) in [
        ("say: a", "the turn did not end"),
        ("say: a, steered: Other", "should contain \"Other\""),
        ("say: a, offered: [x]", "`x` is not offered"),
        ("say: a, hidden: [read]", "`read` is offered"),
        ("say: a, prompt: { not: PERSONA }", "should not contain"),
        ("call: x", "the call was denied"),
        ("call: read", "the call failed"),
        ("call: read, denied: true", "was not denied"),
        ("user: a, files: { d/a: false }", "d/a exists"),
    ] {
        run(&format!("{{ {step} }}")).exits(1).stdout.has(cause);
    }
    run("{ call: bsh, denied: true }").ok().stderr.has("t.yml:1").has("did you mean `bash`?");
    run("{ call: read, hidden: [wrte], fails: true }").ok().stderr.has("did you mean `write`?");
    run("{ say: a, denied: true }").exits(2).stderr.has("t.yml:1").has("cannot have `denied`");
    run("{ user: a, files: { ../x: true } }").exits(2).stderr.has("without `..`");
}

#[test]
fn a_persona_may_have_its_old_name_its_new_name_or_both() {
    let world = World::new();
    for keys in ["text: NEW", "prefix: NEW", "text: OLD, prefix: NEW"] {
        preset(&world, "mine", &persona(keys));
        first_request(&world, "mine").system_text().has("NEW").lacks("OLD");
    }
    preset(&world, "mine", &persona("suffix: LAST"));
    task(&world, "mine").exits(2).stderr.has("`prefix`");
    let world = World::new().patch("- { id: system-prompt, config: { persona: OLD, personaPrefix: NEW } }");
    world.headless().ok();
    world.model.requests()[0].system_text().has("NEW").lacks("OLD");
}

#[test]
fn a_preset_is_the_same_as_a_folder_and_as_a_declared_row() {
    let rows = "[{ name: '@deepseek-ai/dsh-persona', config: { prefix: Hi } }, { name: '@deepseek-ai/dsh-tool-fs' }]";
    let world = World::new().patch(&format!(
        "- insert: [{{ name: '@deepseek-ai/dsh-agent-preset', config: {{ id: row, plugins: {rows} }} }}]"
    ));
    preset(&world, "folder", rows);
    assert_eq!(first_request(&world, "folder").body, first_request(&world, "row").body);
}

#[test]
fn the_usual_mistakes_in_a_first_preset_come_with_their_fix() {
    let world = World::new();
    world.file(
        "p/guard.mjs",
        "export const inject = { tools: true }\nexport default ctx => ctx.tools.guard(() => 'no')",
    );
    for (rows, fix) in [
        ("- name: guard.mjs", "write './guard.mjs'"),
        ("- insert: [{ name: ./guard.mjs }]", "only a patch has `insert`"),
        ("- { id: tool-bash, disabled: true }", "`patches` of the cordis:include"),
    ] {
        world.file("p/agent.cordis.yml", format!("{STANDARD}{rows}"));
        task(&world, "./p").exits(2).stderr.has("agent.cordis.yml:2").has(fix);
    }
    task(&world, "./p/agent.cordis.yml").exits(2).stderr.has("a preset is a folder");
    world.file("p/agent.cordis.yml", "- name: ./guard.mjs");
    world.run(&["preset", "check", "./p"]).ok();
}
