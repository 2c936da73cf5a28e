//! The `jobs` service.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::json;
use tokio::sync::oneshot;

use super::methods::Request;
use super::{Bridge, Function, Held, Methods};
use crate::agent::ScopeId;
use crate::base::Failure;
use crate::services::jobs::{Job, JobOutcome, Jobs, NewJob, withdraw_notice};

const UNREAD_BYTES: usize = 1 << 20;
/// How long a job that was told to stop is waited for.
const GRACE: Duration = Duration::from_secs(4);

/// The newest output that has not been read.
struct Unread {
    text: String,
    dropped: usize,
    limit: usize,
}

impl Unread {
    fn push(&mut self, text: &str) {
        self.text.push_str(text);
        let excess = self.text.ceil_char_boundary(self.text.len().saturating_sub(self.limit));
        self.text.drain(..excess);
        self.dropped += excess;
    }

    fn take(&mut self) -> String {
        match (std::mem::take(&mut self.dropped), std::mem::take(&mut self.text)) {
            (0, text) => text,
            (dropped, text) => format!("[{dropped} bytes of output dropped]\n{text}"),
        }
    }
}

/// The plugin's end of a job, through which it appends output and reports the end.
struct Producer {
    unread: Arc<Mutex<Unread>>,
    end: Mutex<Option<oneshot::Sender<JobOutcome>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Start {
    owner: ScopeId,
    kind: String,
    label: String,
    output_limit_bytes: Option<usize>,
    cancel: Function,
}

fn start(bridge: &Arc<Bridge>, given: Start) -> Result<(Held, String), Failure> {
    let (cancel, owner) = (given.cancel.bind(bridge), bridge.agent(given.owner)?);
    let jobs = Jobs::available_to(&owner)?;
    let limit = given.output_limit_bytes.or(jobs.retain_bytes).unwrap_or(UNREAD_BYTES);
    let unread = Arc::new(Mutex::new(Unread { text: String::new(), dropped: 0, limit }));
    let (read, (end, mut ended)) = (unread.clone(), oneshot::channel());
    let stream = Box::new(move || read.lock().take());
    let new = NewJob { kind: given.kind, label: given.label, awaited: false, stream: Some(stream) };
    let job = jobs.start(&owner, new, |stop| async move {
        let Some(ending) = stop.run_until_cancelled(&mut ended).await else {
            cancel.notify(None, &(), None);
            return tokio::time::timeout(GRACE, ended).await.ok().and_then(Result::ok).unwrap_or_default();
        };
        ending.unwrap_or_else(|_| JobOutcome {
            failed: true,
            result: "its plugin has stopped".to_owned(),
            detail: None,
        })
    })?;
    Ok((bridge.hold(Producer { unread, end: Mutex::new(Some(end)) }), job.id.clone()))
}

fn find(bridge: &Bridge, (owner, id): (ScopeId, String)) -> Result<Arc<Job>, Failure> {
    Ok(Jobs::find(&*bridge.agent(owner)?, &id)?)
}

async fn wait(
    Request { bridge, .. }: Request,
    (job, millis): ((ScopeId, String), u64),
) -> Result<(), Failure> {
    let (owner, job) = (bridge.agent(job.0)?, find(&bridge, job)?);
    if tokio::time::timeout(Duration::from_millis(millis), job.ended()).await.is_ok() {
        withdraw_notice(&owner, &job);
    }
    Ok(())
}

pub(super) fn define(methods: &mut Methods) {
    methods.now("jobs.start", start);
    methods.now("jobs.append", |bridge, (producer, text): (Held, String)| {
        bridge.held::<Producer>(producer)?.unread.lock().push(&text);
        Ok(())
    });
    methods.now(
        "jobs.end",
        |bridge, (producer, failed, detail, result): (Held, bool, Option<String>, String)| {
            let end = bridge.held::<Producer>(producer)?.end.lock().take();
            // The receiver is gone if the job outlasted its grace period.
            let _ = end.map(|end| end.send(JobOutcome { failed, detail, result }));
            Ok(())
        },
    );
    methods.now("jobs.list", |bridge, owner| {
        Ok(Jobs::list(&*bridge.agent(owner)?).iter().map(|job| job.snapshot()).collect::<Vec<_>>())
    });
    methods.now("jobs.get", |bridge, job| Ok(find(bridge, job)?.snapshot()));
    methods.now("jobs.read", |bridge, job| {
        let (snapshot, text) = find(bridge, job)?.read();
        Ok(json!({ "snapshot": snapshot, "text": text }))
    });
    methods.now("jobs.kill", |bridge, (job, reason)| Ok(find(bridge, job)?.kill(reason)));
    methods.later("jobs.wait", wait);
}
