//! `qdsh plugin`, against folders, tarballs, a local repository and a registry on loopback.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Registry, Run, Text, World, set_mode, tarball};

const PROFILE: &str = "../dsh/profiles/demo";
const PATCH: &str = "- insert:\n    - id: greeting\n      name: hello\n";

fn bundle(more: Value) -> Value {
    let mut manifest = json!({
        "name": "hello",
        "version": "1.0.0",
        "main": "index.js",
        "dsh": { "bundle": { "patch": "./patch.yml" } },
    });
    manifest.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    manifest
}

fn library(name: &str, version: &str, dependencies: Value) -> Value {
    json!({ "name": name, "version": version, "dependencies": dependencies })
}

const FILES: [(&str, &str); 2] = [("index.js", "export function apply() {}"), ("patch.yml", PATCH)];

fn folder(world: &World, manifest: &Value) {
    world.file("hello/package.json", manifest.to_string());
    for (name, text) in FILES {
        world.file(&format!("hello/{name}"), text);
    }
}

fn plugin(world: &World, args: &[&str]) -> Run {
    world.run(&[&["plugin", "--profile", "demo"], args].concat())
}

fn manifest(world: &World, dir: &str) -> Value {
    serde_json::from_str(&world.text(&format!("{PROFILE}/{dir}/package.json"))).unwrap()
}

fn snapshot(world: &World) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let entries = walkdir::WalkDir::new(world.path("../dsh")).into_iter().map(Result::unwrap);
    entries.map(|entry| (entry.path().to_owned(), fs::read(entry.path()).ok())).collect()
}

fn with_registry() -> (World, Registry) {
    let registry = Registry::start();
    (World::new().env("npm_config_registry", &registry.url), registry)
}

#[test]
fn the_flags_that_plugin_markets_give_to_pnpm_work() {
    let world = World::new();
    folder(&world, &bundle(json!({})));
    let added = plugin(&world, &["add", "-w", "./hello", "--reporter=ndjson"]).ok().json();
    assert!(added["message"].as_str().unwrap().starts_with("added hello 1.0.0"), "{added}");
    plugin(&world, &["remove", "hello", "--reporter=fancy"]).exits(2).stderr.has("ndjson");
    assert_eq!(plugin(&world, &["remove", "-w", "hello", "--reporter=ndjson"]).ok().json()["level"], "info");
}

#[test]
fn a_folder_is_linked_and_becomes_a_layer() {
    let world = World::new();
    folder(&world, &bundle(json!({ "engines": { "node": "1", "dsh": "99" } })));
    plugin(&world, &["add", "./hello"]).ok().stdout.has("added hello 1.0.0");
    let written = manifest(&world, ".");
    assert_eq!(written["dsh"]["profile"]["bundles"], json!(["@deepseek-ai/dsh-base", "hello"]));
    assert_eq!(written["dependencies"]["hello"], format!("link:{}", world.path("hello").display()));
    world.file("hello/patch.yml", PATCH.replace("greeting", "edited"));
    world.run(&["--profile", "demo", "--dump-config"]).ok().stdout.has("edited");
    plugin(&world, &["why", "hello"]).ok().stdout.has("demo > hello 1.0.0").has("a bundle");

    plugin(&world, &["remove", "helo"]).fails().stderr.has("did you mean `hello`?");
    plugin(&world, &["remove", "hello"]).ok();
    world.run(&["--profile", "demo", "--dump-config"]).ok().stdout.lacks("edited");
    assert!(world.exists("hello/index.js") && !world.exists(&format!("{PROFILE}/node_modules/hello")));
}

#[test]
fn a_folder_inside_the_profile_is_not_replaced_by_itself() {
    let world = World::new();
    let dir = format!("{PROFILE}/node_modules/own");
    world.file(&format!("{dir}/package.json"), library("own", "1.0.0", json!({})).to_string());
    let before = snapshot(&world);
    for source in [dir.clone(), format!("file:{dir}")] {
        plugin(&world, &["add", &source]).exits(1).stderr.has("is part of the profile");
    }
    assert_eq!(snapshot(&world), before);
}

#[test]
fn the_rest_of_the_profile_is_kept() {
    let world = World::new();
    let own = "{\n\t\"z\": 1,\n\t\"dependencies\": {\n\t\t\"other\": \"1\"\n\t},\n\t\"dsh\": {\n\t\t\"profile\": {\n\t\t\t\"bundles\": [],\n\t\t\t\"a\": 2\n\t\t}\n\t}\n}\n";
    world.file(&format!("{PROFILE}/package.json"), own);
    world.file(&format!("{PROFILE}/node_modules/other/index.js"), "mine");
    world.file("hello.tgz", tarball(&bundle(json!({})), &FILES));
    let before = snapshot(&world);
    for _ in 0..2 {
        plugin(&world, &["add", "hello.tgz"]).ok();
    }
    assert_eq!(manifest(&world, ".")["dsh"]["profile"]["bundles"], json!(["hello"]));
    plugin(&world, &["remove", "hello"]).ok();
    assert_eq!(snapshot(&world), before);
}

