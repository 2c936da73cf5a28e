//! `qdsh models`: the models that the providers know by name, and which providers have a credential.

use std::sync::Arc;

use console::Alignment::{Left, Right};
use indexmap::IndexSet;
use serde_json::{Value, json};

use super::{App, Error, Exit, table, terminal};
use crate::agent::Scope;
use crate::features::providers::catalog;
use crate::harness::Choices;
use crate::llm::{ModelInfo, Provider, Rates};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  qdsh models\n  qdsh models anthropic\n  qdsh models kimi k3 --json")]
pub(super) struct Args {
    /// A provider's name, or words that PROVIDER/MODEL must all contain
    #[arg(value_name = "WORD")]
    words: Vec<String>,
    /// List only this provider
    #[arg(long, value_name = "NAME")]
    provider: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

struct Listing {
    provider: Arc<Provider>,
    /// Why it cannot be used yet.
    obstacle: Option<String>,
    models: Vec<ModelInfo>,
}

pub(super) async fn run(app: &App, args: Args) -> Result<Exit, Error> {
    app.with_harness(async |harness| {
        let spec = harness.spec(&Choices::default()).await?;
        let listings = find(&spec.preset.scope, &args)?;
        if args.json {
            let providers: Vec<_> = listings.iter().map(as_json).collect();
            terminal::print(&format!("{:#}", json!({ "date": catalog::date(), "providers": providers })))?;
        } else if listings.is_empty() {
            let message =
                format!("no listed model matches `{}`; an unlisted one still works", args.words.join(" "));
            return Err(Error::new(Exit::Failed, message));
        } else {
            terminal::print(&as_text(&listings))?;
        }
        Ok(Exit::Done)
    })
    .await
}

/// The providers that can be used come first.
fn find(scope: &Scope, Args { words, provider, .. }: &Args) -> Result<Vec<Listing>, Error> {
    let mut names: IndexSet<_> = scope.all::<Arc<Provider>>().iter().map(|it| it.name.clone()).collect();
    let mut words: Vec<_> =
        words.iter().flat_map(|it| it.split_whitespace()).map(str::to_lowercase).collect();
    if let Some(name) = provider {
        names = [name.clone()].into();
    } else if let Some(name) = names.iter().find(|name| words.first() == Some(&name.to_lowercase())).cloned()
    {
        words.remove(0);
        names = [name].into();
    }
    let mut listings = Vec::new();
    for name in names {
        let provider = scope.provider(&name).map_err(Error::usage)?;
        let matches = |id: &str| {
            let full = format!("{name}/{id}").to_lowercase();
            words.iter().all(|word| full.contains(word))
        };
        let mut models = provider.adapter.models();
        let obstacle = provider.check_model(models.first().map_or("any", |model| &model.id)).err();
        let obstacle = obstacle.filter(|failure| failure.is_account_error()).map(|failure| failure.message);
        models.retain(|model| matches(&model.id));
        if !models.is_empty() || matches("") {
            listings.push(Listing { provider, obstacle, models });
        }
    }
    listings.sort_by_key(|listing| listing.obstacle.is_some());
    Ok(listings)
}

fn as_json(Listing { provider, obstacle, models }: &Listing) -> Value {
    let model = |model: &ModelInfo| {
        let long_prompt = model.price.and_then(|price| price.long_prompt);
        json!({
            "id": model.id,
            "contextWindow": model.context_window,
            "maxTokens": output(model),
            "input": inputs(model),
            "efforts": model.efforts,
            "cost": model.price.map(|price| price.rates),
            "longPrompt": long_prompt.map(|(tokens, rates)| json!({ "above": tokens, "cost": rates })),
        })
    };
    json!({
        "name": provider.name,
        "credential": provider.adapter.key_name(),
        "ready": obstacle.is_none(),
        "problem": obstacle,
        "models": models.iter().map(model).collect::<Vec<_>>(),
    })
}

fn as_text(listings: &[Listing]) -> String {
    let columns = [
        ("MODEL", Left),
        ("CONTEXT", Right),
        ("OUTPUT", Right),
        ("INPUT", Left),
        ("$IN", Right),
        ("$OUT", Right),
        ("$CACHED", Right),
        ("EFFORTS", Left),
    ];
    let row = |model: &ModelInfo| {
        let price =
            |rate: fn(Rates) -> f64| model.price.map_or("?".to_owned(), |it| rate(it.rates).to_string());
        [
            model.id.clone(),
            model.context_window.to_string(),
            output(model).to_string(),
            inputs(model).join(","),
            price(|rates| rates.input),
            price(|rates| rates.output),
            price(|rates| rates.cache_read),
            model.efforts.join(","),
        ]
    };
    let mut lines = Vec::new();
    for Listing { provider, obstacle, models } in listings {
        let state = match (obstacle, provider.adapter.key_name()) {
            (Some(obstacle), _) => obstacle.clone(),
            (None, Some(source)) => format!("has a key ({source})"),
            (None, None) => "needs no key".to_owned(),
        };
        lines.push(terminal::one_line(&format!("{}: {state}", provider.name)));
        lines.push(if models.is_empty() {
            "  It lists no models, and takes any name.\n".to_owned()
        } else {
            terminal::indented(&table::lines(columns, models.iter().map(row)).join("\n")) + "\n"
        });
    }
    lines.push(format!(
        "Prices are in dollars per million tokens. The built-in figures are of {}.",
        catalog::date()
    ));
    lines.push("Choose a model with --model PROVIDER/MODEL.".to_owned());
    lines.join("\n")
}

fn output(model: &ModelInfo) -> u64 {
    model.output_limit.unwrap_or(model.max_tokens)
}

fn inputs(model: &ModelInfo) -> &'static [&'static str] {
    if model.takes_images { &["text", "image"] } else { &["text"] }
}
