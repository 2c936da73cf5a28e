//! The commands that the chat runs itself. They wait for the end of a turn.

use std::ops::ControlFlow;

use console::{measure_text_width, style};

use super::completion::Menu;
use super::screen::{fit, width};
use super::talk::Chat;
use crate::cli::Error;
use crate::cli::terminal::one_line;
use crate::harness::Choices;
use crate::harness::presets::Catalog;
use crate::services::commands::{self, Usage};

const ALWAYS_OWN: [(&str, &str, &str); 4] = [
    ("model", "[name]", "Show the models, or change to one"),
    ("preset", "[id]", "Show the presets, or choose one before the first message"),
    ("new", "", "Start a new session"),
    ("exit", "", "Leave"),
];

/// A plugin's command or a skill of the same name takes the place of one of these.
const OWN_UNLESS_TAKEN: [(&str, &str, &str); 4] = [
    ("resume", "[words]", "Choose a stored session, and go on with it"),
    ("fork", "", "Go on in a copy of this session"),
    ("rename", "title", "Give this session a title"),
    ("delete", "[words]", "Choose a session, and delete it"),
];

const KEYS: &str = "@path attaches a file, and !command runs a command. Tab completes commands, skills and paths. \
                    End a line with \\ to add another. Up and Ctrl-R recall earlier messages. \
                    During a turn, Enter sends a message for the next step, and Esc stops the turn. Ctrl-D leaves.";

impl Chat<'_> {
    /// The name, in lower case, and the input, if `line` is one of the chat's own commands.
    pub(super) fn own_command<'l>(&self, line: &'l str) -> Option<(String, &'l str)> {
        let (name, input) = commands::split(line)?;
        let name = name.to_lowercase();
        (name == "quit" || commands::includes(&self.own, &name)).then(|| (name, input.trim()))
    }

    /// Runs the first waiting line, if it is one of the chat's own commands.
    pub(super) async fn run_own_command(&mut self) -> ControlFlow<()> {
        let Some(line) = self.lines.pop_front() else { return ControlFlow::Continue(()) };
        let Some((name, input)) = self.own_command(&line.text) else {
            self.lines.push_front(line);
            return ControlFlow::Continue(());
        };
        if !line.is_shown {
            self.view.echo(&line.text);
        }
        let outcome = match (name.as_str(), input) {
            ("exit" | "quit", "") => return ControlFlow::Break(()),
            ("new", "") => self.start_over(self.choices.clone()).await,
            ("fork", "") => self.fork().await,
            ("model", choice) => self.model(choice).await,
            ("preset", choice) => self.preset(choice).await,
            ("resume", words) => self.resume(words).await,
            ("delete", words) => self.delete(words).await,
            ("rename", title) => self.rename(title),
            _ => Err(Error::usage(format!("/{name} takes nothing more"))),
        };
        if let Err(error) = outcome {
            self.view.screen.error(&error.message);
            // They were meant for the session or the model that the command would have given.
            self.return_queued();
        }
        ControlFlow::Continue(())
    }

    pub(super) async fn update_menu(&mut self) {
        let taken = commands::list(&self.conversation.agent).await;
        let free = OWN_UNLESS_TAKEN.iter().filter(|(name, ..)| !commands::includes(&taken, name));
        self.own =
            ALWAYS_OWN.iter().chain(free).map(|(name, hint, about)| Usage::new(name, hint, about)).collect();
        self.editor.offer(Menu {
            commands: self.conversation.usages(&self.own).await,
            models: self.conversation.models(),
            presets: self.presets().into_iter().map(|(id, _)| id).collect(),
            workspace: self.conversation.agent.cwd.clone(),
        });
    }

    fn presets(&self) -> Vec<(String, String)> {
        let listings = Catalog::of(&self.conversation.harness.host).list().into_iter();
        let usable = listings.filter(|listing| listing.broken.is_none());
        usable.map(|listing| (listing.id, listing.description.unwrap_or_default())).collect()
    }

    pub(super) fn help(&mut self, usages: Vec<Usage>) {
        let usages = usages.into_iter();
        self.list(usages.map(|usage| (format!("/{} {}", usage.name, usage.hint), usage.description)), "");
        self.view.screen.gap();
        self.view.screen.note(KEYS);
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
