//! The normalised path of a file call, so that a guard need not know every way to spell it.

use std::sync::Arc;

use async_trait::async_trait;
use serde::Serialize;

use crate::agent::{Agent, Call, Listener, Next, Prepare};
use crate::base::Failure;
use crate::services::fs::{Fs, Target};

/// The tools that search the working directory when they are given no path.
const SEARCH_TOOLS: [&str; 2] = ["glob", "grep"];

#[derive(Clone, Serialize)]
pub(super) struct CallPath {
    /// Relative to the workspace, if it is inside.
    relative: String,
    absolute: String,
}

/// The path as the caller wrote it. The tool's schema says which argument that is, so that an extra argument
/// cannot mislead a guard.
fn written(call: &Call) -> Option<&str> {
    let tool = call.agent.scope.tools().remove(&call.name)?;
    let declared = &tool.schema().parameters["properties"];
    let key = ["file_path", "path"].into_iter().find(|key| declared.get(key).is_some())?;
    let given = call.arguments[key].as_str().filter(|path| !path.is_empty());
    given.or(SEARCH_TOOLS.contains(&call.name.as_str()).then_some("."))
}

pub(super) struct ResolvePath;

#[async_trait]
impl Listener<Prepare> for ResolvePath {
    async fn handle(
        &self,
        agent: &Arc<Agent>,
        hook: &mut Prepare,
        next: Next<'_, Prepare>,
    ) -> Result<(), Failure> {
        // A file tool resolves its path in the same way, and reports the error itself.
        if let Some(path) = written(&hook.0)
            && let Some(fs) = agent.scope.service::<dyn Fs>()
            && let Ok(Target { real, .. }) = fs.resolve(path, &agent.directory()).await
        {
            let (relative, absolute) = (Target::name(&real, &agent.cwd), real.to_string_lossy().into_owned());
            hook.0.scope.add(CallPath { relative, absolute });
        }
        next.run(hook).await
    }
}
