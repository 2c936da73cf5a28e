//! A hash of a request, for detecting identical requests without storing them.

use serde::Serialize;
use sha2::{Digest, Sha256};

use super::{Message, Request, ToolSchema};

pub(crate) type Fingerprint = [u8; 32];

fn of(value: &impl Serialize) -> Fingerprint {
    Sha256::digest(serde_json::to_vec(value).expect("a request holds only JSON data")).into()
}

impl Request {
    pub(crate) fn fingerprint(&self) -> Fingerprint {
        let mut hash = Sha256::new_with_prefix(of(&(&self.route, &self.system, self.tools.len())));
        self.tools.iter().for_each(|tool| hash.update(tool.fingerprint()));
        self.messages.iter().for_each(|message| hash.update(message.fingerprint()));
        hash.finalize().into()
    }

    /// An unfinished hash of what precedes the messages: the system prompt and the tools.
    pub(super) fn preamble_hash(&self) -> Sha256 {
        let mut hash = Sha256::new_with_prefix(of(&(&self.system, self.tools.len())));
        self.tools.iter().for_each(|tool| hash.update(tool.fingerprint()));
        hash
    }
}

impl ToolSchema {
    fn fingerprint(&self) -> &Fingerprint {
        self.wire.fingerprint.get_or_init(|| of(self))
    }
}

impl Message {
    /// The model reads neither the id nor the source, so they do not count.
    pub(super) fn fingerprint(&self) -> &Fingerprint {
        let read = (self.role, &self.content, &self.tool_call_id, self.is_error);
        self.wire.fingerprint.get_or_init(|| of(&read))
    }
}
