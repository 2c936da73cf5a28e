//! Panics, which no input can cause on purpose.

use std::sync::Arc;

use async_trait::async_trait;

use super::{Agent, Generate, Host, Listener, Next, Notice, Order, OwnedAgent, Prepare, Preset, Scope, Spec};
use crate::base::{Code, Environment, Failure, Home, Warnings};
use crate::llm::{Block, Message, Reply, Source, ToolCall};
use crate::sandbox::{ApprovalPolicy, Mode, Permissions};
use crate::session::{Body, Log};

/// Calls a tool in its first reply, and then answers.
struct Model;

#[async_trait]
impl Listener<Generate> for Model {
    async fn handle(
        &self,
        _: &Arc<Agent>,
        hook: &mut Generate,
        _: Next<'_, Generate>,
    ) -> Result<Reply, Failure> {
        let block = match hook.request.messages.iter().any(|message| message.tool_call_id.is_some()) {
            true => Block::text("done"),
            false => Block::ToolCall(ToolCall { id: "1".into(), name: "any".into(), arguments: "{}".into() }),
        };
        Ok(Reply { content: vec![block], usage: Default::default(), truncated: false, payload: None })
    }
}

struct Broken;

#[async_trait]
impl Listener<Prepare> for Broken {
    async fn handle(&self, _: &Arc<Agent>, _: &mut Prepare, _: Next<'_, Prepare>) -> Result<(), Failure> {
        panic!("in a call")
    }
}

async fn agent(prepare: impl FnOnce(&Scope)) -> OwnedAgent {
    let root = tempfile::tempdir().unwrap();
    let home = Home::new(root.path().to_owned());
    let (store, warnings) = (crate::config::credential_store(&home), Warnings::new(|_| {}));
    let env = Environment::new(store, home, root.path().to_owned(), Default::default(), warnings);
    let preset = Preset::new("test", &Host::new(Arc::new(env)));
    preset.scope.listen(Order::Last, Model);
    let spec = Spec {
        preset,
        cwd: root.path().to_owned(),
        route: Default::default(),
        permissions: Permissions { sandbox: Mode::ReadOnly, approval: ApprovalPolicy::Never },
        depth: 0,
        parent: None,
        logs: root.path().to_owned(),
        inheritance: Default::default(),
    };
    let session = spec.new_session("test".into(), Log::nowhere());
    Agent::create(spec, session, prepare).await.unwrap()
}

fn task() -> Arc<Message> {
    Message::context(Source::new("user"), "go")
}

fn result_code(agent: &Agent) -> Option<Code> {
    agent.session.latest(|body| match body {
        Body::Result(result) => Some(result.error.clone()?.code),
        _ => None,
    })
}

#[tokio::test]
async fn a_panic_in_a_call_is_its_result() {
    let agent = agent(|scope| drop(scope.listen(Order::Last, Broken))).await;
    assert_eq!(agent.ask(task()).await.unwrap(), "done");
    assert_eq!(result_code(&agent), Some(Code::Internal));
}

#[tokio::test]
async fn a_panic_in_a_turn_fails_it_and_the_next_one_runs() {
    let agent = agent(|scope| {
        scope.observe(|_, notice| assert!(!matches!(notice, Notice::ToolResult(..)), "in a turn"));
    })
    .await;
    let failure = agent.ask(task()).await.unwrap_err();
    assert_eq!(
        (failure.code, &*failure.message),
        (Code::Internal, "qdsh has a bug, and panicked: in a turn")
    );
    assert_eq!(result_code(&agent), Some(Code::ToolOutcomeUnknown));
    assert_eq!(agent.ask(task()).await.unwrap(), "done");
}
