//! The `credentials` service.

use serde_json::json;

use super::{Methods, misuse};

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
        bridge
            .host()?
            .env
            .store_credential(&name, key.as_deref())
            .map_err(|problem| misuse(problem.to_string()))
    });
}
