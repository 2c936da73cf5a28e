//! Links in the documentation.

use std::fs;
use std::path::Path;

use regex::Regex;

#[test]
fn links_between_the_docs_lead_somewhere() {
    let (root, link) =
        (Path::new(env!("CARGO_MANIFEST_DIR")), Regex::new(r"\]\(([\w./-]+)(?:#[^)]*)?\)").unwrap());
    let entries =
        [root.to_owned(), root.join("docs")].into_iter().flat_map(|folder| fs::read_dir(folder).unwrap());
    let mut broken = Vec::new();
    for page in entries
        .flatten()
        .map(|entry| entry.path())
        .filter(|path| path.extension().is_some_and(|it| it == "md"))
    {
        let text = fs::read_to_string(&page).unwrap();
        let dead = link.captures_iter(&text).filter(|found| !page.with_file_name(&found[1]).exists());
        broken.extend(dead.map(|found| format!("{}: {}", page.display(), &found[1])));
    }
    assert_eq!(broken, Vec::<String>::new());
}
