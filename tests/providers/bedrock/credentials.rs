//! Where AWS credentials and the region come from.

use serde_json::json;
use sha1::{Digest, Sha1};

use super::fake::*;
use crate::support::*;

const CONFIG: &str = "../home/.aws/config";

/// Runs a task, and returns its `Authorization` header.
#[track_caller]
fn authorization(bedrock: &Bedrock, world: &World) -> String {
    world.headless().ok();
    bedrock.requests().last().unwrap().headers["authorization"].clone()
}

#[test]
fn an_api_key_comes_before_access_keys_and_a_profile_in_the_settings_before_both() {
    let bedrock = Bedrock::start([says("Done.")]);
    authorization(&bedrock, &bedrock.world_with_keys(CLAUDE, json!({})))
        .has("AWS4-HMAC-SHA256 Credential=AKIDEXAMPLE/");
    assert_eq!(bedrock.requests()[0].headers["x-amz-security-token"], SESSION_TOKEN);

    let with_all =
        |settings| bedrock.world_with_keys(CLAUDE, settings).env("AWS_BEARER_TOKEN_BEDROCK", "api-key");
    assert_eq!(authorization(&bedrock, &with_all(json!({}))), "Bearer api-key");

    let world = with_all(json!({ "profile": "work" }));
    world.file(
        "../home/.aws/credentials",
        "\u{feff}[work]\r\naws_access_key_id = WORK\r\n\r\naws_secret_access_key = s\r\n",
    );
    authorization(&bedrock, &world).has("Credential=WORK/");
    assert!(!bedrock.requests()[2].headers.contains_key("x-amz-security-token"));

    // As Windows PowerShell saves it.
    let text = "\u{feff}[work]\r\naws_access_key_id = WIDE\r\naws_secret_access_key = s\r\n";
    world
        .file("../home/.aws/credentials", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    authorization(&bedrock, &world).has("Credential=WIDE/");
}

#[test]
fn the_region_is_the_first_that_is_named() {
    let bedrock = Bedrock::start([says("Done.")]);
    let arn = "arn:aws:bedrock:ap-south-1:123456789012:inference-profile/x";
    let variables = [("AWS_REGION", "eu-west-2"), ("AWS_DEFAULT_REGION", "eu-west-3")];
    for (model, settings, variables, expected) in [
        (arn, json!({ "region": "eu-west-1" }), &variables[..], "ap-south-1"),
        (CLAUDE, json!({ "region": "eu-west-1" }), &variables[..], "eu-west-1"),
        (CLAUDE, json!({}), &variables[..], "eu-west-2"),
        (CLAUDE, json!({}), &variables[1..], "eu-west-3"),
        (CLAUDE, json!({}), &[], "us-west-2"),
        (CLAUDE, json!({}), &[("AWS_CONFIG_FILE", "none")], "us-east-1"),
    ] {
        let world = bedrock.world_with_keys(model, settings);
        let world = variables.iter().fold(world, |world, (name, value)| world.env(name, value));
        world.file(CONFIG, "[default]\nregion = us-west-2\n");
        authorization(&bedrock, &world).has(&format!("/{expected}/bedrock/aws4_request"));
    }
}

#[test]
fn a_credential_process_runs_once_for_many_requests() {
    let bedrock = Bedrock::start(conversation());
    let world = bedrock.world(CLAUDE, json!({})).env("AWS_PROFILE", "vault");
    let output = json!({ "Version": 1, "AccessKeyId": "PROCESS", "SecretAccessKey": "s", "Expiration": "2999-01-01T00:00:00Z" });
    let script = world.file("../vault.sh", format!("echo ran >> \"$HOME/runs\"; echo '{output}'"));
    world.file(CONFIG, format!("[profile vault]\ncredential_process = sh \"{}\"\n", script.display()));
    run_conversation(&world);
    bedrock.requests()[2].headers["authorization"].has("Credential=PROCESS/");
    assert_eq!(world.text("../home/runs"), "ran\n");
}

#[test]
fn single_sign_on_uses_the_token_that_the_aws_cli_stored() {
    let credentials = json!({ "accessKeyId": "SSO", "secretAccessKey": "s", "sessionToken": "t", "expiration": 32e12 as u64 });
    let portal = Site::serving("application/json", json!({ "roleCredentials": credentials }).to_string());
    let bedrock = Bedrock::start([says("Done.")]);
    let world = bedrock.world(CLAUDE, json!({})).env("AWS_SSO_ENDPOINT", &portal.url());
    world.file(
        CONFIG,
        "[default]\nsso_session = corp\nsso_account_id = 123456789012\nsso_role_name = Dev\n\
         [sso-session corp]\nsso_region = eu-west-1\nsso_start_url = https://corp.example/start\n",
    );
    world.headless().fails().stderr.has("aws sso login");
    let token = json!({ "accessToken": "sso-token", "expiresAt": "2999-01-01T00:00:00Z" });
    world.file(
        &format!("../home/.aws/sso/cache/{}.json", hex::encode(Sha1::digest("corp"))),
        token.to_string(),
    );
    authorization(&bedrock, &world).has("Credential=SSO/");
    portal.seen.lock()[0].has("role_name=Dev").has("sso-token");
}

#[test]
fn a_web_identity_token_is_exchanged_for_keys() {
    let sts = Site::serving(
        "text/xml",
        "<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>\
         <AccessKeyId>WEB</AccessKeyId><SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken>\
         <Expiration>2999-01-01T00:00:00Z</Expiration>\
         </Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>",
    );
    let bedrock = Bedrock::start([says("Done.")]);
    let world = bedrock.world(CLAUDE, json!({})).env("AWS_ENDPOINT_URL_STS", &sts.url());
    let token = world.file("../token", "identity-token\n");
    let world = world
        .env("AWS_ROLE_ARN", "arn:aws:iam::123456789012:role/ci")
        .env("AWS_WEB_IDENTITY_TOKEN_FILE", token.to_str().unwrap());
    authorization(&bedrock, &world).has("Credential=WEB/");
    sts.seen.lock()[0].has("WebIdentityToken=identity-token&");
}

#[test]
fn a_missing_or_broken_credential_is_named_and_nothing_is_sent() {
    let bedrock = Bedrock::start([says("Done.")]);
    let keys = "[default]\naws_access_key_id = A\naws_secret_access_key = s\n";
    for (variable, config, expected) in [
        (None, "", "no AWS credentials"),
        (Some(("AWS_ACCESS_KEY_ID", "A")), keys, "AWS_SECRET_ACCESS_KEY is not"),
        (Some(("AWS_PROFILE", "typo")), keys, "`typo`"),
        (Some(("AWS_REGION", "example.com/")), keys, "not an AWS region"),
        (None, "[default\n", ".aws/config"),
        (None, "[default]\ncredential_process = sh -c \"echo vault locked >&2; exit 1\"\n", "vault locked"),
        (None, "[default]\ncredential_process = sh -c \"printf %2000000s x\"\n", "1 MiB"),
        (None, "[default]\nrole_arn = arn:aws:iam::123456789012:role/a\nsource_profile = gone\n", "gone"),
    ] {
        let world =
            variable.iter().fold(bedrock.world(CLAUDE, json!({})), |it, (name, value)| it.env(name, value));
        world.file(CONFIG, config);
        // A project's own keys are for its own use.
        world.file(".env", "AWS_ACCESS_KEY_ID=APP\nAWS_SECRET_ACCESS_KEY=s\n");
        world.headless().fails().stderr.has(expected);
    }
    assert!(bedrock.0.seen.lock().is_empty());
}

#[test]
fn secrets_are_hidden_from_commands_and_messages() {
    let call = thinks_and_calls("bash", &json!({ "command": "env", "description": "List variables" }));
    // AWS quotes the request that it expected to be signed.
    let mismatch = error(403, &format!("The signature does not match. x-amz-security-token:{SESSION_TOKEN}"));
    let bedrock = Bedrock::start([stream(&call), mismatch]);
    let world = bedrock.world_with_keys(CLAUDE, json!({}));
    world.headless().fails().stderr.has("does not match").has("check AWS_ACCESS_KEY_ID").lacks(SESSION_TOKEN);
    bedrock.requests()[1].body.to_string().has("HOME=").lacks(SECRET_KEY).lacks(SESSION_TOKEN);
    json!(world.session_log()).to_string().lacks(SESSION_TOKEN);
}

#[test]
fn a_server_of_your_own_gets_aws_credentials_only_when_the_settings_say_so() {
    let bedrock = Bedrock::start([says("Done.")]);
    let mut settings =
        json!({ "api": "bedrock-converse-stream", "baseURL": format!("{}gateway", bedrock.0.url()) });
    bedrock.world_with_keys(CLAUDE, settings.clone()).headless().ok();
    assert!(!bedrock.requests()[0].headers.contains_key("authorization"));
    settings["region"] = "eu-west-1".into();
    bedrock.world_with_keys(CLAUDE, settings.clone()).headless().fails().stderr.has("platform: bedrock");
    settings["platform"] = "bedrock".into();
    authorization(&bedrock, &bedrock.world_with_keys(CLAUDE, settings)).has("/eu-west-1/bedrock/");
    bedrock.requests()[1].path.has("/gateway/model/");
}
