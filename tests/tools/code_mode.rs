//! Code mode: `run_code` and the `ptc` preset.

use serde_json::json;

use crate::support::*;

fn in_code_mode() -> World {
    World::new().patch("- id: tools\n  config: { mode: ptc }")
}

fn program(code: &str) -> Reply {
    call("run_code", json!({ "code": code, "description": "A test" }))
}

#[test]
fn a_program_gets_data_and_only_what_it_prints_reaches_the_model() {
    let world = in_code_mode();
    (0..150).for_each(|n| drop(world.file(&format!("src/{n}.txt"), format!("secret\nvalue {n}\n"))));
    let [result] = world.calls([program(
        "interface Line { text: string }
         const { paths } = await tools.glob({ pattern: 'src/*.txt' })
         const files = await Promise.all(paths.map((file_path: string) => tools.read({ file_path })))
         console.log(files.reduce((sum, { lines }) => sum + Number((lines[1] as Line).text.slice(6)), 0))
         const { matches } = await tools.grep({ pattern: 'value 149' })
         return [matches[0].path, (await tools.bash({ command: 'exit 3', description: 'Fail' })).exitCode]",
    )]);
    assert_eq!(result, "11175\n[\"src/149.txt\",3]");
    let request = &world.model.requests()[0];
    assert_eq!(request.tool_names(), ["run_code"]);
    request.system_text().has("read(args: { file_path: string;");
}

#[test]
fn guards_and_the_sandbox_apply_to_a_programs_calls() {
    let world = in_code_mode().confined().patch("- insert: [{ name: ./guard.mjs }]");
    world.file("../guard.mjs", "export default ctx => { ctx.get('tools').guard(exec => exec.name === 'bash' ? 'no commands' : undefined) }");
    let [result] = world.calls([program(
        "const calls = [tools.bash({ command: 'touch a', description: '' }), tools.write({ file_path: '../home/a', content: '' }), tools.nope(), tools.run_code({ code: '' })]
         for (const { reason } of await Promise.allSettled(calls)) console.log(reason instanceof ToolCallError, reason.toolName, reason.message)",
    )]);
    result.has("true bash no commands").has("true write").has("true nope unknown tool").has("true run_code");
    assert!(!world.exists("a") && !world.exists("../home/a"));
}

#[test]
fn changes_run_in_order_even_without_await() {
    let world = in_code_mode();
    world.calls([program("for (const n of [3, 2, 1]) tools.bash({ command: `sleep 0.0${n}; echo ${n} >> order`, description: 'Note' })")]);
    assert_eq!(world.text("order"), "3\n2\n1\n");
}

#[test]
fn a_failed_program_gives_its_line_and_what_it_printed() {
    let [thrown, syntax, host] = in_code_mode().calls(
        ["console.log('so far')\nconst n: number = 1\nn.a.b", "\nconst = 1", "require('fs')"].map(program),
    );
    let hasty = in_code_mode().patch("- id: ptc-runtime\n  config: { computeMs: 200 }");
    let [spin] = hasty.calls([program("for (;;);")]);
    thrown.has("program:3").has("so far");
    syntax.has("program:2: SyntaxError");
    host.has("only the language");
    spin.has("without yielding");
}

#[test]
fn a_program_that_nests_too_deeply_is_told_so() {
    let [deep] = in_code_mode().calls([program(&"[".repeat(50_000))]);
    deep.has("program:1").has("nests too deeply");
}

#[test]
fn a_child_in_code_mode_can_still_give_a_structured_answer() {
    let world = World::new();
    world.model.steps([call("structured_output", json!({ "value": 7 }))]);
    assert_eq!(
        world
            .workflow("return agent('Count.', { schema: { type: 'integer' } })", &["--preset", "code"])
            .ok()
            .json(),
        7
    );
}
