//! The `credentials` service.

use serde_json::{Value, json};

use super::{Methods, misuse};
use crate::config::{read_records, write_record};

pub(super) fn define(methods: &mut Methods) {
    methods.now("credentials.resolve", |bridge, name: String| {
        let env = &bridge.host()?.env;
        Ok(env.find_credential(&name).map(|(value, file)| {
            let source = match file {
                None => "env",
                Some(file) if file == env.home.credentials() => "file",
                Some(file) if file == env.home.dotenv() => "user-env",
                Some(_) => "project-env",
            };
            json!({ "value": value, "source": source })
        }))
    });
    methods.now("credentials.store", |bridge, (name, key): (String, Option<String>)| {
        bridge.host()?.env.store_credential(&name, key.as_deref()).map_err(misuse)
    });
    methods.now("credentials.file", |bridge, ()| {
        Ok(bridge.host()?.env.home.credentials().to_string_lossy().into_owned())
    });
    methods.now("credentials.records", |bridge, ()| {
        read_records(&bridge.host()?.env.home.credentials()).map_err(misuse)
    });
    methods.now("credentials.storeRecord", |bridge, (key, record): (String, Option<Value>)| {
        write_record(&bridge.host()?.env.home.credentials(), &key, record.as_ref()).map_err(misuse)
    });
}
