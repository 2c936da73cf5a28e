//! HTML as Markdown.

use std::collections::HashMap;
use std::sync::LazyLock;

use htmd::HtmlToMarkdown;
use htmd::node::Node;
use htmd::options::{BulletListMarker, Options};
use regex::Regex;

/// The converter recurses, and the parser's time grows with the square of the depth.
const MAX_DEPTH: usize = 200;
const SKIPPED: [&str; 7] = ["script", "style", "noscript", "template", "svg", "iframe", "canvas"];
/// Elements that need no end tag.
const UNPAIRED: &str = "area base br col dd dt embed hr img input li link meta option p param source \
    tbody td th thead tr track wbr";

/// `None` for a page that is nested too deeply. It may take a while.
pub(super) fn convert(html: &str) -> Option<String> {
    if looks_too_deep(html) {
        return None;
    }
    let options = Options {
        bullet_list_marker: BulletListMarker::Dash,
        ul_bullet_spacing: 1,
        ol_number_spacing: 1,
        ..Options::default()
    };
    let converter = HtmlToMarkdown::builder().options(options).skip_tags(SKIPPED.into()).build();
    let tree = converter.html_to_tree(html).ok()?;
    fits(&tree.root(), MAX_DEPTH).then(|| converter.convert(&tree).ok())?
}

fn fits(node: &Node<'_>, depth: usize) -> bool {
    depth > 0 && node.children().iter().all(|child| fits(&child, depth - 1))
}

/// A cheap estimate from the tags alone, to reject a page before parsing it. `fits` checks the exact depth.
fn looks_too_deep(html: &str) -> bool {
    static TAG: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s)<!--.*?-->|<script.*?</script>|<svg.*?</svg>|<(?<end>/)?(?<name>[a-z][a-z0-9-]*)")
            .expect("the pattern is valid")
    });
    let html = html.to_ascii_lowercase();
    let mut open = HashMap::<&str, usize>::new();
    let mut depth = 0;
    TAG.captures_iter(&html).any(|tag| {
        let Some(name) = tag.name("name").map(|name| name.as_str()) else { return false };
        let count = open.entry(name).or_default();
        if tag.name("end").is_none() && !UNPAIRED.split(' ').any(|unpaired| unpaired == name) {
            (*count, depth) = (*count + 1, depth + 1);
        } else if *count > 0 {
            (*count, depth) = (*count - 1, depth - 1);
        }
        // Allow a wide margin, since pages often leave tags open that the parser closes implicitly.
        depth > 5 * MAX_DEPTH
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn depth_is_limited_and_length_is_not() {
        for nest in ["<div>", "<blockquote>", "<b>", "<ul><li>"] {
            let levels = (MAX_DEPTH - 10) / nest.matches('<').count();
            assert!(convert(&(nest.repeat(levels) + "x")).unwrap().contains('x'));
            assert_eq!(convert(&nest.repeat(MAX_DEPTH)), None);
            assert!(looks_too_deep(&nest.repeat(10_000)));
        }
        assert!(convert(&"<p>a<br><b>b</b>".repeat(2000)).is_some());
    }
}
