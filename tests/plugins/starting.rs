//! A plugin that is slow to start is waited for, unless nothing could end the wait.

use serde_json::{Value, json};

use super::bundles::{install, profile};
use crate::support::*;

#[test]
fn a_plugin_that_is_still_at_work_is_waited_for() {
    let world = World::new();
    let slow = "export const inject = ['tools']
    export async function apply(ctx) {
      await new Promise(resolve => setTimeout(resolve, 11_000))
      ctx.tools.guard(() => 'the guard is in place')
    }";
    world.file("../dsh/slow.mjs", slow);
    world.file("../dsh/cordis.patch.yml", "- insert: [{ id: slow, name: ./slow.mjs }]");
    let [result] = world.calls([call("read", json!({ "file_path": "a.txt" }))]);
    result.has("the guard is in place");
}

#[test]
fn a_plugin_that_waits_for_nothing_fails_and_is_the_only_one_blamed() {
    let world = profile(&["before", "stuck", "after"]);
    install(&world, "before", Value::Null, "", "export function apply() {}");
    install(&world, "stuck", Value::Null, "", "export const apply = () => new Promise(() => {})");
    install(&world, "after", Value::Null, "", "export function apply() {}");
    let run = world.run(&["doctor", "--profile", "web"]);
    run.exits(1).stdout.has("stuck: does not start\n    it did not start within 10 s");
    run.stdout.has("before: works\n").has("after: works\n");
}
