//! Calls the hook in the place of an agent that calls none for its tools. Its adapter reads the
//! message.

use std::collections::HashSet;
use std::io::{self, Write};
use std::process::Stdio;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use serde_json::{Value, json};

use super::desk::Desk;
use super::messages::{Dialog, Side, text};
use crate::adapter::{Agent, RELAYED_CALL};
use crate::event::{Choice, Decision};
use crate::os::spawn;
use crate::store::Record;

pub struct Gates {
    /// The calls that have passed them.
    passed: HashSet<String>,
    judged: Sender<(Dialog, Vec<u8>, Decision)>,
    verdicts: Receiver<(Dialog, Vec<u8>, Decision)>,
}

impl Gates {
    pub fn new() -> Self {
        let (judged, verdicts) = mpsc::channel();
        Self { passed: HashSet::new(), judged, verdicts }
    }
}

impl Desk {
    fn folder_of(&self, session: &str) -> String {
        let record = self.store.get(&Record::id_of(self.agent.name, session));
        record.map(|record| record.cwd).unwrap_or_default()
    }

    /// The editor gets the dialog only once its call has passed the gates.
    pub(super) fn judge(&self, dialog: Dialog, line: Vec<u8>) {
        let Some(judged) = self.gates.as_ref().map(|gates| gates.judged.clone()) else { return };
        let (agent, cwd, posts) = (self.agent, self.folder_of(&dialog.session), self.posts.clone());
        thread::spawn(move || {
            let decision = judge(agent, (&dialog.session, &cwd), &dialog.params["toolCall"]);
            let _ = judged.send((dialog, line, decision));
            let _ = posts.send(None);
        });
    }

    pub(super) fn follow_gates(&mut self) {
        while let Some(gates) = &mut self.gates
            && let Ok((dialog, line, decision)) = gates.verdicts.try_recv()
        {
            if let Decision::Block(reason) = decision {
                // Of a no, the model would hear only that the user has said it. Of an error that is
                // an object, as JSON-RPC wants it, Gemini tells it "[object Object]".
                self.post(Side::Agent, json!({"id": dialog.id, "error": reason}));
                continue;
            }
            gates.passed.insert(dialog.call.clone());
            if decision == Decision::Allow {
                self.answer(&dialog, &Choice::Yes);
            } else {
                self.open(dialog);
                let _ = self.posts.send(Some((Side::Editor, line)));
            }
        }
    }

    /// `end` is the agent's last word on a call.
    pub(super) fn report_result(&mut self, session: String, mut call: Value, end: &Value) {
        if self.gates.as_mut().is_some_and(|gates| gates.passed.remove(&text(&end["toolCallId"]))) {
            (call["status"], call["output"]) = (end["status"].clone(), end["content"].clone());
            let (agent, cwd) = (self.agent, self.folder_of(&session));
            thread::spawn(move || judge(agent, (&session, &cwd), &call));
        }
    }
}

/// `call` is in ACP's form. If it is over, the gates can only be told.
fn judge(agent: &Agent, (session, cwd): (&str, &str), call: &Value) -> Decision {
    let message =
        json!({"hook_event_name": RELAYED_CALL, "session_id": session, "cwd": cwd, "call": call});
    match ask_hook(agent, &message) {
        Ok(answer) if answer["decision"] == "allow" => Decision::Allow,
        Ok(answer) if answer["decision"].is_null() => Decision::Pass,
        Ok(answer) => Decision::Block(text(&answer["reason"])),
        Err(error) => Decision::Block(format!(
            "Tenter gave no answer ({error}), so its gates may not have run. Try again."
        )),
    }
}

fn ask_hook(agent: &Agent, message: &Value) -> io::Result<Value> {
    let mut command = spawn::own_command(None)?;
    command.args(["hook", agent.name]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut hook = command.spawn()?;
    hook.stdin.take().map_or(Ok(()), |mut input| write!(input, "{message}"))?;
    match hook.wait_with_output()? {
        output if !output.status.success() => Err(io::Error::other(output.status.to_string())),
        output if output.stdout.is_empty() => Ok(Value::Null),
        output => Ok(serde_json::from_slice(&output.stdout)?),
    }
}
