//! Approvals and questions, both as permission requests.

use std::sync::Arc;

use super::wire::PermissionOptionKind::{AllowAlways, AllowOnce, RejectOnce};
use super::wire::{self, PermissionOption, ToolCallUpdateFields};
use super::{Peer, updates};
use crate::serve::{Ask, AskKind, CallSummary, Conversation, Response};
use crate::services::questions::{Answer, Intent, Question};

const ALLOW: &str = "allow-once";
const ALWAYS: &str = "allow-always";
const REJECT: &str = "reject-once";

pub(super) async fn request_permission(conversation: &Conversation, peer: &Peer, ask: Arc<Ask>) {
    let choose = async |shown: ToolCallUpdateFields, options: Vec<PermissionOption>| {
        let call = wire::ToolCallUpdate::new(ask.call_id.clone(), shown);
        let request = wire::RequestPermissionRequest::new(conversation.id().to_owned(), call, options);
        match peer.send_request(request).block_task().await.ok()?.outcome {
            wire::RequestPermissionOutcome::Selected(selected) => Some(selected.option_id.0),
            _ => None,
        }
    };
    let response = async {
        Some(match &ask.wanted {
            AskKind::Approval { tool, arguments, reason, pattern } => {
                // Few editors show the raw input. Indented, code stays a code block whatever it holds.
                let code =
                    arguments["code"].as_str().map(|code| format!("    {}", code.replace('\n', "\n    ")));
                let content: Vec<wire::ToolCallContent> =
                    [reason.clone()].into_iter().chain(code).map(Into::into).collect();
                let shown = ToolCallUpdateFields::new()
                    .title(updates::title(tool, CallSummary::of(tool, arguments)))
                    .raw_input(arguments.clone())
                    .content(content);
                let mut options = vec![
                    PermissionOption::new(ALLOW, "Allow once", AllowOnce),
                    PermissionOption::new(REJECT, "Reject", RejectOnce),
                ];
                options.extend(pattern.iter().map(|pattern| {
                    PermissionOption::new(ALWAYS, format!("For this session, allow {pattern}"), AllowAlways)
                }));
                match &*choose(shown, options).await? {
                    ALLOW => Response::Allow,
                    ALWAYS if pattern.is_some() => Response::Always,
                    _ => Response::Reject,
                }
            }
            AskKind::Answers { questions } => {
                let mut answers = Vec::new();
                for question in questions {
                    let index: usize = choose(shown(question), options(question)).await?.parse().ok()?;
                    let selected = vec![question.options.get(index)?.label.clone()];
                    answers.push(Answer { id: question.id.clone(), selected, custom: None });
                }
                Response::Answers { answers }
            }
        })
    };
    // It is refused only if the turn has been cancelled meanwhile.
    let _ = conversation.answer(ask.id, response.await.unwrap_or(Response::Dismiss));
}

fn shown(question: &Question) -> ToolCallUpdateFields {
    let notes = question.options.iter().filter_map(|choice| {
        choice.description.as_ref().map(|description| format!("{}: {description}", choice.label))
    });
    let content: Vec<wire::ToolCallContent> =
        question.detail.clone().into_iter().chain(notes).map(Into::into).collect();
    ToolCallUpdateFields::new().title(question.question.clone()).content(content)
}

/// A permission request cannot take a free-text answer, so the last option dismisses the question.
fn options(question: &Question) -> Vec<PermissionOption> {
    let choices = question.options.iter().enumerate().map(|(index, choice)| {
        let declines =
            matches!(&question.intent, Some(Intent::PlanReview { approve }) if *approve != choice.label);
        PermissionOption::new(index.to_string(), &choice.label, if declines { RejectOnce } else { AllowOnce })
    });
    choices.chain([PermissionOption::new(REJECT, "Answer in a message", RejectOnce)]).collect()
}
