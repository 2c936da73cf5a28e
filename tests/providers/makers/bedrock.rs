//! botocore judges qdsh's requests to Bedrock, their signatures, and the fake's event stream.

use serde_json::{Value, json};

use super::python;
use crate::providers::bedrock::fake::*;
use crate::support::*;

const REGION: &str = "eu-west-1";

/// For each request as it was sent: its faults, its model, and the path and signature that botocore would send.
fn judge(requests: &[String]) -> Value {
    let credentials = [ACCESS_KEY, SECRET_KEY, SESSION_TOKEN];
    python("bedrock.py", &json!({ "requests": requests, "credentials": credentials, "region": REGION }))
}

#[test]
#[ignore = "needs Python and the packages that .ci/run installs"]
fn botocore_accepts_the_requests_and_signs_them_alike() {
    let arn = "arn:aws:bedrock:eu-west-1:123456789012:inference-profile/eu.anthropic.claude-opus-5-5";
    for model in [CLAUDE, arn, "us.amazon.nova-2-lite-v1:0", "us.meta.llama4-scout-17b-instruct-v1:0"] {
        let bedrock = Bedrock::start(conversation());
        let settings = json!({
            "region": REGION, "reasoning": "low", "cacheRetention": "long", "defaultInput": ["text", "image"],
            "headers": { "x-team": "two  spaces" },
        });
        run_conversation(&bedrock.world_with_keys(model, settings));
        let expected = bedrock.requests().into_iter().map(|request| {
            json!({ "faults": [], "model": model, "path": request.path, "authorization": request.headers["authorization"] })
        });
        let expected: Value = expected.collect();
        let sent = bedrock.0.seen.lock().clone();
        assert_eq!(judge(&sent), expected);

        // The judge notices a fault, and a body that is not the one that was signed.
        let spoilt = judge(&[sent[2].replace("toolUseId", "toolUseID")]);
        spoilt[0]["faults"].to_string().has("toolUseID");
        assert_ne!(spoilt[0]["authorization"], expected[2]["authorization"]);
        judge(&[sent[2].replace(r#""gif""#, r#""bmp""#)])[0]["faults"].to_string().has("bmp");
    }
}

#[test]
#[ignore = "needs Python and the packages that .ci/run installs"]
fn botocore_reads_the_stream_of_the_fake() {
    let events = thinks_and_calls("read", &json!({ "file_path": "a.txt" }));
    let throttled = json!({ "throttlingException": { "message": "Slow down." } });
    for (sent, error) in
        [(events.clone(), Value::Null), ([&events[..3], &[throttled]].concat(), json!("throttlingException"))]
    {
        let bedrock = Bedrock::start([stream(&sent)]);
        let input = json!({ "url": bedrock.0.url(), "credentials": [ACCESS_KEY, SECRET_KEY, SESSION_TOKEN], "region": REGION });
        let whole = &sent[..sent.len() - usize::from(!error.is_null())];
        assert_eq!(python("bedrock.py", &input), json!({ "events": whole, "error": error }));
    }
}
