//! A model's Markdown as HTML that runs nothing and loads nothing.

use pulldown_cmark::{Alignment, CowStr, Event, LinkType, Options, Parser, Tag, TagEnd};

/// HTML is shown as text, an image becomes a link to it, and a link that is not to the web keeps only its words.
pub(super) fn to_html(markdown: &str) -> String {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut links_kept = Vec::new();
    let events = Parser::new_ext(markdown, options).filter_map(|event| {
        Some(match event {
            Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
            Event::Start(Tag::HtmlBlock) => Event::Start(Tag::Paragraph),
            Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::Paragraph),
            Event::Start(Tag::Link { dest_url, title, .. } | Tag::Image { dest_url, title, .. }) => {
                let is_web =
                    url::Url::parse(&dest_url).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
                links_kept.push(is_web);
                let link =
                    Tag::Link { link_type: LinkType::Inline, dest_url, title, id: CowStr::Borrowed("") };
                is_web.then_some(Event::Start(link))?
            }
            Event::End(TagEnd::Link | TagEnd::Image) => {
                links_kept.pop()?.then_some(Event::End(TagEnd::Link))?
            }
            // Alignment would be an inline style, which the page's policy forbids.
            Event::Start(Tag::Table(columns)) => {
                Event::Start(Tag::Table(vec![Alignment::None; columns.len()]))
            }
            event => event,
        })
    });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    html
}

#[cfg(test)]
mod tests {
    use super::to_html;

    #[test]
    fn markup_stays_text_and_only_web_links_survive() {
        let cases = [
            ("<script>x</script>", "<p>&lt;script&gt;x&lt;/script&gt;</p>"),
            ("a <img src=x> **b**", "<p>a &lt;img src=x&gt; <strong>b</strong></p>"),
            ("![seen](https://a.example/i.png)", r#"<p><a href="https://a.example/i.png">seen</a></p>"#),
            ("[a](JavaScript:x) [b](/api/runs) ![c](data:image/png,x)", "<p>a b c</p>"),
            ("[![in](x)](http://a.example)", r#"<p><a href="http://a.example">in</a></p>"#),
        ];
        for (markdown, html) in cases {
            assert_eq!(to_html(markdown).trim(), html);
        }
    }
}
