//! Opaque data that a provider sends with a reply and asks to have back.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// It is kept in the source of the assistant's message. Its tag also covers the signatures of that message's
/// reasoning blocks.
///
/// An assembler fills in `data` only. `replay` adds the tag, and removes the payload and the signatures from any
/// request in which they are not valid, so an encoder sends whatever it finds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Payload {
    pub(super) provider: String,
    pub(super) model: String,
    /// A hash of the request that this answered, if the provider binds its reasoning to that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) context: Option<String>,
    /// The provider refused the earlier payloads of the conversation, so they are not sent again.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) refused_earlier: bool,
    /// An object whose members each dialect names for itself.
    #[serde(skip_serializing_if = "Value::is_null")]
    pub(super) data: Value,
}

impl Payload {
    /// A payload of the lists that hold anything, or `None` if none does.
    pub(super) fn of<const N: usize>(lists: [(&str, Vec<Value>); N]) -> Option<Self> {
        let mut data = Value::Null;
        for (name, list) in lists {
            if list.iter().any(|item| !item.is_null()) {
                data[name] = list.into();
            }
        }
        (!data.is_null()).then(|| Self { data, ..Self::default() })
    }
}

impl super::Message {
    /// The list of that name in its payload, or an empty one.
    pub(super) fn payload_list(&self, name: &str) -> &[Value] {
        let list = self.source.payload.as_ref().and_then(|payload| payload.data[name].as_array());
        list.map_or(&[], Vec::as_slice)
    }
}
