//! Asks the user whether a run that a model started may cost more.

use crate::agent::Call;
use crate::base::Code;
use crate::services::questions::{self, Answer, Choice, Question};
use crate::workflow::{Outcome, Stop, dollars, parse_dollars};

const STOP: &str = "Stop here";

/// The dollars that a run may cost before the user is asked.
#[derive(Clone, Copy)]
pub(super) struct AskAbove(pub f64);

pub(super) enum Decision {
    /// Under this limit, or under none.
    GoOn(Option<f64>),
    /// With the reason, for the model.
    Stop(String),
}

/// `None` if the run did not stop for its cost.
pub(super) async fn ask_if_at_limit(call: &Call, name: &str, outcome: &Outcome) -> Option<Decision> {
    let (problem, suggested) = match &outcome.result {
        Err(Stop::OverBudget(overrun)) => {
            (format!("would cost more than {}", dollars(overrun.max_cost?)), outcome.raised_limits().max_cost)
        }
        Err(Stop::Fatal(failure)) if failure.code == Code::NoPrice => {
            ("uses a model with no price, so its cost cannot be limited".to_owned(), None)
        }
        _ => return None,
    };
    let summary = &outcome.summary;
    let go_on = match suggested {
        Some(limit) => format!("Go on, up to {}", dollars(limit)),
        None => "Go on with no limit".to_owned(),
    };
    let spent = summary.total_cost.map(|cost| format!("; {} spent", dollars(cost))).unwrap_or_default();
    let other_limit = if suggested.is_some() { " You can also type a limit, as in $5." } else { "" };
    let question = Question {
        id: "cost".to_owned(),
        header: Some("Cost".to_owned()),
        question: format!(
            "The workflow \"{name}\" {problem} ({}{spent}). Go on?{other_limit}",
            summary.counts()
        ),
        options: [go_on.as_str(), STOP]
            .map(|label| Choice { label: label.to_owned(), description: None })
            .into(),
        multi_select: false,
        detail: None,
        intent: None,
    };
    let answer = match questions::ask(call, vec![question]).await {
        Err(failure) if failure.code == Code::NoProvider => {
            let setting = "`askAboveCost` of `workflow-ptc` sets the limit";
            return Some(Decision::Stop(format!("it {problem}, and nobody can be asked ({setting})")));
        }
        answers => answers.ok().and_then(|mut answers| answers.pop()),
    };
    let declined = format!("it {problem}, and the user did not let it go on");
    Some(match answer {
        Some(Answer { selected, .. }) if selected.iter().any(|label| label == STOP) => {
            Decision::Stop(declined)
        }
        Some(Answer { custom: Some(text), .. }) if !text.trim().is_empty() => match parse_dollars(&text) {
            Some(limit) => Decision::GoOn(Some(limit)),
            None => Decision::Stop(format!("{declined}, and wrote: {text}")),
        },
        Some(Answer { selected, .. }) if selected.contains(&go_on) => Decision::GoOn(suggested),
        _ => Decision::Stop(declined),
    })
}
