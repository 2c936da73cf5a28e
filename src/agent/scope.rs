//! A scope is a registry, keyed by type, of what config rows contribute. Scopes nest: an agent's is inside its
//! preset's, which is inside the host's.

use std::any::{Any, TypeId};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::RwLock;
use serde::{Deserialize, Serialize};

use super::replaceable::Replaceable;

#[derive(Clone, Default)]
pub(crate) struct Scope(Arc<Layer>);

/// Identifies a scope within this process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct ScopeId(u64);

impl Default for ScopeId {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

#[derive(Default)]
struct Layer {
    id: ScopeId,
    parent: Replaceable<Option<Scope>>,
    /// Set for a group's scope, which stores only the named services and registers everything else in its parent.
    isolated: Option<Vec<String>>,
    entries: RwLock<Vec<Entry>>,
    next_key: AtomicU64,
}

struct Entry {
    key: u64,
    /// The type of `value`, cached because every lookup scans all entries.
    kind: TypeId,
    value: Box<dyn Any + Send + Sync>,
}

impl Entry {
    fn new<T: Any + Send + Sync>(key: u64, value: T) -> Self {
        Self { key, kind: TypeId::of::<T>(), value: Box::new(value) }
    }
}

fn values_of<T: Clone + 'static>(entries: &[Entry]) -> impl DoubleEndedIterator<Item = T> {
    entries
        .iter()
        .filter(|entry| entry.kind == TypeId::of::<T>())
        .filter_map(|entry| entry.value.downcast_ref().cloned())
}

/// Something that one config row provides and others use. The innermost scope that provides it wins.
pub(crate) trait Service: Send + Sync + 'static {
    /// dsh's name for it, as in `inject` and `isolate`.
    const NAME: &'static str;
}

/// The name of a service that a built-in or plugin row has provided.
#[derive(Clone)]
struct Offered(String);

/// A handle that can undo a registration. If it is dropped, the registration lasts until its scope is cleared.
pub(crate) struct Registration {
    layer: Weak<Layer>,
    key: u64,
}

impl Registration {
    pub(crate) fn undo(self) {
        let Some(layer) = self.layer.upgrade() else { return };
        // The value is dropped outside the lock, since its destructor may use the scope.
        let _removed: Vec<_> = layer.entries.write().extract_if(.., |entry| entry.key == self.key).collect();
    }
}

impl Scope {
    pub(crate) fn id(&self) -> ScopeId {
        self.0.id
    }

    pub(crate) fn parent(&self) -> Option<&Self> {
        self.0.parent.as_ref()
    }

    /// The services that are private to this scope, if it belongs to a group.
    pub(crate) fn isolated(&self) -> Option<&[String]> {
        self.0.isolated.as_deref()
    }

    pub(crate) fn child(&self) -> Self {
        Self(Arc::new(Layer { parent: Replaceable::new(Some(self.clone())), ..Layer::default() }))
    }

    /// Makes this scope a child of `parent` instead.
    pub(super) fn move_into(&self, parent: &Self) {
        self.0.parent.set(Some(parent.clone()));
    }

    /// Creates the scope of a group, in which `services` are private to the group's rows.
    pub(crate) fn isolate(&self, services: Vec<String>) -> Self {
        let group = Self(Arc::new(Layer {
            parent: Replaceable::new(Some(self.clone())),
            isolated: Some(services),
            ..Layer::default()
        }));
        let cleared_with_parent = group.clone();
        self.on_clear(move || cleared_with_parent.clear());
        group
    }

