//! Reads `catalog.txt`, which describes its own layout. Start-up reads only the line that names each provider.

use std::sync::LazyLock;

use anyhow::{Context, bail};
use serde_json::{Map, Value};

use super::compat::Compat;
use super::platform::Platform;
use super::profile::Api;
use crate::llm::{ModelInfo, Price, Quirks, Rates};

const TEXT: &str = include_str!("catalog.txt");
const NONE: &str = "-";

/// The providers that the first release had. Settings written for them keep their meaning.
const ORIGINAL: [&str; 3] = ["openai", "anthropic", "openrouter"];

pub(crate) struct Row {
    pub name: &'static str,
    pub address: Option<&'static str>,
    pub key: Option<&'static str>,
    protocol: &'static str,
    /// The indented lines, not yet parsed.
    body: &'static str,
}

/// A row with its indented lines parsed.
pub(crate) struct Details {
    pub(super) api: Api,
    pub(super) platform: Option<Platform>,
    pub(super) quirks: Quirks,
    pub(super) default_effort: Option<&'static str>,
    /// What is assumed of a model that is not listed.
    pub context_window: Option<u64>,
    pub(super) takes_images: bool,
    pub models: Vec<Listed>,
}

pub(crate) struct Listed {
    /// Its `max_tokens` is the model's output limit.
    pub info: ModelInfo,
    /// The effort `off` is sent as "none".
    pub(super) off_is_sent: bool,
    pub(super) default_effort: Option<&'static str>,
    pub(super) compat: Compat,
}

pub(super) fn rows() -> &'static [Row] {
    static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| {
        let sections = TEXT.split("\n\n").filter(|section| !section.starts_with('#'));
        sections.map(|section| Row::read(section).expect("the catalogue names each provider")).collect()
    });
    &ROWS
}

pub(crate) fn row(name: &str) -> Option<&'static Row> {
    rows().iter().find(|row| row.name == name)
}

/// The day on which the limits and prices held.
pub(crate) fn date() -> &'static str {
    TEXT.lines().find_map(|line| line.strip_prefix("# Figures as of ")).expect("the catalogue has a date")
}

impl Row {
    fn read(section: &'static str) -> Option<Self> {
        let (line, body) = section.split_once('\n')?;
        let mut words = line.split_ascii_whitespace();
        let (name, address, key, protocol) = (words.next()?, words.next()?, words.next()?, words.next()?);
        Some(Self { name, address: given(address), key: given(key), protocol, body })
    }

    pub(super) fn is_original(&self) -> bool {
        ORIGINAL.contains(&self.name)
    }

    pub(super) fn platform(&self) -> Option<Platform> {
        let name = self.body.split_ascii_whitespace().find_map(|word| word.strip_prefix("platform="))?;
        serde_json::from_value(name.into()).ok()
    }

    pub(crate) fn details(&self) -> anyhow::Result<Details> {
        self.parse().with_context(|| format!("the catalogue's row `{}` is not valid", self.name))
    }

    fn parse(&self) -> anyhow::Result<Details> {
        let (mut options, mut models) = (Options::default(), Vec::new());
        for line in self.body.lines().map(str::trim).filter(|line| !line.starts_with('#')) {
            match line.strip_prefix("with ") {
                Some(words) => options.add(words.split_ascii_whitespace())?,
                None => models.push(listed(line).with_context(|| line.to_owned())?),
            }
        }
        if let Some(name) = options.take("modelsOf") {
            models = row(name).context("`modelsOf` names no provider")?.parse()?.models;
        }
        if options.take("prices") == Some("none") {
            models.iter_mut().for_each(|model| model.info.price = None);
        }
        let api: Api = serde_json::from_value(self.protocol.into())?;
        let quirks = options.take("quirks").map_or(Ok(api.plain_quirks()), named_quirks)?;
        Ok(Details {
            api,
            platform: options.take("platform").map(|name| serde_json::from_value(name.into())).transpose()?,
            default_effort: options.take("reasoning"),
            context_window: options.take("context").map(str::parse).transpose()?,
            takes_images: options.take("input") == Some("image"),
            models,
            quirks: options.into_compat()?.apply(quirks)?,
        })
    }
}

fn named_quirks(name: &str) -> anyhow::Result<Quirks> {
    Ok(match name {
        "anthropic" => Quirks::ANTHROPIC,
        "codex" => Quirks::CODEX,
        "deepseek" => Quirks::DEEPSEEK,
        "gemini" => Quirks::GEMINI,
        "openai" => Quirks::OPENAI_RESPONSES,
        "openrouter" => Quirks::OPENROUTER,
        _ => bail!("there are no quirks named `{name}`"),
    })
}

fn listed(line: &'static str) -> anyhow::Result<Listed> {
    let words: Vec<_> = line.split_ascii_whitespace().collect();
    let &[id, context, output, input, efforts, price, ref rest @ ..] = words.as_slice() else {
        bail!("a column is missing")
    };
    let mut options = Options::default();
    options.add(rest.iter().copied())?;
    let long_prompt = match options.take("above").and_then(|above| above.split_once(':')) {
        Some((tokens, price)) => Some((tokens.parse()?, rates(price)?)),
        None => None,
    };
    let efforts: Vec<_> = given(efforts).into_iter().flat_map(|efforts| efforts.split(',')).collect();
    let info = ModelInfo {
        id: id.to_owned(),
        context_window: context.parse()?,
        max_tokens: output.parse()?,
        takes_images: input == "image",
        output_limit: Some(output.parse()?),
        efforts: efforts.iter().map(|effort| effort.replace("none", "off")).collect(),
        price: given(price).map(rates).transpose()?.map(|rates| Price { rates, long_prompt }),
    };
    Ok(Listed {
        info,
        off_is_sent: efforts.contains(&"none"),
        default_effort: options.take("reasoning"),
        compat: options.into_compat()?,
    })
}

fn rates(text: &str) -> anyhow::Result<Rates> {
    let figures = text.split('/').map(str::parse).collect::<Result<Vec<f64>, _>>()?;
    let &[input, output, ref cache @ ..] = figures.as_slice() else { bail!("a price is input/output") };
    let cache = |index: usize| cache.get(index).copied().unwrap_or(input);
    Ok(Rates { input, output, cache_read: cache(0), cache_write: cache(1) })
}

fn given(word: &str) -> Option<&str> {
    (word != NONE).then_some(word)
}

#[derive(Default)]
struct Options(Vec<(&'static str, &'static str)>);

impl Options {
    fn add(&mut self, words: impl Iterator<Item = &'static str>) -> anyhow::Result<()> {
        for word in words {
            self.0.push(word.split_once('=').context("an option is NAME=VALUE")?);
        }
        Ok(())
    }

    fn take(&mut self, name: &str) -> Option<&'static str> {
        let index = self.0.iter().position(|&(given, _)| given == name)?;
        Some(self.0.remove(index).1)
    }

    /// The options that are left are `compat` switches.
    fn into_compat(self) -> anyhow::Result<Compat> {
        let value = |text: &str| text.parse::<bool>().map_or_else(|_| Value::from(text), Value::from);
        let switches: Map<_, _> = self.0.iter().map(|&(name, text)| (name.to_owned(), value(text))).collect();
        Ok(serde_json::from_value(switches.into())?)
    }
}
