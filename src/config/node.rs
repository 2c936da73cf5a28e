//! A YAML tree that remembers where each value was written.

use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::Segment;

use crate::base::{Position, Problem};

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub kind: Kind,
    pub at: Position,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    /// Null, a boolean, a number or a string.
    Scalar(Value),
    /// The source of a `!!js` expression.
    Js(String),
    List(Vec<Node>),
    Map(Vec<Entry>),
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub key: String,
    pub at: Position,
    pub value: Node,
}

impl Node {
    pub(crate) fn entries(&self) -> &[Entry] {
        match &self.kind {
            Kind::Map(entries) => entries,
            _ => &[],
        }
    }

    pub(crate) fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries().iter().find(|entry| entry.key == key)
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Self> {
        self.entry(key).map(|entry| &entry.value)
    }

    /// A copy of the map without `key`, whose value the caller reads separately.
    pub(crate) fn without(&self, key: &str) -> Self {
        let mut rest = self.clone();
        if let Kind::Map(entries) = &mut rest.kind {
            entries.retain(|entry| entry.key != key);
        }
        rest
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self.kind, Kind::Scalar(Value::Null))
    }

    /// The items, or an error saying that `what` must be a list.
    pub(crate) fn list(&self, what: &str) -> Result<&[Self], Problem> {
        match &self.kind {
            Kind::List(items) => Ok(items),
            _ => Err(Problem::new(format!("{what} must be a list"))
                .at(&self.at)
                .fix("start each entry with `- `, or write [] for an empty list")),
        }
    }

    /// The tree as JSON, with what `value_of` gives for each expression. `None` stands for
    /// `undefined`, which JSON leaves out of a map and turns to null in a list.
    pub(crate) fn to_json<E>(
        &self,
        value_of: &mut impl FnMut(&Self) -> Result<Option<Value>, E>,
    ) -> Result<Option<Value>, E> {
        Ok(Some(match &self.kind {
            Kind::Scalar(value) => value.clone(),
            Kind::Js(_) => return value_of(self),
            Kind::List(items) => items
                .iter()
                .map(|item| Ok(item.to_json(value_of)?.unwrap_or_default()))
                .collect::<Result<_, E>>()?,
            Kind::Map(entries) => {
                let mut map = serde_json::Map::new();
                for Entry { key, value, .. } in entries {
                    map.extend(value.to_json(value_of)?.map(|value| (key.clone(), value)));
                }
                Value::Object(map)
            }
        }))
    }

    /// Deserializes a node in which `!!js` expressions are not allowed.
    pub(crate) fn read<T: DeserializeOwned>(&self, what: &str) -> Result<T, Problem> {
        let mut refuse =
            |node: &Self| Err(Problem::new(format!("{what} cannot be a !!js expression")).at(&node.at));
        self.read_value(self.to_json(&mut refuse)?.unwrap_or_default(), what)
    }

    /// Deserializes `value`, which was computed from this tree. An error points at the matching place in the tree.
    pub(crate) fn read_value<T: DeserializeOwned>(&self, value: Value, what: &str) -> Result<T, Problem> {
        serde_path_to_error::deserialize(value).map_err(|error| {
            let (node, place) = self.locate(error.path().iter());
            let path = error.path().to_string();
            let cause = error.into_inner().to_string().replace("unknown field", "unknown key");
            let subject = if path == "." { what.to_owned() } else { format!("{what}, `{path}`") };
            let problem = Problem::new(format!("{subject}: {cause}")).at(place);
            // serde quotes the unknown name first, then the known ones.
            let mut names = cause.split('`').skip(1).step_by(2);
            match names.next() {
                Some(wrong) if cause.starts_with("unknown") => problem.suggesting(wrong, names),
                _ if matches!(node.kind, Kind::Js(_)) && cause.starts_with("invalid type: string") => {
                    problem.fix("the expression gave text; convert it, as in Number(process.env.NAME)")
                }
                _ => problem,
            }
        })
    }

    /// The deepest node along `path`, and where its key or item is written.
    fn locate<'a>(&self, path: impl Iterator<Item = &'a Segment>) -> (&Self, &Position) {
        let (mut node, mut place) = (self, &self.at);
        for segment in path {
            let next = match (segment, &node.kind) {
                (Segment::Map { key }, _) => node.entry(key).map(|entry| (&entry.value, &entry.at)),
                (Segment::Seq { index }, Kind::List(items)) => items.get(*index).map(|item| (item, &item.at)),
                _ => None,
            };
            let Some(next) = next else { break };
            (node, place) = next;
        }
        (node, place)
    }
}
