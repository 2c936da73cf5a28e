//! Reminds a model that keeps repeating the same tool call. It never blocks the call.

use std::num::NonZeroUsize;
use std::sync::Arc;

use async_trait::async_trait;
use globset::{Glob, GlobSet};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{Feature, Mount};
use crate::agent::{Agent, Call, Listener, Next, Notice, Order, PostExecute, ToolResult};
use crate::base::Failure;
use crate::llm::{Message, Source};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct RepeatReminder {
    /// The counts of identical calls in a row that get a reminder. 3, 5 and 8 by default.
    thresholds: Option<Vec<u32>>,
    /// The tools to watch, with `*` as a wildcard. All by default.
    #[serde(default)]
    include: Vec<String>,
    /// Tools whose calls neither count nor break a streak.
    #[serde(default)]
    exclude: Vec<String>,
    /// How much of the arguments a reminder quotes. 500 by default.
    arguments_preview_chars: Option<NonZeroUsize>,
}

impl Feature for RepeatReminder {
    const NAME: &'static str = "@deepseek-ai/dsh-repeat-tool-reminder";

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let thresholds = self.thresholds.unwrap_or_else(|| vec![3, 5, 8]);
        anyhow::ensure!(
            thresholds.iter().min().is_some_and(|least| *least >= 2),
            "`thresholds` needs at least one count, and each must be 2 or more"
        );
        let rules = Arc::new(Rules {
            thresholds,
            include: patterns(&self.include)?,
            exclude: patterns(&self.exclude)?,
            preview_chars: self.arguments_preview_chars.map_or(500, NonZeroUsize::get),
        });
        at.scope.add(rules.clone());
        at.scope.listen(Order::First, rules);
        at.scope.observe(|agent, notice| {
            if matches!(notice, Notice::Claimed { message, .. } if message.source.is_user()) {
                *agent.scope.state::<Mutex<Streak>>().lock() = Streak::default();
            }
        });
        Ok(())
    }
}

fn patterns(names: &[String]) -> Result<GlobSet, globset::Error> {
    GlobSet::new(names.iter().map(|name| Glob::new(name)).collect::<Result<Vec<_>, _>>()?)
}

struct Rules {
    thresholds: Vec<u32>,
    include: GlobSet,
    exclude: GlobSet,
    preview_chars: usize,
}

#[derive(Default)]
struct Streak {
    tool: String,
    arguments: Value,
    length: u32,
}

impl Streak {
    fn extend(&mut self, call: &Call) -> u32 {
        if self.tool != call.name || self.arguments != call.arguments {
            *self = Self { tool: call.name.clone(), arguments: call.arguments.clone(), length: 0 };
        }
        self.length += 1;
        self.length
    }
}

impl Rules {
    fn watches(&self, call: &Call) -> bool {
        call.parent.is_none()
            && (self.include.is_empty() || self.include.is_match(&call.name))
            && !self.exclude.is_match(&call.name)
    }

    fn reminder(&self, call: &Call, count: u32) -> Arc<Message> {
        let tool = &call.name;
        let mut text = format!("You have made the same {tool} call {count} times in a row. ");
        if self.thresholds.iter().min() == Some(&count) {
            text += "Read its last result before you repeat it; another approach may serve better.";
        } else {
            let mut arguments = call.arguments.to_string();
            if let Some((cut, _)) = arguments.char_indices().nth(self.preview_chars) {
                arguments.replace_range(cut.., "…");
            }
            text +=
                &format!("It is getting you nowhere. Do something else, or finish.\nArguments: {arguments}");
        }
        let source = Source::new("plugin").with("plugin", "repeat-tool-reminder").with("form", "notice");
        Message::context(source.with("summary", format!("{tool} × {count}")), text)
    }
}

#[async_trait]
impl Listener<PostExecute> for Arc<Rules> {
    async fn handle(
        &self,
        agent: &Arc<Agent>,
        hook: &mut PostExecute,
        next: Next<'_, PostExecute>,
    ) -> Result<ToolResult, Failure> {
        let mut result = next.run(hook).await?;
        // A preset's own row takes the place of the host's.
        let in_force = agent.scope.nearest::<Self>().is_some_and(|nearest| Arc::ptr_eq(&nearest, self));
        if in_force && self.watches(&hook.call) {
            let count = agent.scope.state::<Mutex<Streak>>().lock().extend(&hook.call);
            if self.thresholds.contains(&count) {
                result.output.contexts.insert(0, self.reminder(&hook.call, count));
            }
        }
        Ok(result)
    }
}
