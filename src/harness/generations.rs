//! Reloads configuration. An edit produces a new [`Harness`] (a generation) for new sessions, while running
//! sessions keep the one that they started with.

use std::path::PathBuf;
use std::sync::Arc;

use futures_util::future::join_all;
use tokio::sync::Mutex;

use super::{Harness, compose};
use crate::base::{Environment, Problems};
use crate::config::Profile;
use crate::services::routes::WebServer;

pub(crate) struct Generations {
    env: Arc<Environment>,
    profile: Profile,
    patches: Vec<PathBuf>,
    web_server: Option<WebServer>,
    /// Oldest first. The last one serves new sessions.
    harnesses: Mutex<Vec<Arc<Harness>>>,
    fault: parking_lot::Mutex<Option<Problems>>,
}

impl Generations {
    pub(crate) fn new(env: Arc<Environment>, profile: Profile, patches: Vec<PathBuf>) -> Self {
        Self {
            env,
            profile,
            patches,
            web_server: None,
            harnesses: Mutex::default(),
            fault: Default::default(),
        }
    }

    /// Tells the plugins of every generation which server, if any, serves their routes.
    pub(crate) fn served_by(self, web_server: Option<WebServer>) -> Self {
        Self { web_server, ..self }
    }

    /// The newest harness that has been mounted, whatever was edited since.
    pub(crate) async fn newest(&self) -> Option<Arc<Harness>> {
        self.harnesses.lock().await.last().cloned()
    }

    /// The harness for a new session, which must hold it for as long as it runs.
    /// If the edited configuration fails to mount, this warns and returns the last harness that worked.
    pub(crate) async fn current(&self) -> Result<Arc<Harness>, Problems> {
        let mut harnesses = self.harnesses.lock().await;
        let retired = harnesses.len().saturating_sub(1);
        let unused: Vec<_> =
            harnesses.extract_if(..retired, |harness| Arc::strong_count(harness) == 1).collect();
        join_all(unused.iter().map(|harness| harness.shut_down())).await;
        *self.fault.lock() = None;
        if let Some(harness) = harnesses.last().filter(|harness| !harness.is_stale()) {
            return Ok(harness.clone());
        }
        let serving = harnesses.last().cloned().filter(|harness| harness.is_alive());
        match (self.build(serving.as_deref()).await, serving) {
            (Ok(harness), _) => Ok(harnesses.push_mut(Arc::new(harness)).clone()),
            (Err(problems), Some(serving)) => {
                self.env.warnings.warn(format_args!(
                    "new sessions keep the earlier configuration, since the edited one does not load:\n{problems}"
                ));
                *self.fault.lock() = Some(problems);
                Ok(serving)
            }
            (Err(problems), None) => Err(problems),
        }
    }

    /// Why the last call to [`current`](Self::current) rejected the edited configuration, if it did.
    pub(crate) fn fault(&self) -> Option<Problems> {
        self.fault.lock().clone()
    }

    pub(crate) async fn shut_down(&self) {
        join_all(self.harnesses.lock().await.iter().map(|harness| harness.shut_down())).await;
    }

    async fn build(&self, serving: Option<&Harness>) -> Result<Harness, Problems> {
        let profile = Profile::load(&self.env.home, &self.profile.name)?;
        let composed = compose(&self.env, profile, &self.patches)?;
        Harness::mount_after(serving, self.env.clone(), &composed, self.web_server.clone()).await
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::agent::Section;
    use crate::base::{Home, Warnings};
    use crate::harness::Choices;

    const COMPOSITION: &str = ".agent-presets/mine/agent.cordis.yml";

    struct Server {
        home: tempfile::TempDir,
        generations: Generations,
        warned: Arc<parking_lot::Mutex<String>>,
    }

    impl Server {
        fn new() -> Self {
            let (home, warned) = (tempfile::tempdir().unwrap(), Arc::<parking_lot::Mutex<String>>::default());
            let said = warned.clone();
            let warnings = Warnings::new(move |text| said.lock().push_str(text));
            let root = home.path().to_owned();
            let dsh_home = Home::new(root.clone());
            let env = Environment::new(
                crate::config::credential_store(&dsh_home),
                dsh_home,
                root,
                Default::default(),
                warnings,
            );
            let profile = Profile::load(&env.home, "headless").unwrap();
            Self { home, generations: Generations::new(Arc::new(env), profile, Vec::new()), warned }
        }

        fn write(&self, name: &str, text: &str) {
            let path = self.home.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }

        fn write_persona(&self, text: &str) {
            self.write(
                COMPOSITION,
                &format!("- {{ name: '@deepseek-ai/dsh-persona', config: {{ text: {text} }} }}"),
            );
        }

        async fn current(&self) -> Arc<Harness> {
            self.generations.current().await.unwrap()
        }
    }

    async fn persona(harness: &Harness) -> Option<String> {
        let spec = harness.spec(&Choices { preset: Some("mine".into()), ..Choices::default() }).await.ok()?;
        let sections = spec.preset.scope.own::<Section>();
        let crate::agent::Text::Fixed(text) = &sections.first()?.text else { return None };
        Some(text.to_string())
    }

    #[tokio::test]
    async fn an_edit_reaches_new_sessions_only_and_only_if_it_mounts() {
        let server = Server::new();
        server.write_persona("one");
        let first = server.current().await;
        assert_eq!(persona(&first).await.unwrap(), "one");
        server.write_persona("one");
        assert!(Arc::ptr_eq(&first, &server.current().await), "the content is the same");

        server.write_persona("two");
        let second = server.current().await;
        assert_eq!(persona(&second).await.unwrap(), "two");
        assert_eq!(persona(&first).await.unwrap(), "one");

        server.write(COMPOSITION, "- name: [");
        assert!(Arc::ptr_eq(&second, &server.current().await));
        assert!(server.warned.lock().contains("agent.cordis.yml:"));
        server.write_persona("three");
        assert_eq!(persona(&*server.current().await).await.unwrap(), "three");
    }

    #[tokio::test]
    async fn a_new_layer_makes_a_generation_and_the_old_one_is_freed() {
        let server = Server::new();
        server.write_persona("!!js String(1)");
        server.write("qdsh/cordis.patch.yml", "- insert: [{ name: ./idle.mjs }]");
        server.write("qdsh/idle.mjs", "export function apply() {}");
        persona(&*server.current().await).await.unwrap();
        let first = Arc::downgrade(&server.current().await.host);
        server.write("cordis.patch.yml", "[]");
        assert!(Arc::ptr_eq(&server.current().await, &server.current().await));
        assert!(first.upgrade().is_none());
    }

    #[tokio::test]
    async fn an_edit_to_an_imported_module_makes_a_generation() {
        let server = Server::new();
        server.write(COMPOSITION, "- name: ../../persona.mjs");
        assert_eq!(persona(&*server.current().await).await, None);
        for name in ["one", "two"] {
            let section = format!("{{ name: 'mine', order: 0, text: '{name}' }}");
            server.write("persona.mjs", &format!("export const apply = ctx => {{ ctx.systemPrompt.section({section}) }}\nexport const inject = ['systemPrompt']"));
            assert_eq!(persona(&*server.current().await).await.unwrap(), name);
        }
    }
}
