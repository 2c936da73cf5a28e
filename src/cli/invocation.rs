//! Separates the global flags from the arguments of the app that a profile starts.

use std::ffi::OsString;

use clap::error::ErrorKind;
use clap::{Args, CommandFactory, Parser};

use super::args::{Cli, Command};
use super::flags::{Dump, Launcher};
use super::{Error, chat};
use crate::base::{Home, suggest};
use crate::config::{Frontend, Profile};

/// The commands of the first release, which come before a profile of the same name. Add none.
const RESERVED: &str =
    "acp chat completions config doctor headless help plugin preset sdk session skill web workflow";

pub(super) enum Request {
    Dump(Dump),
    Command(Command),
    /// Arguments for the profile's app, which is known only once the profile is read.
    App(Vec<OsString>),
}

/// Exits on wrong usage, `--help` and `--version`.
pub(super) fn read(args: Vec<OsString>) -> (Launcher, Request) {
    let (mut flags, mut words) = split(args.into_iter());
    let first = words.first().and_then(|word| word.to_str()).unwrap_or("-").to_owned();
    let has_profile = flags.iter().any(|flag| name_of(flag) == Some("profile"));
    let is_command = (first == "help" || Cli::command().find_subcommand(&first).is_some())
        && (has_profile || !is_taken_by_profile(&first));
    let is_message = has_words(&first) && !is_taken_by_profile(&first);
    let names_profile = !has_profile
        && !is_message
        && !first.starts_with('-')
        && (!is_command || Frontend::named(&first).is_some());
    if names_profile {
        flags.splice(0..0, ["--profile".into(), words.remove(0)]);
    }
    let is_for_app = names_profile || (has_profile && !is_command);
    let app_words = is_for_app.then(|| std::mem::take(&mut words));
    let Cli { launcher, chat, command } = parse(flags.into_iter().chain(words));
    let has_chat_flags = chat != chat::Args::default();
    let has_more =
        has_chat_flags || command.is_some() || app_words.as_ref().is_some_and(|words| !words.is_empty());
    let request = match (launcher.dump(), command, app_words) {
        (Some(_), ..) if has_more => Cli::command()
            .error(ErrorKind::ArgumentConflict, "a dump starts nothing, so it takes no other arguments")
            .exit(),
        (Some(dump), ..) => Request::Dump(dump),
        (None, Some(_), _) if has_chat_flags => Cli::command()
            .error(ErrorKind::ArgumentConflict, "a command's own flags go after its name")
            .exit(),
        (None, Some(command), _) => Request::Command(command),
        (None, None, Some(words)) => Request::App(words),
        (None, None, None) if chat.message.as_deref().is_some_and(|message| !has_words(message)) => {
            let fix = "a command or a profile goes before the flags; for a message of one word, write: qdsh chat WORD";
            Cli::command().error(ErrorKind::InvalidSubcommand, fix).exit()
        }
        (None, None, None) => Request::Command(Command::Chat(chat)),
    };
    (launcher, request)
}

/// Whether an argument is a message. A single word is the name of a profile.
fn has_words(argument: &str) -> bool {
    argument.trim().contains(char::is_whitespace)
}

/// A user may have had a profile of this name before qdsh had the command. `--profile` still reaches the command.
fn is_taken_by_profile(command: &str) -> bool {
    !RESERVED.split(' ').any(|name| name == command)
        && Home::of_process().is_ok_and(|home| Profile::exists(&home, command))
}

/// Parses `words` as the arguments of the app that `profile` starts.
pub(super) fn app_command(profile: &Profile, words: Vec<OsString>) -> Result<Command, Error> {
    let name = &profile.name;
    let refuse = |cause: String| {
        Error::usage(format!(
            "the profile `{name}` {cause}\n  fix: name a command, as in: qdsh --profile {name} headless TASK"
        ))
    };
    let app = profile.app.ok_or_else(|| refuse("lists no app among its bundles".into()))?.name();
    if Cli::command().find_subcommand(app).is_none() {
        return Err(refuse(format!("starts the {app} app, which qdsh does not have")));
    }
    Ok(parse([app.into()].into_iter().chain(words)).command.expect("the first word is a command"))
}

/// A hint for an unknown profile name, which may really be a misspelt command or a task with no command.
pub(super) fn typo_hint(name: &str) -> Option<String> {
    if name.contains(char::is_whitespace) {
        return Some("to run a task, write: qdsh headless TASK".into());
    }
    let cli = Cli::command();
    match suggest(name, cli.get_subcommands().map(clap::Command::get_name)) {
        Some(command) => Some(format!("did you mean `{command}`?")),
        // Chinese has no spaces, so a whole sentence is one word.
        None => (!name.is_ascii()).then(|| format!("to send it as a message, write: qdsh chat {name}")),
    }
}

fn parse(args: impl Iterator<Item = OsString>) -> Cli {
    Cli::parse_from(["qdsh".into()].into_iter().chain(args))
}

/// Splits the arguments into the global flags, found anywhere before `--`, and the rest.
/// clap alone would forget a `--patch` before a command once it met one after it.
fn split(mut args: impl Iterator<Item = OsString>) -> (Vec<OsString>, Vec<OsString>) {
    let launcher = Launcher::augment_args(clap::Command::new("qdsh"));
    let (mut flags, mut words) = (Vec::new(), Vec::new());
    while let Some(arg) = args.next() {
        let flag = name_of(&arg)
            .and_then(|name| launcher.get_arguments().find(|flag| flag.get_long() == Some(name)));
        if let Some(flag) = flag {
            let value_follows = flag.get_action().takes_values() && !arg.as_encoded_bytes().contains(&b'=');
            flags.push(arg);
            flags.extend(args.by_ref().take(value_follows.into()));
        } else {
            let rest = if arg == "--" { usize::MAX } else { 0 };
            words.push(arg);
            words.extend(args.by_ref().take(rest));
        }
    }
    (flags, words)
}

fn name_of(flag: &OsString) -> Option<&str> {
    flag.to_str()?.strip_prefix("--")?.split('=').next()
}
