//! The one interface that front ends have to a running harness, and the servers that are built on it.
//!
//! A [`Hub`] opens [`Conversation`]s. A front end sends to one, [follows](Conversation::follow) its [`Update`]s,
//! answers what it [asks](Ask), and cancels its turns.

pub(crate) mod acp;
mod asks;
mod card;
mod conversation;
mod feed;
mod hub;
mod input;
mod running;
pub(crate) mod sdk;
mod status;
mod stdio;
mod unfinished;
mod user_shell;
pub(crate) mod web;

pub(crate) use asks::{Ask, AskKind, Response};
pub(crate) use card::{CallCard, CallSummary, Card, Kind, ResultCard, RunCard};
pub(crate) use conversation::Conversation;
pub(crate) use feed::{Subscription, Update};
pub(crate) use hub::{Hub, OpenSession};
#[cfg(any(test, fuzzing))]
pub(crate) use input::fuzz;
pub(crate) use input::{Entered, complete_mention, mention_at_end, with_shared_commands};
pub(crate) use status::ConversationStatus;
pub(crate) use stdio::Output;
pub(crate) use user_shell::USER_SHELL;

pub(crate) use crate::agent::{PartialReply, PendingInput};
