//! Which AWS region a request is for, and that region's address.

use url::Url;

use crate::base::{Code, Failure};
use crate::features::providers::outgoing::is_host_label;

/// As in dsh.
pub(super) const DEFAULT: &str = "us-east-1";

/// An address or a model's ARN that names a region works in no other, so they come before `configured`.
pub(super) fn choose(url: &Url, ignores_host: bool, configured: Option<&str>) -> Result<String, Failure> {
    let labels =
        url.host_str().filter(|host| !ignores_host && host.contains(".amazonaws.")).unwrap_or_default();
    let of_host = labels.split('.').skip_while(|label| !label.starts_with("bedrock-runtime")).nth(1);
    let of_arn = url.path().rsplit_once("/model/arn%3A").and_then(|(_, arn)| arn.split("%3A").nth(2));
    let region = of_host.or(of_arn.filter(|region| !region.is_empty())).or(configured).unwrap_or(DEFAULT);
    if !is_host_label(region) {
        let message = format!("{region:?} is not an AWS region; use a name such as {DEFAULT}");
        return Err(Failure::new(Code::InvalidRequest, message));
    }
    Ok(region.to_ascii_lowercase())
}

pub(super) fn host(region: &str) -> String {
    let domain = match region.split('-').next() {
        Some("cn") => "amazonaws.com.cn",
        Some("eusc") => "amazonaws.eu",
        _ => "amazonaws.com",
    };
    format!("bedrock-runtime.{region}.{domain}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_region_has_a_host_and_a_given_host_names_its_region() {
        let region = |host: &str, ignores_host| {
            choose(&format!("https://{host}/model/m").parse().unwrap(), ignores_host, Some("US-West-2"))
                .unwrap()
        };
        assert_eq!(host("eu-west-1"), "bedrock-runtime.eu-west-1.amazonaws.com");
        assert_eq!(region(&host("eusc-de-east-1"), false), "eusc-de-east-1");
        assert_eq!(region("vpce-1.bedrock-runtime.eu-west-1.vpce.amazonaws.com", false), "eu-west-1");
        assert_eq!(region("bedrock-runtime.corp.example", false), "us-west-2");
        assert_eq!(region(&host(DEFAULT), true), "us-west-2");
    }
}
