//! Subagent providers whose children are other programs, such as Codex.

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use futures_util::FutureExt;

use super::{Answer, ChildConfig, ExternalProvider, ExternalRun, Request, SubagentProvider};
use crate::agent::{Agent, Hook, Notice, Purpose, Scope};
use crate::base::{Code, Failure};
use crate::llm::{Block, Route, Usage};
use crate::services::structured::Schema;
use crate::session;

#[derive(Clone)]
pub(crate) struct Program {
    /// The provider's name, and the model that its row sets. An empty model leaves the choice to the program.
    pub route: Route,
    /// Whether it can be told a model and an effort.
    pub takes_model: bool,
    /// The efforts that it knows, if it would ignore any other.
    pub efforts: Option<&'static [&'static str]>,
    /// The folder that its row makes it work in, in place of its parent's.
    pub folder: Option<PathBuf>,
    pub driver: Arc<dyn Driver>,
}

/// Speaks one program's protocol.
#[async_trait]
pub(crate) trait Driver: Send + Sync {
    /// Starts a process in the sandbox of `agent`, and waits for its answer and its exit. Dropping the future ends
    /// the process.
    async fn run(&self, agent: &Agent, run: &mut RunProgram) -> Result<(), Failure>;
}

/// The name of a tool that starts the children of a program.
#[derive(Clone)]
pub(crate) struct ProgramTool {
    pub provider: String,
    pub tool: String,
}

/// Runs a program once. Limits and meters listen here, since its requests never reach `Generate`.
pub(crate) struct RunProgram {
    driver: Arc<dyn Driver>,
    pub prompt: String,
    pub cwd: PathBuf,
    /// The driver fills in the model once the program has named it.
    pub route: Route,
    pub report: ProgramReport,
}

/// What a program has said so far. It is kept up to date, so that it also describes a run that fails or is cancelled.
#[derive(Default)]
pub(crate) struct ProgramReport {
    /// It was given the task, and so may have paid for requests.
    pub may_have_spent: bool,
    pub last_message: String,
    pub usage: Usage,
    /// In dollars, by the program's own account.
    pub cost: Option<f64>,
}

impl Hook for RunProgram {
    type Outcome = ();

    async fn finish(&mut self, agent: &Arc<Agent>) -> Result<(), Failure> {
        let driver = self.driver.clone();
        let mut run = scopeguard::guard(self, |run| {
            if run.report.may_have_spent {
                let (route, usage) = (&run.route, run.report.usage);
                agent.notify(&Notice::Answered { route, usage, purpose: Purpose::Aside });
            }
        });
        let result = driver.run(agent, &mut run).await;
        if result.as_ref().is_err_and(Failure::is_account_error) && run.report.usage.total() == 0 {
            run.report.may_have_spent = false;
        }
        result?;
        if run.report.last_message.trim().is_empty() {
            return Err(Failure::new(Code::EmptyResponse, "it ended without an answer"));
        }
        Ok(())
    }
}

impl Program {
    pub(crate) fn name(&self) -> &str {
        &self.route.provider
    }

    pub(crate) fn find(scope: &Scope, name: &str) -> Option<Self> {
        scope.all::<Self>().into_iter().rfind(|program| program.name() == name)
    }

    pub(crate) fn register(self, scope: &Scope) -> Result<(), Failure> {
        let name = self.name().to_owned();
        if SubagentProvider::find(scope, &name).is_ok() {
            let message = format!(
                "there is a subagent provider called `{name}` already; give this one another providerName"
            );
            return Err(Failure::new(Code::DuplicateProvider, message));
        }
        scope.add(self.clone());
        scope.add(SubagentProvider {
            name,
            forks: false,
            is_continuable: false,
            external: Some(Arc::new(self)),
        });
        Ok(())
    }

    /// `directory` is where it works, unless its row names a folder.
    pub(crate) fn task(&self, prompt: String, directory: PathBuf) -> RunProgram {
        RunProgram {
            driver: self.driver.clone(),
            prompt,
            cwd: self.folder.clone().unwrap_or(directory),
            route: self.route.clone(),
            report: ProgramReport::default(),
        }
    }

    /// Fails if any of `options`, which only an agent of this process can honour, is set.
    pub(crate) fn refuse(&self, options: &[(&str, bool)]) -> Result<(), Failure> {
        let Some((option, _)) = options.iter().find(|(_, is_set)| *is_set) else { return Ok(()) };
        let message =
            format!("`{}` is another program, and takes no `{option}`; leave that out", self.name());
        Err(Failure::new(Code::UnsupportedCapability, message))
    }
}

#[async_trait]
impl ExternalProvider for Program {
    async fn start(
        &self,
        parent: &Arc<Agent>,
        Request { profile, prompt, route, id }: Request,
        schema: Option<&Schema>,
    ) -> Result<ExternalRun, Failure> {
        let ChildConfig { persona, tool_filter, agent_preset, cwd, .. } = profile;
        self.refuse(&[
            ("persona", persona.is_some()),
            ("toolFilter", tool_filter.is_some()),
            ("agentPreset", agent_preset.is_some()),
            ("agentOptions", route.is_some()),
            ("outputSchema", schema.is_some()),
            ("childId", id.is_some()),
            ("image", prompt.images().next().is_some()),
        ])?;
        // The sandbox stays the parent's, so another folder gives it no more than the parent has.
        let directory = cwd.map_or_else(|| parent.directory(), |cwd| parent.directory().join(cwd));
        let (mut run, parent) = (self.task(prompt.text(), directory), parent.clone());
        let answer = async move {
            let error = parent.run_hook(&mut run).await.err();
            let words = Some(run.report.last_message).filter(|words| !words.trim().is_empty());
            Answer { output: words.into_iter().map(Block::text).collect(), structured: None, error }
        };
        Ok(ExternalRun { id: session::new_id(), answer: answer.boxed() })
    }
}
