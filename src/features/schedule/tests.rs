//! A real agent and its log, under a clock that the test moves.

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::{Notify, watch};

use super::calendar::{Calendar, zone_named};
use super::clock::Clock;
use crate::agent::{Agent, Call, Generate, Host, Listener, Next, Order, OwnedAgent, PreStep, Preset, Spec};
use crate::base::{Code, Environment, Failure, Home, Warnings};
use crate::llm::{Block, Message, Reply};
use crate::sandbox::{ApprovalPolicy, Mode, Permissions};
use crate::session::{Log, Session};

struct TestClock {
    now: Mutex<Timestamp>,
    /// How many ticks have been asked for.
    asked: watch::Sender<u64>,
    ticked: Notify,
}

#[async_trait]
impl Clock for TestClock {
    fn now(&self) -> Timestamp {
        *self.now.lock()
    }

    async fn tick(&self) {
        let ticked = self.ticked.notified();
        self.asked.send_modify(|count| *count += 1);
        ticked.await;
    }
}

struct Model;

#[async_trait]
impl Listener<Generate> for Model {
    async fn handle(
        &self,
        _: &Arc<Agent>,
        _: &mut Generate,
        _: Next<'_, Generate>,
    ) -> Result<Reply, Failure> {
        Ok(Reply {
            content: vec![Block::text("ok")],
            usage: Default::default(),
            truncated: false,
            payload: None,
        })
    }
}

/// Fails each step, or with `false`, refuses it.
struct Obstacle(bool);

#[async_trait]
impl Listener<PreStep> for Obstacle {
    async fn handle(
        &self,
        _: &Arc<Agent>,
        _: &mut PreStep,
        _: Next<'_, PreStep>,
    ) -> Result<Option<Vec<Arc<Message>>>, Failure> {
        if self.0 { Err(Failure::new(Code::PluginError, "broken")) } else { Ok(None) }
    }
}

struct Running {
    agent: OwnedAgent,
    clock: Arc<TestClock>,
}

impl Running {
    /// Opens the session in `root`. It always has a far reminder, so that the clock is always watched.
    async fn at(root: &Path, now: &str) -> Self {
        let (home, log) = (Home::new(root.to_owned()), root.join("session.jsonl"));
        let (store, warnings) = (crate::config::credential_store(&home), Warnings::new(|_| {}));
        let env = Environment::new(store, home, root.to_owned(), Default::default(), warnings);
        let preset = Preset::new("test", &Host::new(Arc::new(env)));
        let now = Mutex::new(now.parse().unwrap());
        let clock = Arc::new(TestClock { now, asked: watch::Sender::new(0), ticked: Notify::new() });
        preset.scope.listen(Order::Last, Model);
        super::install(&preset.scope, clock.clone());
        let spec = Spec {
            preset,
            cwd: root.to_owned(),
            route: Default::default(),
            permissions: Permissions { sandbox: Mode::ReadOnly, approval: ApprovalPolicy::Never },
            depth: 0,
            parent: None,
            logs: root.to_owned(),
            inheritance: Default::default(),
        };
        let is_new = !log.exists();
        let session = if is_new {
            spec.new_session("one".into(), Log::new(log, None))
        } else {
            Session::open(&log).unwrap()
        };
        let running = Self { agent: Agent::create(spec, session, |_| {}).await.unwrap(), clock };
        if is_new {
            running.create(json!({ "at": "2999-01-01T00:00:00Z" })).await;
        }
        running.clock.asked.subscribe().wait_for(|count| *count > 0).await.unwrap();
        running
    }

    /// What a kill leaves: the log as it is, with nothing of the agent's end.
    fn kill(self) {
        self.agent.session.close().unwrap();
    }

    async fn call(&self, name: &str, arguments: Value) -> Value {
        let call = Arc::new(Call::new(&self.agent, "1".into(), name.into(), arguments, Default::default()));
        let tool = self.agent.tools().remove(name).unwrap();
        tool.run(&call).await.unwrap().value.unwrap()
    }

    async fn create(&self, mut timing: Value) -> Value {
        timing["prompt"] = "Look.".into();
        self.call("schedule_create", timing).await
    }

