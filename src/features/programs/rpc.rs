//! JSON-RPC with a program, one request at a time. Codex leaves out the `jsonrpc` member, so nothing here needs it.

use agent_client_protocol::Error;
use serde::Serialize;
use serde_json::{Value, json};

use super::process::{Process, ended_early};
use crate::base::{Code, Failure};

/// The error code with which an ACP agent asks for a sign-in.
const AUTH_REQUIRED: i64 = -32000;

/// Handles what the program sends unasked.
pub(super) trait Client: Send {
    fn notified(&mut self, process: &Process<'_>, method: &str, params: &Value) -> Result<(), Failure>;

    /// The result of a request, or `None` for an unknown method.
    fn answer(&self, method: &str, params: &Value) -> Option<Value>;
}

impl Process<'_> {
    pub(super) async fn send_message(&mut self, mut message: Value) -> Result<(), Failure> {
        message["jsonrpc"] = "2.0".into();
        self.send(&format!("{message}\n")).await
    }

    /// Each method is called once, so its name serves as the id.
    pub(super) async fn request(
        &mut self,
        client: &mut impl Client,
        method: &str,
        params: impl Serialize + Send,
    ) -> Result<Value, Failure> {
        let params = serde_json::to_value(params)
            .map_err(|error| Failure::new(Code::InvalidRequest, format!("cannot send {method}: {error}")))?;
        self.send_message(json!({ "id": method, "method": method, "params": params })).await?;
        loop {
            if let Some(mut response) = self.serve(client).await?.filter(|response| response["id"] == method)
            {
                return match response["error"].take() {
                    Value::Null => Ok(response["result"].take()),
                    error => Err(failure_of(&error)),
                };
            }
        }
    }

    /// Handles the next message, or returns it if it is a response.
    pub(super) async fn serve(&mut self, client: &mut impl Client) -> Result<Option<Value>, Failure> {
        let message = self.receive().await?.ok_or_else(ended_early)?;
        let (id, params) = (&message["id"], &message["params"]);
        match message["method"].as_str() {
            None => return Ok(Some(message)),
            Some(method) if id.is_null() => client.notified(self, method, params)?,
            Some(method) => {
                let response = match client.answer(method, params) {
                    Some(result) => json!({ "id": id, "result": result }),
                    None => json!({ "id": id, "error": Error::method_not_found() }),
                };
                self.send_message(response).await?;
            }
        }
        Ok(None)
    }
}

fn failure_of(error: &Value) -> Failure {
    let mut message = error["message"].as_str().map_or_else(|| error.to_string(), str::to_owned);
    // Many servers put the cause here, and a fixed phrase in the message.
    let data = &error["data"];
    message.extend(data["details"].as_str().or(data.as_str()).map(|details| format!(": {details}")));
    // qdsh names the kind of failure, which tells whether other children would fail too.
    let named = data["code"].as_str().map(|code| Failure::new(code.to_owned().into(), message.clone()));
    let code = if error["code"] == AUTH_REQUIRED { Code::Auth } else { Code::Server };
    named.filter(Failure::is_fatal).unwrap_or_else(|| Failure::new(code, message))
}
