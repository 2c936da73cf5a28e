//! `qdsh doctor` gives a verdict on every plugin of a profile.

use serde_json::{Value, json};

use super::bundles::{install, profile};
use crate::support::*;

#[test]
fn every_plugin_is_reported_with_all_that_it_lacks_even_if_some_fail() {
    let world = profile(&["broken", "gone", "plain", "theme", "partial", "waiting", "greedy"]);
    let idle = "export function apply() {}";
    let broken = "import 'left-pad'\nimport 'right-pad'\nimport { fork } from 'node:cluster'";
    let partial = "export function apply(ctx) {
      ctx.on('hmr/reload', () => ctx.get('agents').setFactory())
      ctx.inject(['oracle'], () => {})
    }";
    install(&world, "broken", Value::Null, "", broken);
    install(&world, "plain", Value::Null, "", idle);
    install(&world, "theme", json!({}), "", idle);
    install(&world, "partial", Value::Null, "", partial);
    install(&world, "waiting", Value::Null, "", &format!("export const inject = ['muse']\n{idle}"));
    install(&world, "greedy", Value::Null, "", "new ArrayBuffer(2 ** 30)");
    let run = world.run(&["doctor", "--profile", "web"]);
    run.exits(1).stdout.has("fault: ").has("Everything else");
    let plugins = run.stdout.split_once("\nPlugins\n").unwrap().1;
    let expected = [
        "gone: stops the start",
        "greedy: does not start",
        "broken: does not start",
        "'left-pad' is not installed",
        "'right-pad' is not installed",
        "lacks node:cluster.fork",
        "plain: works\n",
        "theme: works without its browser half\n",
        "partial: starts, but",
        "lacks agents.setFactory",
        "never gets the event `hmr/reload`",
        "waits for the service `oracle`",
        "waiting: does not start\n    waits for the service `muse`",
    ];
    for line in expected {
        assert!(plugins.contains(line), "no `{line}` in:\n{plugins}");
    }
}
