//! The files behind the `storage` and `storageDomain` services.

use std::io;

use serde_json::json;

use super::methods::Request;
use super::{Bridge, Methods, misuse};
use crate::base::blocking::off_thread;
use crate::base::{Code, Failure};
use crate::services::storage::{Cursor, MAX_BYTES, UnitFile};

fn unit(bridge: &Bridge, name: &str) -> Result<UnitFile, Failure> {
    UnitFile::named(&bridge.host()?.env.home, name).map_err(misuse)
}

/// Not `Code::Storage`, which would stop a whole run as if its own logs could not be written.
fn failure(file: &UnitFile, verb: &str, error: &io::Error) -> Failure {
    Failure::new(Code::FsIoError, format!("cannot {verb} {}: {error}", file.path.display()))
}

async fn write(
    Request { bridge, .. }: Request,
    (name, cursor, header, lines): (String, Cursor, Option<String>, String),
) -> Result<Option<Cursor>, Failure> {
    let file = unit(&bridge, &name)?;
    off_thread(move || file.write(cursor, header, &lines).map_err(|error| failure(&file, "write", &error)))
        .await
}

pub(super) fn define(methods: &mut Methods) {
    methods.now("storage.describe", |bridge, name: String| {
        let (file, inherited) = (unit(bridge, &name)?, bridge.host()?.env.home.root().join("storages").join(&name));
        Ok(json!({
            "path": file.path.to_string_lossy(), "dshPath": inherited.to_string_lossy(), "maxBytes": MAX_BYTES,
        }))
    });
    methods.now("storage.read", |bridge, (name, cursor): (String, Cursor)| {
        let file = unit(bridge, &name)?;
        file.read_after(&cursor).map_err(|error| failure(&file, "read", &error))
    });
    methods.later("storage.write", write);
}
