//! What `qdsh plugin add` does as npm does: logins, retries and deprecated versions.

use serde_json::{Value, json};
use sha1::{Digest, Sha1};

use crate::support::*;

fn package(version: &str) -> Vec<u8> {
    tarball(&json!({ "name": "a", "version": version }), &[])
}

/// A registry at `/npm/` whose tarballs are at `files`. It answers with a 503 `failures` times before each success.
/// 1.2.0 is the latest version, and is deprecated.
fn registry(files: &str, failures: usize) -> Site {
    let mut listing = json!({ "dist-tags": { "latest": "1.2.0" } });
    for version in ["1.0.0", "1.1.0", "1.2.0"] {
        let shasum = hex::encode(Sha1::digest(package(version)));
        listing["versions"][version]["dist"] =
            json!({ "tarball": format!("{files}{version}"), "shasum": shasum });
    }
    listing["versions"]["1.2.0"]["deprecated"] = json!("broken");
    let requests = Counter::default();
    Site::start(move |request| {
        requests.increment();
        match request.split(' ').nth(1).unwrap().rsplit('/').next().unwrap() {
            _ if !requests.get().is_multiple_of(failures + 1) => ("503 Busy".to_owned(), Vec::new()),
            "a" => ("200 OK".to_owned(), listing.to_string().into_bytes()),
            version => ("200 OK".to_owned(), package(version)),
        }
    })
}

/// The run, and the version that it installed.
fn add(site: &Site, wanted: &str) -> (Run, Value) {
    let world = World::new();
    world.file(
        "../home/.npmrc",
        format!("registry={}npm/\n//{}/npm/:_authToken=\"sesame#;1\" ; mine\n", site.url(), site.host),
    );
    let run = world.run(&["plugin", "--profile", "demo", "add", wanted]);
    let manifest =
        std::fs::read(world.path("../dsh/profiles/demo/node_modules/a/package.json")).unwrap_or_default();
    (run, serde_json::from_slice::<Value>(&manifest).unwrap_or_default()["version"].clone())
}

#[test]
fn the_login_goes_to_tarballs_on_the_same_origin_only() {
    let (same, other) = (registry("/projects/7/", 0), registry("", 0));
    add(&same, "a").0.ok();
    same.seen.lock()[1].has("GET /projects/7/").has("Bearer sesame#;1\r\n").has("user-agent: qdsh/");
    add(&registry(&other.url(), 0), "a").0.ok();
    other.seen.lock()[0].lacks("sesame");
}

#[test]
fn a_request_is_retried_twice() {
    add(&registry("/", 2), "a").0.ok();
    let down = registry("/", 3);
    add(&down, "a").0.fails().stderr.has("503");
    assert_eq!(down.seen.lock().len(), 3);
}

#[test]
fn a_deprecated_version_is_the_last_resort() {
    let site = registry("/", 0);
    for (wanted, version) in [("a", "1.1.0"), ("a@^1", "1.1.0"), ("a@~1.2", "1.2.0"), ("a@latest", "1.2.0")] {
        assert_eq!(add(&site, wanted).1, version, "{wanted}");
    }
}
