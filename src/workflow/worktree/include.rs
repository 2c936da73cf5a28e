//! The ignored files of the user's checkout that are copied into each worktree.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use super::git::{fields, path_of};
use super::repository::Repository;

/// Names such files, in the syntax of `.gitignore`.
const INCLUDE_FILE: &str = ".worktreeinclude";
const SKILL_FOLDERS: [&str; 2] = [".dsh/skills", ".agents/skills"];
const LIST_IGNORED: [&str; 5] = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard"];

/// With `instruction_files`, it adds the files of those names, and the project's skills.
pub(super) async fn find_included(
    repository: &Repository,
    instruction_files: Option<&[String]>,
) -> io::Result<Arc<[PathBuf]>> {
    let (Repository { git, top, .. }, mut paths) = (repository, Vec::new());
    if top.join(INCLUDE_FILE).is_file() {
        let named =
            git.run(&["ls-files", "-z", "--others", "--ignored", "--exclude-from", INCLUDE_FILE]).await?;
        paths.extend(
            fields(&git.ask(&["check-ignore", "-z", "--stdin"], Some(&named)).await?.stdout).map(path_of),
        );
    }
    if let Some(names) = instruction_files {
        // `--directory` keeps git out of folders such as `node_modules`.
        let ignored = git.run(&[&LIST_IGNORED[..], &["--directory"]].concat()).await?;
        paths.extend(
            fields(&ignored).map(path_of).filter(|path| names.iter().any(|name| path.ends_with(name))),
        );
        paths.extend(
            fields(&git.run(&[&LIST_IGNORED[..], &["--"], &SKILL_FOLDERS].concat()).await?).map(path_of),
        );
    }
    Ok(paths.into_iter().filter(|path| !git.is_secret(&top.join(path))).collect())
}