    /// Sets the time, lets one tick pass, and gives the occurrences that the model is then sent.
    async fn tick(&self, now: &str) -> Vec<String> {
        *self.clock.now.lock() = now.parse().unwrap();
        let (start, mut asked) = (self.agent.session.messages().len(), self.clock.asked.subscribe());
        self.clock.ticked.notify_waiters();
        asked.changed().await.unwrap();
        let text: String = self.agent.session.messages()[start..].iter().map(|sent| sent.text()).collect();
        let occurrence = |rest: &str| rest.trim_start_matches(['"', ':', ' '])[..19].to_owned();
        text.split("occurrence_at").skip(1).map(occurrence).collect()
    }
}

const NONE: [&str; 0] = [];

#[tokio::test]
async fn a_reminder_fires_once_through_restarts_and_a_clock_that_goes_back() {
    let root = tempfile::tempdir().unwrap();
    let first = Running::at(root.path(), "2030-01-01T00:00:00Z").await;
    first.create(json!({ "after_seconds": 600 })).await;
    assert_eq!(first.tick("2030-01-01T00:09:59.999Z").await, NONE);
    first.kill();
    // Neither a kill nor an orderly end loses one that is queued and unread.
    Running::at(root.path(), "2030-01-02T00:00:00Z").await.kill();
    let ended = Running::at(root.path(), "2030-01-02T00:00:00Z").await;
    let agent = Arc::clone(&ended.agent);
    drop(ended);
    agent.session.close().unwrap();

    let second = Running::at(root.path(), "2030-01-02T00:00:00Z").await;
    assert_eq!(second.call("schedule_list", json!({})).await[1]["state"], "overdue");
    assert_eq!(second.tick("2030-01-02T00:00:01Z").await, ["2030-01-01T00:10:00"]);
    for now in ["2030-01-01T00:00:00Z", "2030-01-01T00:10:00Z"] {
        assert_eq!(second.tick(now).await, NONE);
    }
    second.kill();
    assert_eq!(
        Running::at(root.path(), "2030-01-03T00:00:00Z").await.tick("2030-01-03T00:00:01Z").await,
        NONE
    );
}

#[tokio::test]
async fn after_a_sleep_each_rule_fires_once_and_keeps_its_rhythm() {
    let root = tempfile::tempdir().unwrap();
    let running = Running::at(root.path(), "2030-01-01T00:07:00Z").await;
    running.create(json!({ "every_seconds": 3600 })).await;
    let weekly = json!({ "time": "07:00:00.250", "time_zone": "Asia/Kathmandu", "weekdays": [7, 4] });
    assert_eq!(running.create(json!({ "weekly": weekly })).await["scheduledAt"], "2030-01-03T01:15:00.250Z");
    assert_eq!(running.tick("2030-01-13T00:30:00Z").await, ["2030-01-13T00:07:00", "2030-01-10T01:15:00"]);
    assert_eq!(running.tick("2030-01-13T01:06:59Z").await, NONE);
    assert_eq!(running.tick("2030-01-13T01:15:00.249Z").await, ["2030-01-13T01:07:00"]);
    assert_eq!(running.tick("2030-01-13T01:15:00.250Z").await, ["2030-01-13T01:15:00"]);
}

#[tokio::test]
async fn a_skipped_local_time_does_not_fire_and_a_repeated_one_fires_once() {
    let root = tempfile::tempdir().unwrap();
    let running = Running::at(root.path(), "2030-03-09T00:00:00Z").await;
    let at = |date, time| json!({ "at": { "date": date, "time": time, "time_zone": "America/New_York" } });
    let daily = |time| json!({ "time": time, "time_zone": "America/New_York" });
    assert_eq!(running.create(at("2030-03-10", "02:30:00")).await["code"], "invalid_rule");
    let id = running.create(json!({ "daily": daily("02:30:00") })).await["id"].take();
    assert_eq!(running.tick("2030-03-09T07:30:00Z").await, ["2030-03-09T07:30:00"]);
    assert_eq!(running.tick("2030-03-11T06:29:59Z").await, NONE);
    assert_eq!(running.tick("2030-03-11T06:30:00Z").await, ["2030-03-11T06:30:00"]);

    running.call("schedule_update", json!({ "id": id, "daily": daily("01:30:00") })).await;
    assert_eq!(running.tick("2030-11-03T05:00:00Z").await, ["2030-11-02T05:30:00"]);
    running.create(at("2030-11-03", "01:45:00")).await;
    // The clocks show 01:10 for the second time.
    assert_eq!(running.tick("2030-11-03T06:10:00Z").await, ["2030-11-03T05:30:00", "2030-11-03T05:45:00"]);
    assert_eq!(running.tick("2030-11-04T06:29:59Z").await, NONE);
    assert_eq!(running.tick("2030-11-04T06:30:00Z").await, ["2030-11-04T06:30:00"]);
}