#[test]
fn a_failure_changes_nothing() {
    let (world, registry) = with_registry();
    registry.publish(&library("forged", "1.0.0", json!({})), &[]);
    registry.serve("/forged/1.0.0.tgz", tarball(&library("forged", "1.0.0", json!({})), &FILES));
    world.file("good.tgz", tarball(&bundle(json!({ "name": "good" })), &FILES));
    plugin(&world, &["add", "./good.tgz", "absent"]).fails().stderr.has("404");
    assert!(!world.exists("../dsh/profiles"));
    plugin(&world, &["add", "./good.tgz"]).ok();
    world.file(&format!("{PROFILE}/node_modules/@blocked"), "a file where a folder must go");
    world.file("good.tgz", tarball(&bundle(json!({ "name": "good", "version": "2.0.0" })), &FILES));
    let before = snapshot(&world);
    for (more, message) in [
        (json!({ "main": "lib/index.js" }), "is not built: its entry lib/index.js is missing"),
        (json!({ "exports": { ".": { "types": "./index.js", "import": "./dist/a.js" } } }), "dist/a.js"),
        (json!({ "dsh": { "bundle": { "patch": "none.yml" } } }), "lacks its patch none.yml"),
        (json!({ "name": "../out" }), "not a valid package name"),
        (json!({ "name": "@blocked/a" }), "cannot write"),
        (json!({ "dependencies": { "../out": "1" } }), "not a valid package name"),
        (json!({ "dependencies": { "a": "file:../home" } }), "only a folder may"),
        (json!({ "dependencies": { "forged": "2" } }), "no version of forged matches `2`"),
        (json!({ "dependencies": { "forged": "1" } }), "fails the integrity check"),
    ] {
        world.file("bad.tgz", tarball(&bundle(more), &FILES));
        plugin(&world, &["add", "./good.tgz", "./bad.tgz"]).exits(1).stderr.has(message);
        assert_eq!(snapshot(&world), before, "{message}");
    }
}

#[test]
fn a_version_a_range_and_a_tag_choose_the_release() {
    let (world, registry) = with_registry();
    for version in ["1.0.0", "1.2.0", "3.0.0-rc.1", "2.0.0"] {
        registry.publish(&bundle(json!({ "version": version })), &FILES);
    }
    for (source, version, recorded) in [
        ("hello", "2.0.0", "^2.0.0"),
        ("hello@1.0.0", "1.0.0", "1.0.0"),
        ("hello@^1", "1.2.0", "^1"),
        ("hello@next", "3.0.0-rc.1", "^3.0.0-rc.1"),
    ] {
        plugin(&world, &["add", source]).ok();
        assert_eq!(manifest(&world, "node_modules/hello")["version"], version);
        assert_eq!(manifest(&world, ".")["dependencies"]["hello"], recorded);
    }
}

#[test]
fn dependencies_are_laid_out_for_node() {
    let (world, registry) = with_registry();
    registry.publish(&library("a", "1.0.0", json!({ "@s/b": "2", "c": "*" })), &[]);
    registry.publish(&library("@s/b", "1.0.0", json!({})), &[]);
    registry.publish(&library("@s/b", "2.0.0", json!({ "a": "^1" })), &[]);
    registry.publish(&library("c", "1.0.0", json!({ "@s/b": "1" })), &[]);
    let needs = json!({
        "dependencies": { "a": "1", "@s/b": "1", "@deepseek-ai/cordis": "workspace:*", "native": "1" },
        "optionalDependencies": { "native": "1" },
        "peerDependencies": { "peer": "1" },
        "scripts": { "postinstall": "touch $HOME/ran" },
    });
    folder(&world, &bundle(needs));
    let run = plugin(&world, &["add", "./hello"]);
    run.ok().stdout.has("with 4 dependencies");
    run.stderr.has("copied, not linked").has("postinstall script of hello 1.0.0 was not run");
    let version =
        |dir: &str| manifest(&world, &format!("node_modules/hello/node_modules/{dir}"))["version"].clone();
    assert_eq!(["@s/b", "a/node_modules/@s/b", "c"].map(version), ["1.0.0", "2.0.0", "1.0.0"]);
    plugin(&world, &["why", "@s/b"])
        .ok()
        .stdout
        .has("demo > hello 1.0.0 > a 1.0.0 > @s/b 2.0.0 (wanted as 2)");
    assert!(!world.exists("../home/ran") && !world.exists("hello/node_modules"));
}

