//! Links in the documentation.

use std::fs;
use std::path::Path;

use regex::Regex;
use walkdir::WalkDir;

/// Whether a heading of the page has this anchor, as GitHub makes them.
fn has_anchor(page: &Path, anchor: &str) -> bool {
    let anchor_of = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && c != '-' && c != '_', "")
    };
    fs::read_to_string(page).unwrap().lines().any(|line| line.starts_with('#') && anchor_of(line) == anchor)
}

#[test]
fn links_between_the_docs_lead_somewhere() {
    let (root, link) =
        (Path::new(env!("CARGO_MANIFEST_DIR")), Regex::new(r"\]\(([\w./-]*)(?:#([^)]*))?\)").unwrap());
    let entries = WalkDir::new(root).max_depth(1).into_iter().chain(WalkDir::new(root.join("docs")));
    let mut broken = Vec::new();
    for page in entries
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.extension().is_some_and(|it| it == "md"))
    {
        for found in link.captures_iter(&fs::read_to_string(&page).unwrap()) {
            let target = if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            if !target.exists() || found.get(2).is_some_and(|anchor| !has_anchor(&target, anchor.as_str())) {
                broken.push(format!("{}: {}", page.display(), &found[0]));
            }
        }
    }
    assert_eq!(broken, Vec::<String>::new());
}

#[test]
fn the_manual_lists_every_page() {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs");
    let index = fs::read_to_string(docs.join("README.md")).unwrap();
    let unlisted: Vec<String> = WalkDir::new(&docs)
        .into_iter()
        .map(|entry| entry.unwrap().path().strip_prefix(&docs).unwrap().to_string_lossy().replace('\\', "/"))
        .filter(|page| page.ends_with(".md") && page != "README.md" && !index.contains(&format!("]({page})")))
        .collect();
    assert_eq!(unlisted, Vec::<String>::new());
}
