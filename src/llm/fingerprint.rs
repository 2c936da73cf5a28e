//! A hash of a request, for detecting identical requests without storing them.

use serde::Serialize;
use sha2::{Digest, Sha256};

use super::Request;

pub(crate) type Fingerprint = [u8; 32];

fn of(value: &impl Serialize) -> Fingerprint {
    Sha256::digest(serde_json::to_vec(value).expect("a request holds only JSON data")).into()
}

impl Request {
    /// The id and the source of a message are not sent, so they do not count.
    pub(crate) fn fingerprint(&self) -> Fingerprint {
        let mut hash = Sha256::new_with_prefix(of(&(&self.route, &self.system, self.tools.len())));
        for tool in &self.tools {
            hash.update(tool.wire.fingerprint.get_or_init(|| of(tool)));
        }
        for message in &self.messages {
            let sent = (message.role, &message.content, &message.tool_call_id, message.is_error);
            hash.update(message.wire.fingerprint.get_or_init(|| of(&sent)));
        }
        hash.finalize().into()
    }
}
