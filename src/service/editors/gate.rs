//! Calls the hook in the place of an agent that calls none for its tools. Its adapter reads the
//! message.

use std::io::{self, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use super::messages::text;
use crate::adapter::{Agent, RELAYED_CALL};
use crate::event::Decision;
use crate::os::spawn;

/// `call` is in ACP's form. If it is over, the gates can only be told.
pub fn judge(agent: &Agent, (session, cwd): (&str, &str), call: &Value) -> Decision {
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
