//! Vertex AI and application default credentials.

use std::sync::atomic::{AtomicU32, Ordering};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};

use super::{FAN_OUT, bearers, form_field, using};
use crate::support::*;

const WELL_KNOWN: &str = "../home/.config/gcloud/application_default_credentials.json";

fn vertex() -> World {
    using("google-vertex", "gemini-3-pro", &json!({ "platform": "vertex", "baseURL": "$URL" }))
}

/// Issues `ya29.token-1`, `ya29.token-2` and so on.
fn token_server(lifetime: u32) -> Site {
    let count = AtomicU32::new(1);
    Site::start(move |_| {
        let token = format!("ya29.token-{}", count.fetch_add(1, Ordering::Relaxed));
        ("200 OK".into(), json!({ "access_token": token, "expires_in": lifetime }).to_string())
    })
}

fn user(server: &Site) -> Value {
    json!({
        "type": "authorized_user",
        "client_id": "client",
        "client_secret": "client-secret",
        "refresh_token": "refresh-secret",
        "quota_project_id": "billed",
        "token_uri": server.url(),
    })
}

#[test]
fn the_login_of_gcloud_gives_one_token_for_all_agents() {
    let server = token_server(3600);
    let world = vertex().env("GOOGLE_CLOUD_PROJECT", "mine").env("GOOGLE_CLOUD_LOCATION", "us-east5");
    world.file(WELL_KNOWN, format!("\u{feff}{:#}", user(&server)).replace('\n', "\r\n"));
    world.workflow(FAN_OUT, &[]).ok();

    assert_eq!(bearers(&world), ["ya29.token-1"; 6]);
    let request = &world.model.requests()[0];
    assert_eq!(request.path, "/v1/projects/mine/locations/us-east5/endpoints/openapi/chat/completions");
    assert_eq!(request.body["model"], "google/gemini-3-pro");
    assert_eq!(request.headers["x-goog-user-project"], "billed");
    assert_eq!(server.seen.lock().len(), 1);
    server.seen.lock()[0].has("refresh-secret");
}

#[test]
fn a_service_account_signs_an_assertion_that_openssl_accepts() {
    let server = token_server(3600);
    let world = vertex().env("GOOGLE_APPLICATION_CREDENTIALS", "account.json");
    let openssl =
        |line: &str| world.command("openssl").args(line.split(' ')).output().unwrap().status.success();
    assert!(openssl("genrsa -out key.pem 2048"));
    let account = json!({
        "type": "service_account",
        "project_id": "robots",
        "client_email": "robot@example.com",
        "private_key": world.text("key.pem"),
        "token_uri": server.url(),
    });
    world.file("account.json", account.to_string());
    world.headless().ok();
    world.model.requests()[0].path.has("/projects/robots/locations/global/");

    let assertion = form_field(&server.seen.lock()[0], "assertion");
    let (signed, signature) = assertion.rsplit_once('.').unwrap();
    let decode = |text: &str| BASE64_URL_SAFE_NO_PAD.decode(text).unwrap();
    world.file("signed", signed);
    world.file("signature", decode(signature));
    assert!(openssl("dgst -sha256 -prverify key.pem -signature signature signed"));
    let claims: Value = serde_json::from_slice(&decode(signed.split_once('.').unwrap().1)).unwrap();
    assert_eq!(claims["iss"], "robot@example.com");
    assert_eq!(claims["scope"], "https://www.googleapis.com/auth/cloud-platform");
}

#[test]
fn an_external_account_exchanges_the_token_in_its_file() {
    let server = token_server(3600);
    let world = vertex().env("GOOGLE_CLOUD_PROJECT", "mine");
    let account = json!({
        "type": "external_account",
        "audience": "pool",
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "token_url": server.url(),
        "credential_source": { "file": world.file("identity", "from-the-pipeline") },
    });
    world.file(WELL_KNOWN, account.to_string());
    world.headless().ok();
    server.seen.lock()[0].has("from-the-pipeline");
    assert_eq!(bearers(&world), ["ya29.token-1"]);
}

