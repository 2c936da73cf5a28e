//! Validates an `agent()` call and turns it into a child that can start. An invalid call ends the run.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::value::RawValue;

use super::agent_types::AgentType;
use super::branch::Branch;
use super::call::{AgentCall, CallId, CallKey, Work};
use super::program::ProgramChild;
use super::worktree::Repository;
use super::writes::Writes;
use super::{aliases, command};
use crate::agent::Spec;
use crate::base::Code;
use crate::sandbox::{self, Mode};
use crate::script::{Fault, Script};
use crate::services::structured::{Schema, Schemas};

pub(super) struct Plan {
    pub call: AgentCall,
    pub spec: Spec,
    pub schema: Option<Arc<Schema>>,
    pub writes: Option<Arc<Writes>>,
    /// Set if the child is another program.
    pub program: Option<ProgramChild>,
}

impl Plan {
    pub(super) fn may_write(&self) -> bool {
        self.spec.mode() > Mode::ReadOnly && self.writes.as_ref().is_none_or(|writes| !writes.is_empty())
    }
}

pub(super) struct Planner {
    pub script: Script,
    /// What every child starts from.
    template: Spec,
    /// Each `agentType` seen so far.
    typed: HashMap<String, AgentType>,
    schemas: Schemas,
    /// That of the run's branch, or else found when the first isolated child is asked for.
    pub repository: Option<Arc<Repository>>,
    pub has_branch: bool,
    /// The preset is known to allow commands.
    has_shell: bool,
    occurrences: HashMap<CallKey, u32>,
}

impl Planner {
    pub(super) fn new(script: Script, template: Spec, branch: Option<&Branch>) -> Self {
        let (typed, schemas, occurrences) = Default::default();
        let (repository, has_branch) = (branch.map(|branch| branch.repository.clone()), branch.is_some());
        Self { script, template, typed, schemas, repository, has_branch, has_shell: false, occurrences }
    }

    /// An invalid call ends the run, since returning null would look like a child that failed.
    pub(super) async fn plan(&mut self, request: &RawValue, line: Option<u32>) -> Result<Plan, Fault> {
        let planned = self.try_plan(request).await;
        planned.map_err(|message| self.fault(message, line))
    }

    pub(super) fn fault(&self, message: String, line: Option<u32>) -> Fault {
        Fault { message, file: self.script.name.clone(), line }
    }

    async fn try_plan(&mut self, request: &RawValue) -> Result<Plan, String> {
        let mut call = AgentCall::parse(request)?;
        let schema = call.options.schema.as_deref().map(|json| self.schemas.get(json)).transpose()?;
        let AgentType { mut spec, definition, program } = match &call.options.agent_type {
            Some(id) => self.agent_type(id).await?,
            None => AgentType::plain(self.template.clone()),
        };
        if let Some(definition) = definition {
            call.set_agent(definition);
        }
        if call.options.isolation.is_some() && self.repository.is_none() {
            sandbox::require(self.template.mode())
                .map_err(|cause| format!("agent(): isolation: 'worktree' runs git, and {cause}"))?;
            let found =
                Repository::around(&spec.cwd, &spec.preset.host.env, "agent(): isolation: 'worktree'");
            self.repository = Some(Arc::new(found.await?));
        }
        let writes = call
            .options
            .writes
            .as_ref()
            .map(|paths| Writes::new(paths, &spec.cwd).map(Arc::new))
            .transpose()?;
        let is_command = matches!(call.work, Work::Command(_));
        if (is_command || call.options.check.is_some()) && !self.has_shell {
            command::check_available(self.template.clone())
                .await
                .map_err(|cause| format!("agent(): {cause}"))?;
            self.has_shell = true;
        }
        let is_in_place = !self.has_branch && call.options.isolation.is_none();
        if let Some(program) = program {
            let program = ProgramChild::new(program, &call, self.script.meta.as_ref(), &spec, is_in_place)
                .map_err(|cause| format!("agent(): {cause}"))?;
            return Ok(Plan { call, spec, schema, writes, program: Some(program) });
        }
        if is_command {
            if is_in_place && writes.as_ref().is_some_and(|writes| !writes.is_empty()) {
                return Err("agent(): in place, a command cannot be kept to some files; give `writes: []`, or use --branch".to_owned());
            }
            return Ok(Plan { call, spec, schema, writes, program: None });
        }
        spec.route = call.route(spec.route, self.script.meta.as_ref());
        let inherited = &self.template.route.model;
        if spec.route.model != *inherited {
            let provider =
                spec.preset.scope.provider(&spec.route.provider).map_err(|failure| failure.message)?;
            spec.route.model = aliases::model(&spec.route.model, inherited, &provider.adapter.models())
                .map_err(|cause| call.with_agent_file(cause))?;
        }
        // Allow a missing key, since a replayed call needs none. A child that does need it fails and stops the run.
        match spec.check_route() {
            Err(failure) if failure.code != Code::MissingCredential => {
                Err(call.with_agent_file(failure.message))
            }
            _ => Ok(Plan { call, spec, schema, writes, program: None }),
        }
    }

    async fn agent_type(&mut self, id: &str) -> Result<AgentType, String> {
        if !self.typed.contains_key(id) {
            // A script from a file is named by its path, as seen from the workspace.
            let script = self.template.cwd.join(&self.script.name);
            let found = AgentType::resolve(id, &self.template, &script).await;
            self.typed
                .insert(id.to_owned(), found.map_err(|problems| format!("agent(): agentType: {problems}"))?);
        }
        Ok(self.typed[id].clone())
    }

    /// Assigns an id to a call that the script has just made.
    pub(super) fn identify(&mut self, plan: &Plan) -> CallId {
        let key = plan.call.key(plan.program.as_ref().map_or(&plan.spec.route, |child| &child.program.route));
        CallId { key, occurrence: *self.occurrences.entry(key).and_modify(|count| *count += 1).or_default() }
    }
}