#[test]
fn required_peers_are_installed_once_and_a_missing_one_is_a_warning() {
    let (world, registry) = with_registry();
    let mut sdk = library("sdk", "1.0.0", json!({}));
    sdk["peerDependencies"] = json!({ "zod": "4", "shared": "2", "hello": "1" });
    registry.publish(&sdk, &[]);
    registry.publish(&library("zod", "4.0.0", json!({ "under": "1" })), &[]);
    for name in ["under", "shared", "maybe", "react"] {
        registry.publish(&library(name, "1.0.0", json!({})), &[]);
    }
    let mut needs = json!({
        "peerDependencies": { "@deepseek-ai/dsh-llm": "*", "shared": "1", "maybe": "1", "react": "1", "gone": "1" },
        "peerDependenciesMeta": { "maybe": { "optional": true } },
        "dsh": { "bundle": { "patch": "./patch.yml" }, "client": {} },
    });
    folder(&world, &bundle(needs.clone()));
    plugin(&world, &["add", "./hello"]).ok().stderr.has("lacks its peer dependency shared; install it there");

    needs["dependencies"] = json!({ "sdk": "1" });
    folder(&world, &bundle(needs));
    let run = plugin(&world, &["add", "./hello"]);
    run.ok().stdout.has("with 4 dependencies");
    run.stderr.has("hello 1.0.0 lacks its peer dependency gone").lacks("dsh-llm");
    plugin(&world, &["why", "under"]).ok().stdout.has("hello 1.0.0 > sdk 1.0.0 > zod 4.0.0 > under 1.0.0");
    assert_eq!(manifest(&world, "node_modules/hello/node_modules/shared")["version"], "1.0.0");
}

#[test]
fn a_token_goes_only_to_its_own_registry() {
    let ((world, public), private) = (with_registry(), Registry::start());
    let world = world.env("TOKEN", "sesame");
    let (url, address) = (&private.url, &private.url["http:".len()..]);
    world.file(
        "../home/.npmrc",
        format!("\u{feff}; mine\r\n@s:registry = {url}\r\n{address}/:_authToken=${{TOKEN}}\r\n"),
    );
    private.publish(&library("@s/a", "1.0.0", json!({ "b": "1" })), &[]);
    public.publish(&library("b", "1.0.0", json!({})), &[]);
    plugin(&world, &["add", "@s/a"]).ok().stderr.has("no `dsh.bundle`");
    assert_eq!(private.logins(), ["Bearer sesame"; 2]);
    assert_eq!(public.logins(), [""; 2]);
}

#[test]
fn git_gives_the_commit_that_is_asked_for_and_runs_no_hook() {
    let world = World::new();
    let git = |line: &str| world.git(&format!("-C hello {line}"));
    folder(&world, &bundle(json!({})));
    for line in ["init", "add .", "commit -m one", "tag -a v1 -m v1"] {
        git(line);
    }
    let first = git("rev-parse HEAD");
    folder(&world, &bundle(json!({ "version": "2.0.0" })));
    git("commit -am two");
    let hook = world.file("../home/hooks/reference-transaction", "#!/bin/sh\ntouch $HOME/ran\n");
    set_mode(hook, 0o755);
    world.file("../home/.gitconfig", "[core]\nhooksPath = ~/hooks\n");

    let url = format!("git+{}", url::Url::from_file_path(world.path("hello")).unwrap());
    for (reference, version) in [("", "2.0.0"), ("v1", "1.0.0"), (&first, "1.0.0"), (&first[..8], "1.0.0")] {
        plugin(&world, &["add", &format!("{url}#{reference}")]).ok().stdout.has(version);
    }
    plugin(&world, &["add", &format!("{url}#absent")]).exits(1).stderr.has("cannot fetch");
    assert_eq!(world.text(&format!("{PROFILE}/node_modules/hello/patch.yml")), PATCH);
    assert!(!world.exists("../home/ran"));
}

#[test]
fn packages_are_listed_and_what_is_no_package_is_told_where_to_go() {
    let world = World::new();
    plugin(&world, &["list"]).ok().stderr.has("has no packages");
    folder(&world, &bundle(json!({})));
    plugin(&world, &["add", "./hello"]).ok();
    plugin(&world, &["list"]).ok().stdout.has("hello link:");
    plugin(&world, &["remove", "greeting"]).exits(2).stderr.has("qdsh plugin list --profile demo");
    world.file("careful/guard.mjs", "export function apply() {}");
    for source in ["./careful", "./careful/guard.mjs"] {
        plugin(&world, &["add", source]).exits(1).stderr.has("only a package is installed");
    }
}
