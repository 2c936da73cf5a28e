//! A report as one HTML file, made of the views in `js/ui/page`. It loads nothing, and may run only its own script.

use std::io::{self, Write};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use sha2::{Digest, Sha256};

use super::Report;

const STYLE: &str = include_str!("../../../js/ui/page/page.css");

/// In dependency order. They are concatenated into one scope, so their top-level names must differ,
/// and an import must take one line and rename nothing.
const MODULES: &[&str] = &[
    include_str!("../../../js/ui/page/words.js"),
    include_str!("../../../js/ui/page/format.js"),
    include_str!("../../../js/ui/page/render.js"),
    include_str!("../../../js/ui/page/dom.js"),
    include_str!("../../../js/ui/page/value.js"),
    include_str!("../../../js/ui/page/section.js"),
    include_str!("../../../js/ui/page/causes.js"),
    include_str!("../../../js/ui/page/diff.js"),
    include_str!("../../../js/ui/page/checks.js"),
    include_str!("../../../js/ui/page/branch.js"),
    include_str!("../../../js/ui/page/summary.js"),
    include_str!("../../../js/ui/page/trouble.js"),
    include_str!("../../../js/ui/page/filter.js"),
    include_str!("../../../js/ui/page/grid.js"),
    include_str!("../../../js/ui/page/timeline.js"),
    include_str!("../../../js/ui/page/list.js"),
    include_str!("../../../js/ui/page/log.js"),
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
    pub(crate) fn write_page(&self, out: &mut dyn Write) -> io::Result<()> {
        let (style, style_hash) = inline(STYLE.lines());
        let (script, script_hash) = inline(
            MODULES.iter().flat_map(|module| module.lines()).filter(|line| !line.starts_with("import ")),
        );
        write!(
            out,
            r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src {script_hash}; style-src {style_hash}; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>qdsh</title>
<style>{style}</style>
<script type="application/json" id="report">"#
        )?;
        serde_json::to_writer(WithoutTags(out), self)?;
        write!(
            out,
            r#"</script>
<script type="module">{script}</script>
</head>
<body><noscript>This report needs JavaScript. <code>qdsh workflow show</code> prints it as text.</noscript></body>
</html>"#
        )
    }
}

/// Escapes each `<` in JSON, so that nothing in the data can end its element.
struct WithoutTags<'a>(&'a mut dyn Write);

impl Write for WithoutTags<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match memchr::memchr(b'<', bytes) {
            Some(0) => self.0.write_all(br"\u003c").map(|()| 1),
            end => self.0.write(&bytes[..end.unwrap_or(bytes.len())]),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
