use itertools::Itertools;
use serde_json::json;

use super::print::{self, CAN_RESUME};
use super::wire::{MAIN, Wires};
use crate::adapter::dialect::schema::SPECIFIC;
use crate::adapter::dialect::{self, Dialect, Meaning};
use crate::adapter::{Decoded, IN_EDITOR, Memory, Message, Origin};
use crate::event::{Answer, Report};
use crate::json::Object;

const AFTER_A_REFUSAL: &str = "\nKimi keeps a refused prompt and adds it to your next one, which \
    you then send with Enter and Ctrl-S. To drop the refused prompt, quit Kimi and start a new \
    session.";

/// In the memory: the session's last prompt came from a `kimi -p` that exits early.
const PRINTING: &str = "printing";

/// Since 2.11, every message of a turn names its agent. Such a Kimi drops a refused prompt, and
/// calls `Stop` only after the turn has ended.
fn names_its_agent(json: &Object) -> bool {
    json.has("agent_id")
}

pub fn origin(json: &Object) -> Option<Origin> {
    let origin = dialect::origin(json)?;
    Some(Origin { subagent: origin.subagent.filter(|id| id != MAIN), ..origin })
}

pub fn decode(dialect: &Dialect, message: &Message, memory: &mut Memory) -> Decoded {
    let meaning = dialect.event(message.json).meaning;
    let mut decoded = dialect.plain_decode(message, memory);
    let (json, mut wires) = (message.json, Wires::open(message, memory));
    let is_named = names_its_agent(json);
    if meaning == Meaning::Prompt {
        let kept = wires.iter().filter(|_| !is_named).flat_map(Wires::kept_prompts);
        let text = kept.chain([json.prose("prompt")]).join("\n\n");
        decoded.reports = vec![Report::Prompt { text }];
        if let Some(wires) = &mut wires {
            decoded.exits_early = is_named && print::is_printing(message, wires);
            if print::is_in_editor(wires) {
                wires.memory.insert(IN_EDITOR.to_owned(), String::new());
            }
            wires.memory.insert(PRINTING.to_owned(), decoded.exits_early.to_string());
        }
    }
    let Some(mut wires) = wires else { return decoded };
    if meaning == Meaning::Stop && is_named {
        let (agent, is_made) = (json.text("agent_id"), json.has(CAN_RESUME));
        // Its hook would be killed at the exit, with the gates half run.
        if !is_made && wires.memory.get(PRINTING).is_some_and(|it| it == "true") {
            return Decoded::NOTHING;
        }
        wires.take_end(&agent);
        let again = json.flag("stop_hook_active");
        // It sends the agent back once, and a subagent's caller has its result already.
        let can_go_back = if is_made { json.flag(CAN_RESUME) } else { !again };
        decoded.accepts.block = can_go_back && agent == MAIN;
        decoded.accepts.notice = decoded.accepts.block && is_made;
        let waits = !is_made && wires.has_subagents_at_work();
        decoded.reports = stop(&agent, json.text("response_text"), waits, again);
    } else if matches!(meaning, Meaning::Stop | Meaning::StopFailure | Meaning::Interrupt)
        && !is_named
    {
        let (agent, message) = wires.turn_end(meaning == Meaning::Stop);
        if meaning == Meaning::Stop {
            decoded.reports = stop(&agent, message, wires.has_subagents_at_work(), false);
        }
        decoded.subagent = Some(agent).filter(|agent| agent != MAIN);
    }
    if !matches!(meaning, Meaning::SessionStart | Meaning::Permission | Meaning::DialogClosed)
        && !decoded.reports.is_empty()
    {
        decoded.reports.splice(..0, wires.new_results(message));
    }
    decoded
}

fn stop(agent: &str, message: String, waits: bool, again: bool) -> Vec<Report> {
    if agent != MAIN {
        return vec![Report::SubagentStopped { message }];
    }
    let reply = Report::Reply { message: message.clone() };
    vec![reply, if waits { Report::Waiting } else { Report::Stop { message, again } }]
}

/// One answer denies a call, refuses a prompt and sends the agent back.
pub fn answer(dialect: &Dialect, json: &Object, answer: &Answer) -> String {
    let is_kept = dialect.event(json).meaning == Meaning::Prompt && !names_its_agent(json);
    let hint = if is_kept { AFTER_A_REFUSAL } else { "" };
    let fields = match answer.block_reason() {
        Some(reason) => {
            let reason = format!("{reason}{hint}");
            json!({SPECIFIC: {"permissionDecision": "deny", "permissionDecisionReason": reason}})
        }
        None => json!({"message": answer.notice.iter().chain(&answer.context).join("\n\n")}),
    };
    fields.to_string()
}