#[tokio::test]
async fn an_unread_reminder_is_tried_again_and_a_refused_one_is_not() {
    let root = tempfile::tempdir().unwrap();
    let (running, late) = (Running::at(root.path(), "2030-01-01T00:00:00Z").await, "2030-01-02T00:00:00Z");
    running.create(json!({ "after_seconds": 1 })).await;
    let obstacle = running.agent.scope.listen(Order::Last, Obstacle(true));
    assert_eq!(running.tick(late).await, NONE);
    obstacle.undo();
    for _ in 1..60 {
        assert_eq!(running.tick(late).await, NONE);
    }
    assert_eq!(running.tick(late).await, ["2030-01-01T00:00:01"]);

    running.create(json!({ "after_seconds": 1 })).await;
    running.agent.scope.listen(Order::Last, Obstacle(false));
    assert_eq!(running.tick("2030-01-03T00:00:00Z").await, NONE);
    assert_eq!(running.call("schedule_list", json!({})).await.as_array().unwrap().len(), 1);
}

#[test]
fn either_day_field_is_enough_unless_one_starts_with_a_star() {
    let next = |expression| {
        let calendar = Calendar::cron(expression, "UTC").unwrap();
        calendar.first_after("2030-01-01T12:00:00Z".parse().unwrap()).unwrap().to_string()
    };
    assert_eq!(next("0 0 13 * 5"), "2030-01-04T00:00:00Z");
    assert_eq!(next("0 0 */2 * 5"), "2030-01-11T00:00:00Z");
    assert_eq!(next("0 0 * * 7"), "2030-01-06T00:00:00Z");
    assert_eq!(next("0 0 29 2 *"), "2032-02-29T00:00:00Z");
}

/// Compares with someone who looks at a wall clock every minute, and acts on each reading that is new.
#[test]
fn occurrences_around_a_change_of_the_clocks_match_a_wall_clock() {
    let zones =
        ["America/New_York", "Australia/Lord_Howe", "America/Santiago", "Europe/London", "Pacific/Apia"];
    for seed in 0..40 {
        let (mut rng, name) = (fastrand::Rng::with_seed(seed), zones[seed as usize % zones.len()]);
        let zone = zone_named(name).unwrap();
        let mut changes = zone.following("2011-01-01T00:00:00Z".parse().unwrap());
        let change = changes.nth(rng.usize(..4)).unwrap().timestamp();
        let (minutes, hours) = ([15, 20, 45][rng.usize(..3)], rng.i8(1..4));
        let calendar = Calendar::cron(&format!("*/{minutes} */{hours} * * *"), name).unwrap();
        let minute = |count| change.checked_add(SignedDuration::from_mins(count)).unwrap();
        let (mut expected, mut highest) = (Vec::new(), zone.to_datetime(minute(-400)));
        for now in (-399..400).map(minute) {
            let local = zone.to_datetime(now);
            if local > highest && local.minute() % minutes == 0 && local.hour() % hours == 0 {
                expected.push(now);
            }
            highest = highest.max(local);
        }
        for now in (0..10).map(|_| minute(rng.i64(-100..100))) {
            let after = expected.partition_point(|at| *at <= now);
            let found = (calendar.last_until(now), calendar.first_after(now));
            assert_eq!(found, (Some(expected[after - 1]), Some(expected[after])), "seed {seed}, {now}");
        }
    }
}
