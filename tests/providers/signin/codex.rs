//! Requests to Codex, and the refresh of its tokens.

use std::sync::atomic::{AtomicU32, Ordering};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::json;

use super::{FAN_OUT, bearers, form_field, using};
use crate::support::*;

pub(super) const TOKENS: &str = "../dsh/.qdsh-codex.json";
const NEVER: u64 = 1 << 40;

pub(super) fn codex() -> World {
    using("openai-codex", "gpt-5", &json!({ "platform": "codex", "baseURL": "$URL/backend-api" }))
}

pub(super) fn access_token(number: u32) -> String {
    let claims = json!({ "https://api.openai.com/auth": { "chatgpt_account_id": "account-7" } });
    format!("head.{}.access-{number}", BASE64_URL_SAFE_NO_PAD.encode(claims.to_string()))
}

/// Takes the code `granted`, and each refresh token once, starting with `refresh-0`.
pub(super) fn issuer() -> Site {
    let issued = AtomicU32::new(0);
    Site::start(move |request| {
        let offered = form_field(request, "code") + &form_field(request, "refresh_token");
        if offered != "granted" && offered != format!("refresh-{}", issued.load(Ordering::Relaxed)) {
            let error = json!({ "code": "token_reused", "message": format!("{offered} is spent.") });
            return ("401 Unauthorized".into(), json!({ "error": error }).to_string());
        }
        let number = issued.fetch_add(1, Ordering::Relaxed) + 1;
        let (access, refresh) = (access_token(number), format!("refresh-{number}"));
        (
            "200 OK".into(),
            json!({ "access_token": access, "refresh_token": refresh, "expires_in": 3600 }).to_string(),
        )
    })
}

/// A world with a file of version 1.
fn signed_in(issuer: &Site, refresh_at: u64, expires_at: u64) -> World {
    let login = json!({
        "issuer": format!("http://{}", issuer.host),
        "accountId": "account-7",
        "access": { "secret": access_token(0), "refreshAt": refresh_at, "expiresAt": expires_at },
        "refreshToken": "refresh-0",
    });
    let world = codex();
    world.file(TOKENS, json!({ "version": 1, "login": login }).to_string());
    world
}

#[test]
fn requests_carry_the_account_and_no_tool_can_read_the_tokens() {
    let issuer = issuer();
    let world = signed_in(&issuer, NEVER, NEVER);
    let [file, command] = world.calls([read(TOKENS), bash(&format!("cat {TOKENS}; env"))]);
    file.reports_error().lacks("refresh-0");
    command.has("PATH=").lacks("refresh-0").lacks("access-0");
    format!("{:?}", world.session_log()).lacks("refresh-0").lacks("access-0");

    let request = &world.model.requests()[0];
    assert_eq!(request.path, "/backend-api/codex/responses");
    assert_eq!(request.headers["chatgpt-account-id"], "account-7");
    assert_eq!(request.body["prompt_cache_key"], request.headers["session-id"]);
    assert_eq!(bearers(&world), vec![access_token(0); 3]);
    assert!(issuer.seen.lock().is_empty());
}

#[test]
fn processes_and_their_agents_share_one_refresh() {
    let issuer = issuer();
    let world = signed_in(&issuer, 0, 0);
    let script = world.file("../flow.js", FAN_OUT);
    // While the log is held, the first refresh gets no answer, so the others have time to queue behind it.
    let held = issuer.seen.lock();
    let runs = [(); 3].map(|()| world.spawn(&["workflow", "run", script.to_str().unwrap()]));
    wait_until("a refresh begins", || world.exists("../dsh/qdsh/codex.lock"));
    wait_until("all have begun", || world.path("../dsh/qdsh/runs").read_dir().unwrap().count() >= 3);
    drop(held);
    for run in runs {
        run.wait().ok();
    }
    assert_eq!(bearers(&world), vec![access_token(1); 18]);
    assert_eq!(issuer.seen.lock().len(), 1);
    world.text(TOKENS).has("refresh-1");
}

#[test]
fn a_refused_token_is_refreshed_once() {
    let issuer = issuer();
    let world = signed_in(&issuer, NEVER, NEVER);
    world.model.attempts([status(401, "expired"), done()]);
    world.headless().ok();
    world.model.answers(|request| status(401, &format!("{} is revoked", request.headers["authorization"])));
    world
        .headless()
        .fails()
        .stderr
        .has("[redacted] is revoked")
        .has("qdsh login openai-codex")
        .lacks("access-");
    assert_eq!(bearers(&world), [0, 1, 1, 2].map(access_token));
}

#[test]
fn a_token_that_has_time_left_outlasts_a_failing_issuer() {
    let issuer = Site::start(|_| ("503 Unavailable".into(), ""));
    let world = signed_in(&issuer, 0, NEVER);
    world.headless().ok();
    assert_eq!((bearers(&world), issuer.seen.lock().len()), (vec![access_token(0)], 1));
}

#[test]
fn a_spent_or_damaged_login_stops_a_run_with_the_cause_and_the_fix() {
    let issuer = issuer();
    for (old, new, cause) in [
        ("refresh-0", "refresh-9", "token_reused: [redacted] is spent"),
        ("\"version\":1", "\"version\":2", "it has version 2"),
        ("accountId\"", "", "it is damaged"),
    ] {
        let world = signed_in(&issuer, 0, 0);
        let stored = world.text(TOKENS).replace(old, new);
        world.file(TOKENS, &stored);
        let run = world.workflow(FAN_OUT, &[]);
        run.fails().stderr.has(cause).has("qdsh login openai-codex").lacks("refresh-");
        assert_eq!((world.model.count(), world.text(TOKENS)), (0, stored));
    }
}

#[test]
fn another_server_of_the_same_name_gets_no_token() {
    let world = using("openai-codex", "m", &json!({ "api": "openai-completions", "baseURL": "$URL" }));
    world.file(TOKENS, signed_in(&issuer(), NEVER, NEVER).text(TOKENS));
    world.headless().ok();
    assert!(!world.model.requests()[0].headers.contains_key("authorization"));
}
