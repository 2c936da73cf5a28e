//! Modules depend on each other only in the order that `src/lib.rs` documents.

use std::fs;
use std::path::Path;

use regex::Regex;

#[test]
fn modules_use_only_those_that_the_crate_lists_below_them() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (listed, used) =
        (Regex::new(r"(?m)^//! \| `(\w+)`").unwrap(), Regex::new(r"\bcrate::(\w+|\{)").unwrap());
    let map = fs::read_to_string(source.join("lib.rs")).unwrap();
    let order: Vec<_> = listed.captures_iter(&map).map(|found| found[1].to_owned()).collect();
    let mut faults = Vec::new();
    for folder in fs::read_dir(&source).unwrap().flatten().filter(|entry| entry.path().is_dir()) {
        let rank = order.iter().position(|name| folder.file_name() == **name);
        let allowed =
            &order[rank.unwrap_or_else(|| panic!("lib.rs does not list {:?}", folder.file_name()))..];
        let files = walkdir::WalkDir::new(folder.path()).into_iter().flatten();
        for file in files.filter(|file| file.path().extension().is_some_and(|extension| extension == "rs")) {
            let text = fs::read_to_string(file.path()).unwrap();
            let upward =
                used.captures_iter(&text).filter(|found| !allowed.iter().any(|name| *name == found[1]));
            faults.extend(upward.map(|found| format!("{} uses {}", file.path().display(), &found[0])));
        }
    }
    assert_eq!(faults, Vec::<String>::new());
}
