//! `!!js` in config values and in `disabled`.

use crate::support::*;

fn model_is(expression: &str) -> String {
    format!("- id: agent-default-model\n  config:\n    model: !!js {expression}\n")
}

#[track_caller]
fn value_of(world: World, expression: &str) -> String {
    let world = world.patch(&model_is(expression));
    world.turn([done()]).ok();
    world.model.requests()[0].body["model"].as_str().unwrap().to_owned()
}

#[test]
fn plain_quoted_and_block_scalars_are_evaluated() {
    let world = || World::new().env("SIZE", "大");
    assert_eq!(value_of(world(), "process.env.SIZE ?? 'none'"), "大");
    assert_eq!(value_of(world(), "'`m-${process.env.SIZE}`'"), "m-大");
    assert_eq!(
        value_of(world(), "|\n      (() => {\n        // A comment.\n        return 'block'\n      })()"),
        "block"
    );
}

#[test]
fn expressions_reach_files_commands_and_packages() {
    let world = World::new();
    world.file("../dsh/name.txt", "from-file");
    let read = "process.getBuiltinModule('node:fs').readFileSync(dshHomePath('name.txt'), 'utf8')";
    assert_eq!(value_of(world, read), "from-file");

    let probe =
        "\"process.getBuiltinModule('child_process').spawnSync('printf', ['probed']).stdout.toString()\"";
    assert_eq!(value_of(World::new(), probe), "probed");

    let world = World::new();
    world.file("../dsh/profiles/node_modules/pack/package.json", "{}");
    let find = "process.getBuiltinModule('module').createRequire(baseUrl).resolve('pack/package.json')";
    value_of(world, find).has_path("/profiles/node_modules/pack/package.json");

    let beside = "process.getBuiltinModule('url').fileURLToPath(new URL('./技能', ctx.baseUrl))";
    value_of(World::new(), beside).has_path("/dsh/profiles/headless/技能");
}

#[test]
fn undefined_leaves_the_key_out() {
    assert_eq!(value_of(World::new(), "process.env.UNSET"), "deepseek-flash");
}

#[test]
fn disabled_follows_truthiness_and_skips_evaluating_the_config() {
    let patch = "- id: tool-bash\n  disabled: !!js process.env.CI\n  config: !!js nothing.here\n\
                 - id: tool-fs\n  disabled: !!js process.env.UNSET\n";
    let world = World::new().env("CI", "1").patch(patch);
    world.turn([done()]).ok();
    world.model.requests()[0].tool_names().join(" ").has("read").lacks("bash");
}

#[test]
fn a_failing_expression_is_quoted_with_its_row() {
    for (expression, cause) in
        [("missing.name", "missing"), ("1 +", "SyntaxError"), ("() => 1", "a function")]
    {
        let world = World::new().patch(&model_is(expression));
        world.headless().exits(2).stderr.has("patch-0.yml:3").has("agent-default-model").has(cause);
    }
}

#[test]
fn the_usual_mistakes_in_an_expression_come_with_their_fix() {
    for (expression, fix) in [
        ("process.env.CI ? 4 : 16", "so quote it"),
        ("String(4)", "Number(process.env.NAME)"),
        ("require('os').cpus().length", "process.getBuiltinModule"),
        ("return 4", "write a function and call it"),
    ] {
        let patch = format!("- id: agent-default-model\n  config:\n    maxTokens: !!js {expression}\n");
        World::new().patch(&patch).headless().exits(2).stderr.has("patch-0.yml:3").has(fix);
    }
}

#[test]
fn an_expression_reads_an_injected_service_only_if_it_has_the_whole_name() {
    let explain = |expression: &str| {
        let world = World::new().patch(&format!("{}  inject: [flags]\n", model_is(expression)));
        world.run(&["config", "explain", "agent-default-model"])
    };
    explain("ctx.flags.model").ok().stdout.has("only once a plugin provides `flags`");
    explain("my_flags.model").exits(1).stdout.has("my_flags is not defined");
}