    /// This scope, then its ancestors.
    fn outward(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |scope| scope.0.parent.as_ref())
    }

    /// The scope that stores a registration: the nearest one that is not a group's, or that isolates `service`.
    fn home_of(&self, service: Option<&str>) -> &Self {
        let keeps = |names: &Vec<String>| names.iter().any(|name| Some(name.as_str()) == service);
        self.outward().find(|scope| scope.0.isolated.as_ref().is_none_or(keeps)).unwrap_or(self)
    }

    /// The scope that stores values added to this one: itself, or the nearest ancestor that is not a group's.
    pub(crate) fn home(&self) -> &Self {
        self.home_of(None)
    }

    fn insert(&self, value: impl Any + Send + Sync) -> Registration {
        let key = self.0.next_key.fetch_add(1, Ordering::Relaxed);
        self.0.entries.write().push(Entry::new(key, value));
        Registration { layer: Arc::downgrade(&self.0), key }
    }

    pub(crate) fn add<T: Send + Sync + 'static>(&self, value: T) -> Registration {
        self.home().insert(value)
    }

    pub(super) fn add_all<T: Send + Sync + 'static>(&self, values: impl IntoIterator<Item = T>) {
        values.into_iter().for_each(|value| drop(self.add(value)));
    }

    /// The key that the next registration will have.
    pub(super) fn next_key(&self) -> u64 {
        self.0.next_key.load(Ordering::Relaxed)
    }

    /// Undoes the registrations of these types that have been made since `key` was the next.
    pub(super) fn remove_since(&self, key: u64, kinds: &[TypeId]) {
        let is_unwanted = |entry: &mut Entry| entry.key >= key && kinds.contains(&entry.kind);
        let _removed: Vec<_> = self.0.entries.write().extract_if(.., is_unwanted).collect();
    }

    pub(crate) fn provide<S: Service + ?Sized>(&self, service: Arc<S>) -> Registration {
        self.home_of(Some(S::NAME)).insert(service)
    }

    /// Notes that `service` exists, for the rows that inject it.
    pub(crate) fn offer(&self, service: &str) -> Registration {
        self.home_of(Some(service)).insert(Offered(service.to_owned()))
    }

    pub(crate) fn offers(&self, service: &str) -> bool {
        self.all().iter().any(|Offered(name)| name == service)
    }

    pub(crate) fn service<S: Service + ?Sized>(&self) -> Option<Arc<S>> {
        self.nearest()
    }

    /// The values of type `T` in this scope alone, oldest first.
    pub(crate) fn own<T: Clone + 'static>(&self) -> Vec<T> {
        values_of(&self.0.entries.read()).collect()
    }

    /// The values of type `T` in this scope's ancestors, outermost first.
    pub(crate) fn inherited<T: Clone + 'static>(&self) -> Vec<T> {
        self.0.parent.as_ref().map(Self::all).unwrap_or_default()
    }

    /// The values of type `T` in this scope and its ancestors, outermost first.
    pub(crate) fn all<T: Clone + 'static>(&self) -> Vec<T> {
        let mut values = self.inherited();
        values.extend(values_of(&self.0.entries.read()));
        values
    }

    /// The values of type `T` in each scope, innermost first.
    pub(crate) fn layers<T: Clone + 'static>(&self) -> Vec<Vec<T>> {
        self.outward().map(Self::own).collect()
    }

    /// The newest value of type `T` in the innermost scope that has one.
    pub(crate) fn nearest<T: Clone + 'static>(&self) -> Option<T> {
        self.outward().find_map(|scope| values_of(&scope.0.entries.read()).next_back())
    }

    /// A feature's state in this scope, created on first use. Ancestors are not searched.
    pub(crate) fn state<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        let mut entries = self.0.entries.write();
        let found = values_of(&entries).next();
        found.unwrap_or_else(|| {
            let state = Arc::<T>::default();
            entries.push(Entry::new(self.0.next_key.fetch_add(1, Ordering::Relaxed), state.clone()));
            state
        })
    }

    pub(crate) fn on_clear(&self, action: impl FnOnce() + Send + Sync + 'static) -> Registration {
        self.insert(scopeguard::guard((), |()| action()))
    }

    /// Undoes every registration, newest first. The owner must call this to break the cycle between tools and scope.
    pub(crate) fn clear(&self) {
        let entries = std::mem::take(&mut *self.0.entries.write());
        entries.into_iter().rev().for_each(drop);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Disk(&'static str);
    impl Service for Disk {
        const NAME: &'static str = "fs";
    }

    #[test]
    fn inner_scopes_see_outer_values_until_they_are_undone() {
        let host = Scope::default();
        let agent = host.child();
        agent.add(2_u8);
        let outer = host.add(1_u8);
        assert_eq!(
            (agent.all::<u8>(), host.all::<u8>(), agent.nearest::<u8>()),
            (vec![1, 2], vec![1], Some(2))
        );
        outer.undo();
        assert_eq!(agent.all::<u8>(), [2]);
    }

    #[test]
    fn a_group_keeps_only_the_services_that_it_isolates() {
        let preset = Scope::default();
        preset.provide(Arc::new(Disk("shared")));
        let group = preset.isolate(vec!["fs".to_owned()]);
        group.provide(Arc::new(Disk("private")));
        group.add(7_u8);
        let disk_of = |scope: &Scope| scope.service::<Disk>().map(|disk| disk.0);
        assert_eq!((disk_of(&group), disk_of(&preset)), (Some("private"), Some("shared")));
        assert_eq!(preset.own::<u8>(), [7]);
        preset.clear();
        assert_eq!(disk_of(&group), None);
    }
}
