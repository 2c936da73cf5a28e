//! The `settings` service, and `agentDefaultModel.saveSelection`.

use std::fmt::Display;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Bridge, Methods, misuse};
use crate::agent::ScopeId;
use crate::base::{Code, Failure, Problem};
use crate::config::{Draft, Mask, Settings, SettingsFile};
use crate::services::defaults::DefaultModel;

const DEFAULT_MODEL: &str = "agent-default-model";

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Change {
    Set(Vec<String>, Value),
    Unset(Vec<String>),
}

fn settings(bridge: &Bridge) -> Result<Arc<Settings>, Failure> {
    Ok(bridge.host()?.scope.nearest().unwrap_or_default())
}

/// A problem quotes a line of the file, which may hold a key.
fn refusal(bridge: &Bridge, problem: &impl Display) -> Failure {
    let text = problem.to_string();
    bridge.host().map_or_else(|failure| failure, |host| misuse(Mask::new(&host.env).text(&text)))
}

fn open(bridge: &Bridge) -> Result<Draft, Failure> {
    SettingsFile::of(&bridge.host()?.env.home).draft(&[]).map_err(|problem| refusal(bridge, &problem))
}

/// Gives `false`, and writes nothing, if the file has changed since `draft` was opened.
fn save(bridge: &Bridge, draft: &Draft) -> Result<bool, Failure> {
    // qdsh must still start with what is written.
    Settings::parse(&draft.source).map_err(|problems| refusal(bridge, &problems))?;
    draft.write_if_current().map_err(|problem| refusal(bridge, &problem))
}

/// Every namespace in the file, unless it is still at the version that the caller knows.
fn read(bridge: &Arc<Bridge>, known: Option<String>) -> Result<Option<Value>, Failure> {
    let draft = open(bridge)?;
    let version = draft.version();
    if known.as_ref() == Some(&version) {
        return Ok(None);
    }
    let sections = || -> Result<Map<String, Value>, Problem> {
        let mut sections = Map::new();
        for entry in draft.source.parse()?.entries().iter().filter(|entry| !entry.value.is_null()) {
            let user: Value = entry.value.read("a setting")?;
            sections.insert(entry.key.clone(), json!({ "user": user, "at": entry.at.to_string() }));
        }
        Ok(sections)
    };
    let sections = sections().map_err(|problem| refusal(bridge, &problem))?;
    Ok(Some(json!({ "version": version, "sections": sections })))
}

/// Gives `false`, and writes nothing, unless the file is at `version`.
fn write(
    bridge: &Arc<Bridge>,
    (version, namespace, changes): (String, String, Vec<Change>),
) -> Result<bool, Failure> {
    let mut draft = open(bridge)?;
    if draft.version() != version {
        return Ok(false);
    }
    let before = draft.source.clone();
    for change in &changes {
        let (keys, value) = match change {
            Change::Set(keys, value) => (keys, Some(value)),
            Change::Unset(keys) => (keys, None),
        };
        let path = [std::slice::from_ref(&namespace), keys.as_slice()].concat();
        draft.set(&path, value).map_err(|problem| refusal(bridge, &problem))?;
    }
    let is_saved = save(bridge, &draft)?;
    if is_saved {
        settings(bridge)?.note_live_edit(&before.text, &draft.source.text);
    }
    Ok(is_saved)
}

fn save_default_model(
    bridge: &Arc<Bridge>,
    (scope, mut selection): (ScopeId, Map<String, Value>),
) -> Result<(), Failure> {
    let scope = bridge.scope(scope)?;
    let max_tokens = scope.service::<DefaultModel>().unwrap_or_default().route().max_tokens;
    selection.insert("maxTokens".to_owned(), json!(max_tokens));
    let model = DefaultModel::deserialize(Value::Object(selection.clone()))
        .map_err(|error| misuse(format!("the default model: {error}")))?;
    let route = model.route();
    // The user may store a key afterwards.
    match scope.provider(&route.provider)?.adapter.check(&route) {
        Err(failure) if !failure.is_account_error() => return Err(failure),
        _ => {}
    }
    loop {
        let mut draft = open(bridge)?;
        for key in ["provider", "model", "reasoningEffort"] {
            let path = [DEFAULT_MODEL, key].map(str::to_owned);
            draft.set(&path, selection.get(key)).map_err(|problem| refusal(bridge, &problem))?;
        }
        if save(bridge, &draft)? {
            bridge.host()?.scope.provide(Arc::new(model));
            return Ok(());
        }
    }
}

pub(super) fn define(methods: &mut Methods) {
    methods.now("settings.native", |bridge, ()| Ok(json!(settings(bridge)?.native())));
    methods.now("settings.claim", |bridge, namespace: String| {
        Ok(settings(bridge)?
            .claim(&namespace)
            .map(|(user, at)| json!({ "user": user, "at": at.to_string() })))
    });
    methods.now("settings.path", |bridge, ()| {
        Ok(SettingsFile::of(&bridge.host()?.env.home).path.to_string_lossy().into_owned())
    });
    methods.now("settings.checkWritable", |_, namespace: String| {
        if !Settings::is_native(&namespace) {
            return Ok(());
        }
        let message =
            format!("plugins cannot change `{namespace}`, which is qdsh's own; edit the settings file");
        Err(Failure::new(Code::from("SETTINGS_READ_ONLY".to_owned()), message))
    });
    methods.now("settings.read", read);
    methods.now("settings.write", write);
    methods.now("settings.saveDefaultModel", save_default_model);
}
