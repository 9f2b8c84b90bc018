//! What a line between an editor and its agent means to Tenter. No method of ACP has the name of
//! one of Codex's app-server, so one reader takes both.

use serde_json::{Value, json};

use super::{acp, app_server};
use crate::event::{Choice, Look, Tool};
use crate::json::Object;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Editor,
    Agent,
}

impl Side {
    pub fn other(self) -> Self {
        if self == Self::Editor { Self::Agent } else { Self::Editor }
    }
}

pub enum News {
    /// The editor starts a turn. In ACP, the answer to that request ends it.
    Prompt {
        session: String,
        id: Option<Value>,
    },
    /// The agent tells of a call, or adds to what it has told. A dialog may name only its id.
    Call {
        session: String,
        id: String,
        fields: Value,
        is_over: bool,
    },
    Dialog(Dialog),
    /// The agent takes a dialog back.
    Withdrawn {
        id: Value,
    },
    /// One side answers the other's request.
    Answer {
        from: Side,
        id: Value,
        message: Value,
    },
    End {
        session: String,
        look: Look,
        detail: String,
    },
}

/// A request of the agent's that the editor shows to the user.
pub struct Dialog {
    pub id: Value,
    pub session: String,
    pub call: String,
    pub params: Value,
    pub form: Form,
    /// The notification that makes the editor close it, if the agent sends none by itself.
    pub withdrawal: Option<Value>,
}

/// How to read and answer one method's dialogs.
#[derive(Clone, Copy)]
pub struct Form {
    /// Gets the parameters, and what the agent has told of the call before.
    pub tool: fn(&Value, &Value) -> Tool,
    pub result: fn(&Value, &Choice) -> Value,
}

/// `None` for a line that only has to pass.
pub fn read(from: Side, line: &[u8]) -> Option<News> {
    let (message, None) = Object::salvage(str::from_utf8(line).ok()?) else { return None };
    let id = message.get::<Value>("id");
    let Some(method) = message.string("method") else {
        // The result may be a whole file.
        let (result, error) = (message.object("result"), message.object("error"));
        let fields = ["stopReason", "outcome", "decision"].map(|it| (it, result.get::<Value>(it)));
        let message = json!({"result": Value::from_iter(fields), "error": error.string("message")});
        return Some(News::Answer { from, id: id?, message });
    };
    let params = message.object("params");
    acp::read(from, &method, id.as_ref(), &params)
        .or_else(|| app_server::read(from, &method, id.as_ref(), &params))
}

pub fn line(mut message: Value) -> Vec<u8> {
    message["jsonrpc"] = "2.0".into();
    format!("{message}\n").into_bytes()
}

pub(super) fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn with_input(tool: Tool, input: &Value) -> Tool {
    Tool { input: serde_json::value::to_raw_value(input).ok().map(Into::into), ..tool }
}
