//! A report as one HTML file, made of the views in `js/ui/page`. It loads nothing, and may run only its own script.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use sha2::{Digest, Sha256};

use super::Report;

const STYLE: &str = include_str!("../../../js/ui/page/page.css");

/// In dependency order. They are concatenated into one scope, so their top-level names must differ,
/// and an import must take one line and rename nothing.
const MODULES: [&str; 15] = [
    include_str!("../../../js/ui/page/words.js"),
    include_str!("../../../js/ui/page/format.js"),
    include_str!("../../../js/ui/page/dom.js"),
    include_str!("../../../js/ui/page/value.js"),
    include_str!("../../../js/ui/page/diff.js"),
    include_str!("../../../js/ui/page/checks.js"),
    include_str!("../../../js/ui/page/branch.js"),
    include_str!("../../../js/ui/page/summary.js"),
    include_str!("../../../js/ui/page/filter.js"),
    include_str!("../../../js/ui/page/grid.js"),
    include_str!("../../../js/ui/page/timeline.js"),
    include_str!("../../../js/ui/page/list.js"),
    include_str!("../../../js/ui/page/details.js"),
    include_str!("../../../js/ui/page/run.js"),
    include_str!("../../../js/ui/page/report.js"),
];

/// The text of an inline element, and its Content-Security-Policy hash. Browsers hash it with LF line ends.
fn inline<'a>(lines: impl Iterator<Item = &'a str>) -> (String, String) {
    let text = lines.collect::<Vec<_>>().join("\n");
    let hash = format!("'sha256-{}'", BASE64_STANDARD.encode(Sha256::digest(&text)));
    (text, hash)
}

impl Report<'_> {
    pub(crate) fn page(&self) -> serde_json::Result<String> {
        let (style, style_hash) = inline(STYLE.lines());
        let (script, script_hash) = inline(
            MODULES.iter().flat_map(|module| module.lines()).filter(|line| !line.starts_with("import ")),
        );
        // Without `<`, nothing in the data can end its element.
        let data = serde_json::to_string(self)?.replace('<', r"\u003c");
        Ok(format!(
            r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src {script_hash}; style-src {style_hash}; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>qdsh</title>
<style>{style}</style>
<script type="application/json" id="report">{data}</script>
<script type="module">{script}</script>
</head>
<body><noscript>This report needs JavaScript. <code>qdsh workflow show</code> prints it as text.</noscript></body>
</html>"#
        ))
    }
}
