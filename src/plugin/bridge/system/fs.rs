//! The native `fs` service, for plugins.

use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::bytes::Base64;
use super::sandbox::Caller;
use crate::base::{Code, Failure, expand_tilde, os};
use crate::plugin::bridge::methods::Request;
use crate::plugin::bridge::{Bridge, Methods, misuse};
use crate::services::fs::{Disk, Expect, Fs, MAX_WHOLE_BYTES, Target, TextEdit, describe};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct GivenTarget {
    target_key: PathBuf,
    display_path: String,
}

/// The native file system, even if a plugin replaces it, because that plugin may be the caller.
fn disk(bridge: &Bridge, caller: &Caller) -> Result<Arc<Disk>, Failure> {
    bridge.scope(caller.scope)?.service().ok_or_else(|| misuse("no row provides the `fs` service"))
}

/// Resolves the target again: the policy needs a path without symlinks, and a plugin's may be stale or forged.
async fn locate(
    bridge: &Bridge,
    caller: &Caller,
    given: GivenTarget,
) -> Result<(Arc<dyn Fs>, Target), Failure> {
    let disk = disk(bridge, caller)?;
    let target = disk.resolve(&given.target_key.to_string_lossy(), &bridge.host()?.env.cwd).await?;
    Ok((disk, Target { shown: given.display_path, ..target }))
}

#[derive(Deserialize)]
struct Range {
    offset: u64,
    length: u64,
}

async fn read_range(
    Request { bridge, .. }: Request,
    (caller, target, Range { offset, length }): (Caller, GivenTarget, Range),
) -> Result<Base64, Failure> {
    let (fs, target) = locate(&bridge, &caller, target).await?;
    let info = fs.stat_file(&target).await?.ok_or_else(|| target.not_found())?;
    if length.min(info.size.saturating_sub(offset)) > MAX_WHOLE_BYTES {
        return Err(target.too_large().into());
    }
    let mut file = Disk::open_file(&target, &caller.read_policy(&bridge)?)?;
    let bytes = target.blocking(move || {
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(offset))?;
        file.take(length.min(MAX_WHOLE_BYTES)).read_to_end(&mut bytes).map(|_| bytes)
    });
    Ok(Base64(bytes.await?))
}

async fn list(
    Request { bridge, .. }: Request,
    (caller, folder): (Caller, GivenTarget),
) -> Result<Vec<Value>, Failure> {
    let (_, folder) = locate(&bridge, &caller, folder).await?;
    let path = folder.real.clone();
    let entries = folder.blocking(move || {
        let mut paths = path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
        paths.sort_unstable();
        let show = |path: PathBuf| {
            // A dangling symlink is listed too.
            let (real, info) = (os::canonicalize(&path), os::FileInfo::at(&path).ok().as_ref().map(describe));
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            json!({ "name": name, "targetKey": real.as_ref().unwrap_or(&path).to_string_lossy(), "info": info })
        };
        Ok(paths.into_iter().map(show).collect())
    });
    Ok(entries.await?)
}

pub(super) fn define(methods: &mut Methods) {
    methods.now("fs.base", |bridge, caller: Caller| {
        let base = disk(bridge, &caller)?.base.clone();
        Ok(base.unwrap_or(caller.read_policy(bridge)?.workspace).to_string_lossy().into_owned())
    });
    methods.now("fs.expandTilde", |_, path: PathBuf| Ok(expand_tilde(&path).to_string_lossy().into_owned()));
    methods.later("fs.resolve", async |Request { bridge, .. }, (caller, target): (Caller, _)| {
        Ok(locate(&bridge, &caller, target).await?.1.real.to_string_lossy().into_owned())
    });
    methods.later("fs.stat", async |Request { bridge, .. }, (caller, target): (Caller, _)| {
        let stat = async {
            let (fs, target) = locate(&bridge, &caller, target).await?;
            Ok::<_, Failure>(fs.stat(&target).await?)
        };
        stat.await
            .or_else(|failure| if failure.code == Code::FsNotDirectory { Ok(None) } else { Err(failure) })
    });
    methods.later("fs.lstat", async |_, (_, given): (Caller, GivenTarget)| {
        let target = Target { real: given.target_key, shown: given.display_path };
        match os::FileInfo::at_link(&target.real).map_err(|error| target.io_error(&error)) {
            Ok(file) => Ok(Some((describe(&file), file.kind.is_symlink()))),
            Err(error) if matches!(error.code, Code::FsNotFound | Code::FsNotDirectory) => Ok(None),
            Err(error) => Err(error.into()),
        }
    });
    methods.later("fs.readByteRange", read_range);
    methods.later("fs.listDir", list);
    methods.later("fs.readText", async |Request { bridge, .. }, (caller, target): (Caller, _)| {
        let (fs, target) = locate(&bridge, &caller, target).await?;
        Ok(fs.read_text(&target, &caller.read_policy(&bridge)?).await?)
    });
    methods.later(
        "fs.writeText",
        async |Request { bridge, .. },
               (caller, target, content, expect): (Caller, _, String, Option<Expect>)| {
            let (fs, target) = locate(&bridge, &caller, target).await?;
            Ok(fs.write_text(&target, content, expect, &caller.policy(&bridge)?).await?)
        },
    );
    methods.later(
        "fs.editText",
        async |Request { bridge, .. },
               (caller, target, edit, expect): (Caller, _, TextEdit, Option<Expect>)| {
            let (fs, target) = locate(&bridge, &caller, target).await?;
            Ok(fs.edit_text(&target, edit, expect, &caller.policy(&bridge)?).await?)
        },
    );
}