#[test]
fn a_machines_account_comes_from_the_server_that_the_user_names() {
    let server = token_server(3600);
    let world = vertex().env("GOOGLE_CLOUD_PROJECT", "mine").env("GCE_METADATA_HOST", &server.host);
    world.headless().ok();
    server.seen.lock()[0].has("/service-accounts/default/token").has("metadata-flavor: Google");
    assert_eq!(bearers(&world), ["ya29.token-1"]);
}

#[test]
fn claude_is_named_in_the_address() {
    let server = token_server(3600);
    let config = json!({ "platform": "vertex", "baseURL": "$URL", "project": "p", "location": "eu" });
    let world = using("google-vertex-anthropic", "claude-haiku-4-5@20251001", &config);
    world.file(WELL_KNOWN, user(&server).to_string());
    world.headless().ok().stdout.has("done");
    let request = &world.model.requests()[0];
    let model = "publishers/anthropic/models/claude-haiku-4-5@20251001";
    assert_eq!(request.path, format!("/v1/projects/p/locations/eu/{model}:streamRawPredict"));
    assert_eq!(request.body["anthropic_version"], "vertex-2023-10-16");
    assert_eq!((request.body.get("model"), &request.body["stream"]), (None, &json!(true)));
}

#[test]
fn a_token_is_replaced_when_it_ends_and_once_when_it_is_refused() {
    let (world, server) = (vertex(), token_server(0));
    world.file(WELL_KNOWN, user(&server).to_string());
    world.calls([bash("true")]);
    assert_eq!(bearers(&world), ["ya29.token-1", "ya29.token-2"]);

    let (world, server) = (vertex(), token_server(3600));
    world.file(WELL_KNOWN, user(&server).to_string());
    world.model.answers(|request| status(401, &format!("{} is revoked", request.headers["authorization"])));
    world.headless().fails().stderr.has("[redacted] is revoked").has("the project billed").lacks("ya29");
    assert_eq!(bearers(&world), ["ya29.token-1", "ya29.token-2"]);
}

#[test]
fn a_refused_login_stops_a_run_with_the_cause_and_the_fix() {
    let refusal = json!({ "error": "invalid_grant", "error_description": "refresh-secret has expired." });
    let server = Site::start(move |_| ("400 Bad Request".into(), refusal.to_string()));
    let world = vertex();
    world.file(WELL_KNOWN, user(&server).to_string());
    let run = world.workflow(FAN_OUT, &[]);
    run.exits(1)
        .stderr
        .has("invalid_grant: [redacted] has expired")
        .has("gcloud auth application-default login");
    assert_eq!(world.model.count(), 0);
}

#[test]
fn what_is_missing_or_wrong_is_named_before_any_request() {
    let server = token_server(3600);
    let mut no_project = user(&server);
    no_project["quota_project_id"] = Value::Null;
    let bad_key = json!({
        "type": "service_account", "project_id": "p", "client_email": "a", "private_key": "hush", "token_uri": server.url(),
    });
    for (file, expected) in [
        (None, "no Google credentials"),
        (Some("{\n\"hush".to_owned()), "not valid JSON at line 2"),
        (Some("{}".to_owned()), "no `type`"),
        (Some(no_project.to_string()), "GOOGLE_CLOUD_PROJECT"),
        (Some(bad_key.to_string()), "the private key is not RSA"),
    ] {
        let world = vertex();
        if let Some(text) = file {
            world.file(WELL_KNOWN, text);
        }
        // A project cannot choose the credentials.
        world.file("own.json", user(&server).to_string());
        world.file(
            ".env",
            format!("GOOGLE_APPLICATION_CREDENTIALS=own.json\nGCE_METADATA_HOST={}\n", server.host),
        );
        world.headless().fails().stderr.has(expected).lacks("hush");
        assert_eq!((world.model.count(), server.seen.lock().len()), (0, 0));
    }
}
