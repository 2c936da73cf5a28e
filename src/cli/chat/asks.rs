//! Prompts the user for approvals, answers and plan reviews.

use std::io;

use console::style;
use serde_json::Value;

use super::editor::{Input, Purpose};
use super::markdown;
use super::screen::width;
use super::talk::Chat;
use crate::cli::terminal::{one_line, sanitize};
use crate::serve::{Ask, AskKind, Response, Update};
use crate::services::questions::{Answer, Intent, Question};

impl Chat<'_> {
    pub(super) async fn answer(&mut self, ask: &Ask) -> io::Result<()> {
        self.view.screen.gap();
        let response = match &ask.wanted {
            AskKind::Approval { tool, arguments, reason, pattern } => {
                self.approve(ask, tool, arguments, reason, pattern.as_deref()).await?
            }
            AskKind::Answers { questions } => self.ask_questions(ask, questions).await?,
        };
        self.view.screen.leave_prompt();
        // It fails only if the ask was taken back meanwhile, and then nothing waits for it.
        let _ = self.conversation.answer(ask.id, response);
        Ok(())
    }

    /// Gives nothing if the user will not answer. Escape or Ctrl-C also stops the turn.
    async fn reply(&mut self, ask: &Ask, prompt: &str) -> io::Result<Option<String>> {
        let settled = |update: &Update| matches!(update, Update::Settled(id) if *id == ask.id);
        Ok(match self.input(prompt, Purpose::Answer, settled).await? {
            Input::Line(line) => Some(line.trim().to_owned()),
            Input::Interrupted { .. } => {
                self.stop();
                None
            }
            Input::End | Input::Withdrawn => None,
        })
    }

    async fn approve(
        &mut self,
        ask: &Ask,
        tool: &str,
        arguments: &Value,
        reason: &str,
        pattern: Option<&str>,
    ) -> io::Result<Response> {
        let screen = &mut self.view.screen;
        let title = style(format!("{} needs your approval", one_line(tool))).bold();
        screen.wrapped(&format!("{} ", style("?").yellow()), &title.to_string());
        screen.wrapped("  ", &visible(reason));
        // Show the arguments in full, since the user approves all of them.
        for (name, value) in arguments.as_object().into_iter().flatten() {
            let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            let (name, value) = (style(format!("{}:", one_line(name))).dim(), visible(&value));
            screen.print([format!("  {name} {}", value.replace('\n', "\n    "))]);
        }
        let (prompt, reminder) = match pattern {
            Some(pattern) => {
                let lead = |key| format!("  {} ", style(key).cyan());
                screen.wrapped(&lead("y"), "allows this call once");
                screen.wrapped(
                    &lead("a"),
                    &format!("allows {} for the rest of this session", visible(pattern)),
                );
                ("Allow? [y/a/N] ", "Answer y, a or n.")
            }
            None => ("Allow once? [y/N] ", "Answer y or n."),
        };
        loop {
            let Some(reply) = self.reply(ask, prompt).await? else {
                return Ok(Response::Dismiss);
            };
            match reply.to_lowercase().as_str() {
                "y" | "yes" => return Ok(Response::Allow),
                "" | "n" | "no" => return Ok(Response::Reject),
                "a" | "always" if pattern.is_some() => return Ok(Response::Always),
                _ => {
                    // It is probably the rest of the message that the question interrupted.
                    if !self.keyboard.draft.is_empty() {
                        self.keyboard.draft.push_str(&reply);
                    }
                    self.view.screen.note(reminder);
                }
            }
        }
    }

    async fn ask_questions(&mut self, ask: &Ask, questions: &[Question]) -> io::Result<Response> {
        let mut answers = Vec::new();
        for question in questions {
            self.print_question(question);
            answers.push(loop {
                let Some(reply) = self.reply(ask, "Answer: ").await? else { return Ok(Response::Dismiss) };
                match parse_answer(question, &reply) {
                    Some(answer) => break answer,
                    None => self.view.screen.note(how_to_answer(question)),
                }
            });
        }
        Ok(Response::Answers { answers })
    }

    fn print_question(&mut self, question: &Question) {
        let screen = &mut self.view.screen;
        screen.gap();
        if let Some(detail) = &question.detail {
            screen.print(markdown::render(detail, width()));
            screen.gap();
        }
        let header = question.header.as_ref().map(|header| format!("{header}: ")).unwrap_or_default();
        let title = style(sanitize(&format!("{header}{}", question.question)).into_owned()).bold();
        screen.wrapped(&format!("{} ", style("?").yellow()), &title.to_string());
        for (number, choice) in (1..).zip(&question.options) {
            let about = choice.description.iter().map(|about| format!("  {}", style(one_line(about)).dim()));
            let text = one_line(&choice.label) + &about.collect::<String>();
            screen.wrapped(&format!("  {} ", style(format!("{number}.")).cyan()), &text);
        }
        screen.note(how_to_answer(question));
    }
}

/// Also writes out the characters for which some terminals reorder a line, since the user approves what they read.
fn visible(text: &str) -> String {
    let shown = |c: char| match c {
        '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => format!("\\u{:04x}", c as u32),
        _ => c.to_string(),
    };
    sanitize(text).chars().map(shown).collect()
}

fn how_to_answer(question: &Question) -> &'static str {
    match question {
        Question { intent: Some(Intent::PlanReview { .. }), .. } => "Type a number, or say what to change.",
        Question { options, .. } if options.is_empty() => "Type your answer. Ctrl-D skips.",
        Question { multi_select: true, .. } => "Type one or more numbers, or your own answer. Ctrl-D skips.",
        _ => "Type one number, or your own answer. Ctrl-D skips.",
    }
}

/// A label or numbers choose among the options. Other words are the user's own answer.
fn parse_answer(question: &Question, reply: &str) -> Option<Answer> {
    let Question { id, options, multi_select, .. } = question;
    let answer = |selected, custom| Some(Answer { id: id.clone(), selected, custom });
    let words = reply.split([' ', ',', '，', '、']).filter(|word| !word.is_empty());
    let numbers: Option<Vec<usize>> = words.map(|word| word.parse().ok()).collect();
    let chosen = numbers.as_ref().and_then(|numbers| {
        let labels = numbers.iter().map(|number| Some(options.get(number.checked_sub(1)?)?.label.clone()));
        labels.collect::<Option<Vec<_>>>()
    });
    let named = options.iter().find(|choice| choice.label.to_lowercase() == reply.to_lowercase());
    match (chosen, named) {
        _ if reply.is_empty() => None,
        (Some(labels), _) if labels.len() == 1 || *multi_select => answer(labels, None),
        (_, Some(choice)) => answer(vec![choice.label.clone()], None),
        _ if numbers.is_some() && !options.is_empty() => None,
        _ => answer(Vec::new(), Some(reply.to_owned())),
    }
}
