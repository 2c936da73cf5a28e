//! Fetches one commit as a tarball. Nothing is checked out, so no hook or filter runs and no submodule is fetched.

use std::path::Path;
use std::process::Stdio;
use std::{fs, io};

use tokio::io::AsyncReadExt;
use tokio::process::Command;
use url::Url;

use super::files::{MAX_BYTES, too_large};
use super::source::Repository;
use crate::base::{Environment, Problem, os};
use crate::sandbox;

/// Overrides the repository's own `.gitattributes`.
const ATTRIBUTES: &str = "* -filter -export-ignore -export-subst -ident -text\n";
/// Removed from git's environment: when qdsh runs in a git hook or alias, they point at the user's own repository.
const REPOSITORY_VARS: [&str; 5] =
    ["GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR", "GIT_NAMESPACE"];

pub(super) async fn archive(env: &Environment, repository: &Repository) -> Result<Vec<u8>, Problem> {
    let shown = shown(repository);
    download(env, repository).await.map_err(|error| Problem::new(format!("cannot fetch {shown}: {error}")))
}

/// The address without a password.
pub(super) fn shown(repository: &Repository) -> String {
    Url::parse(&repository.url).map_or_else(|_| repository.url.clone(), |url| super::download::shown(&url))
}

async fn download(env: &Environment, repository: &Repository) -> io::Result<Vec<u8>> {
    let Repository { url, reference, folder, .. } = repository;
    let scratch = tempfile::tempdir()?;
    let git = async |args: &[&str]| run(env, scratch.path(), args).await;
    git(&["init", "--quiet", "--bare", "--template="]).await?;
    fs::create_dir_all(scratch.path().join("info"))?;
    fs::write(scratch.path().join("info/attributes"), ATTRIBUTES)?;
    let commit = match git(&["fetch", "--quiet", "--depth=1", "--no-tags", "--", url, reference]).await {
        Ok(_) => "FETCH_HEAD",
        // Servers cannot fetch by an abbreviated hash, and some not by any hash, so fetch every branch and tag.
        Err(_) if reference.chars().all(|c| c.is_ascii_hexdigit()) => {
            git(&["fetch", "--quiet", "--tags", "--", url, "+refs/heads/*:refs/heads/*"]).await?;
            reference
        }
        Err(error) => return Err(error),
    };
    git(&["archive", "--format=tar", "--prefix=package/", &format!("{commit}:{folder}")]).await
}

async fn run(env: &Environment, dir: &Path, args: &[&str]) -> io::Result<Vec<u8>> {
    let mut child = Command::new("git")
        .args(["-c", os::NO_GIT_HOOKS, "-c", "gc.auto=0", "-c", "maintenance.auto=false"])
        .args(if os::WINDOWS { &["-c", "core.longpaths=true"][..] } else { &[] })
        .args(args)
        .current_dir(dir)
        .env_clear()
        .envs(
            env.inherited()
                .filter(|(name, _)| !REPOSITORY_VARS.contains(&&*os::var_name(&name.to_string_lossy()))),
        )
        .env("GIT_DIR", dir)
        .env("GIT_ALLOW_PROTOCOL", env.var("GIT_ALLOW_PROTOCOL").unwrap_or("file:git:http:https:ssh"))
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .map_err(|error| io::Error::other(format!("cannot run git: {error}")))?;
    sandbox::end_with_qdsh(&child)?;
    let mut stdout = child.stdout.take().expect("stdout is piped").take(MAX_BYTES + 1);
    let read = async {
        let mut bytes = Vec::new();
        if stdout.read_to_end(&mut bytes).await? as u64 > MAX_BYTES { Err(too_large()) } else { Ok(bytes) }
    };
    let (bytes, output) = tokio::try_join!(read, child.wait_with_output())?;
    if !output.status.success() {
        return Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim()));
    }
    Ok(bytes)
}
