//! What a line from the user means: one of the chat's own commands, or something for the conversation.

use std::ops::ControlFlow;
use std::path::Path;

use console::{measure_text_width, style};

use super::completion::Menu;
use super::screen::{fit, width};
use super::talk::Chat;
use crate::base::suggest;
use crate::cli::Error;
use crate::cli::terminal::one_line;
use crate::harness::Choices;
use crate::harness::presets::Catalog;
use crate::services::commands::{self, Usage};

const OWN: [(&str, &str, &str); 5] = [
    ("help", "", "Show this list"),
    ("model", "[name]", "Show the models, or change to one"),
    ("preset", "[id]", "Show the presets, or choose one before the first message"),
    ("new", "", "Start a new session"),
    ("exit", "", "Leave"),
];

const KEYS: &str = "Tab completes commands, skills and paths. End a line with \\ to add another. \
                    Up and Ctrl-R recall earlier messages. Ctrl-C stops a turn, and Ctrl-D leaves.";

impl Chat<'_> {
    pub(super) async fn take(&mut self, line: &str) -> Result<ControlFlow<()>, Error> {
        let (word, rest) = line.trim().split_once(char::is_whitespace).unwrap_or((line.trim(), ""));
        let (word, rest) = (word.to_lowercase(), rest.trim());
        let outcome = match (word.as_str(), rest) {
            ("/exit" | "/quit", "") => return Ok(ControlFlow::Break(())),
            ("/help" | "/", "") => self.help().await,
            ("/new", "") => self.start_over(self.choices.clone()).await.map_err(Error::from),
            ("/exit" | "/quit" | "/help" | "/new", _) => {
                Err(Error::usage(format!("{word} takes nothing more")))
            }
            ("/model", choice) => self.model(choice).await,
            ("/preset", choice) => self.preset(choice).await,
            _ => self.submit(&word, line).await,
        };
        if let Err(error) = outcome {
            self.view.screen.error(&error.message);
        }
        Ok(ControlFlow::Continue(()))
    }

    async fn submit(&mut self, word: &str, line: &str) -> Result<(), Error> {
        // Reject a mistyped command rather than spend a request on it. An existing path is not a typo.
        let is_name = |name: &&str| name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        if let Some(name) = word.strip_prefix('/').filter(is_name)
            && !line.split_whitespace().next().is_some_and(|typed| Path::new(typed).exists())
        {
            let known = self.usages().await;
            if !known.iter().any(|usage| usage.name.eq_ignore_ascii_case(name)) {
                let fix = suggest(name, known.iter().map(|usage| usage.name.as_str()))
                    .map_or("/help lists them".into(), |near| format!("did you mean /{near}?"));
                return Err(Error::usage(format!("there is no command or skill {word}; {fix}")));
            }
        }
        let conversation = self.conversation.clone();
        Ok(self.show_until_idle(conversation.submit(line)).await?)
    }

    async fn usages(&self) -> Vec<Usage> {
        let mut usages = Vec::from(OWN.map(|(name, hint, about)| Usage::new(name, hint, about)));
        let registered = commands::list(&self.conversation.agent).await;
        usages.extend(registered.into_iter().filter(|usage| OWN.iter().all(|own| own.0 != usage.name)));
        usages
    }

    pub(super) async fn menu(&self) -> Menu {
        Menu {
            commands: self.usages().await,
            models: self.conversation.models(),
            presets: self.presets().into_iter().map(|(id, _)| id).collect(),
        }
    }

    fn presets(&self) -> Vec<(String, String)> {
        let listings = Catalog::of(&self.conversation.harness.host).list().into_iter();
        let usable = listings.filter(|listing| listing.broken.is_none());
        usable.map(|listing| (listing.id, listing.description.unwrap_or_default())).collect()
    }

    async fn help(&mut self) -> Result<(), Error> {
        let usages = self.usages().await.into_iter();
        self.list(usages.map(|usage| (format!("/{} {}", usage.name, usage.hint), usage.description)), "");
        self.view.screen.gap();
        self.view.screen.note(KEYS);
        Ok(())
    }

    async fn model(&mut self, choice: &str) -> Result<(), Error> {
        let conversation = self.conversation.clone();
        let (before, mut models) = (conversation.agent.route(), conversation.models());
        if choice.is_empty() {
            let current = format!("{}/{}", before.provider, before.model);
            if !models.contains(&current) {
                models.push(current.clone());
            }
            self.list(models.into_iter().map(|model| (model, String::new())), &current);
            self.view.screen.note("`qdsh models` also lists the providers that have no key yet.");
            return Ok(());
        }
        if choice.contains(char::is_whitespace) {
            return Err(Error::usage("a model's name is one word; /model lists them"));
        }
        let route = conversation.set_model(choice);
        self.check_route().await.inspect_err(|_| conversation.agent.set_route(before))?;
        let name = format!("{}/{}", route.provider, route.model);
        let doubt = if models.contains(&name) { "" } else { " Its provider does not list it." };
        self.view.screen.plain(&format!("The model is now {name}.{doubt}"));
        self.choices.model = Some(name);
        Ok(())
    }

    async fn preset(&mut self, choice: &str) -> Result<(), Error> {
        if choice.is_empty() {
            let current = self.conversation.agent.preset.id.clone();
            self.list(self.presets(), &current);
            return Ok(());
        }
        if !self.conversation.is_blank() {
            return Err(Error::usage(
                "this session's history needs its preset; start another with /new first",
            ));
        }
        self.start_over(Choices { preset: Some(choice.to_owned()), ..self.choices.clone() }).await?;
        self.check_route().await
    }

    /// Names and what they are for, side by side if there is room.
    fn list(&mut self, rows: impl IntoIterator<Item = (String, String)>, current: &str) {
        const LONGEST_NAME: usize = 24;
        let rows: Vec<_> =
            rows.into_iter().map(|(name, about)| (one_line(&name), one_line(&about))).collect();
        let widths = rows.iter().map(|(name, _)| measure_text_width(name));
        let column = widths.filter(|name| *name <= LONGEST_NAME.min(width() / 3)).max().unwrap_or(0);
        for (name, about) in rows {
            let mark = if name == current { "* " } else { "  " };
            let (spare, screen) = (column.checked_sub(measure_text_width(&name)), &mut self.view.screen);
            let (name, about) = (format!("{mark}{}", style(name).cyan()), fit(&about, 2 * width()));
            match spare {
                _ if about.is_empty() => screen.print([name]),
                Some(spare) => screen.wrapped(&format!("{name}{}  ", " ".repeat(spare)), &about),
                None => {
                    screen.print([name]);
                    screen.wrapped(&" ".repeat(column + 4), &about);
                }
            }
        }
    }
}
