//! The requests that qdsh sends, against the types that the makers publish.

use serde_json::{Value, json};

use super::python;
use crate::providers::long_session::{ENDPOINTS, Session, endpoint};
use crate::support::*;

fn describe(request: &Request) -> Value {
    json!({
        "provider": endpoint(request.provider()).provider,
        "path": request.path,
        "beta": request.headers.contains_key("anthropic-beta"),
        "body": request.body,
    })
}

fn objections(requests: &[Value]) -> Vec<Option<String>> {
    serde_json::from_value(python("requests_against_types.py", &json!(requests))).unwrap()
}

#[test]
#[ignore = "needs Python and the packages that .ci/run installs"]
fn every_request_fits_the_published_types() {
    let mut requests = Vec::new();
    for home in ENDPOINTS {
        let long = Session::new(home, "high").open().go_on();
        let short = ["off", "low", "max"].map(|effort| Session::new(home, effort).open());
        requests.extend(short.iter().chain([&long]).flat_map(|session| session.world.model.requests()));
    }
    let objections = objections(&requests.iter().map(describe).collect::<Vec<_>>());
    assert_eq!(objections.len(), requests.len());
    let mut found: Vec<_> =
        requests.iter().zip(objections).filter_map(|(request, why)| Some((&request.path, why?))).collect();
    found.dedup_by_key(|(path, _)| *path);
    assert!(found.is_empty(), "{found:#?}");
}

/// Each case replaces some text of a request that fits.
#[test]
#[ignore = "needs Python and the packages that .ci/run installs"]
fn the_published_types_object_to_mistakes_at_any_depth() {
    let cases = [
        ("openai-chat", r#""stream":true"#, r#""stream":true,"stray":1"#),
        ("openai-chat", r#""url":"#, r#""stray":1,"url":"#),
        ("openai-chat", r#""high""#, r#""huge""#),
        ("openai", r#""encrypted_content":"#, r#""stray":1,"encrypted_content":"#),
        ("openai", r#""type":"input_image""#, r#""type":"image""#),
        ("anthropic", r#""media_type":"image/gif""#, r#""media_type":"image/bmp""#),
        ("anthropic", r#""ephemeral""#, r#""lasting""#),
        ("anthropic", r#""signature":"#, r#""stray":1,"signature":"#),
        ("anthropic", r#""max_tokens":2000"#, r#""max_tokens":"2000""#),
        ("google", "signed000002", "not base64!"),
        ("google", r#""type":"object""#, r#""type":"object","stray":1"#),
    ];
    let pairs = cases.map(|(name, old, new)| {
        let request = Session::new(endpoint(name), "high").open().world.model.requests().pop().unwrap();
        let spoiled = describe(&request).to_string().has(old).replace(old, new);
        [describe(&request), serde_json::from_str(&spoiled).unwrap()]
    });
    for (pair, case) in objections(pairs.as_flattened()).chunks(2).zip(cases) {
        assert!(matches!(pair, [None, Some(_)]), "{case:?}: {pair:?}");
    }
}
