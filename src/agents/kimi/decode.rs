use itertools::Itertools;
use serde_json::json;

use super::wire::{MAIN, Wires};
use crate::adapter::dialect::schema::SPECIFIC;
use crate::adapter::dialect::{self, Dialect, Meaning};
use crate::adapter::{Decoded, Memory, Message, Origin};
use crate::event::{Answer, Report};
use crate::json::Object;

const AFTER_A_REFUSAL: &str = "\nKimi keeps a refused prompt and adds it to your next, which takes \
    Enter and then Ctrl-S. To be rid of it, quit Kimi and start a new session.";

pub fn origin(json: &Object) -> Option<Origin> {
    let origin = dialect::origin(json)?;
    Some(Origin { subagent: origin.subagent.filter(|id| id != MAIN), ..origin })
}

pub fn decode(dialect: &Dialect, message: &Message, memory: &mut Memory) -> Decoded {
    let meaning = dialect.event(message.json).meaning;
    let mut decoded = dialect.plain_decode(message, memory);
    let wires = Wires::open(message, memory);
    if meaning == Meaning::Prompt {
        let kept = wires.iter().flat_map(Wires::kept_prompts);
        let text = kept.chain([message.json.prose("prompt")]).join("\n\n");
        decoded.reports = vec![Report::Prompt { text }];
    }
    let Some(mut wires) = wires else { return decoded };
    if matches!(meaning, Meaning::Stop | Meaning::StopFailure | Meaning::Interrupt) {
        let (agent, message) = wires.turn_end(meaning == Meaning::Stop);
        decoded.reports = match meaning {
            Meaning::Stop if agent != MAIN => vec![Report::SubagentStopped { message }],
            Meaning::Stop if wires.has_subagents_at_work() => {
                vec![Report::Reply { message }, Report::Waiting]
            }
            Meaning::Stop => {
                let reply = Report::Reply { message: message.clone() };
                vec![reply, Report::Stop { message, again: false }]
            }
            _ => decoded.reports,
        };
        decoded.subagent = Some(agent).filter(|agent| agent != MAIN);
    }
    if !matches!(meaning, Meaning::SessionStart | Meaning::Permission | Meaning::DialogClosed)
        && !decoded.reports.is_empty()
    {
        decoded.reports.splice(..0, wires.new_results(message));
    }
    decoded
}

/// One answer denies a call, refuses a prompt and sends the agent back.
pub fn answer(dialect: &Dialect, json: &Object, answer: &Answer) -> String {
    let hint = if dialect.event(json).meaning == Meaning::Prompt { AFTER_A_REFUSAL } else { "" };
    let fields = match answer.block_reason() {
        Some(reason) => {
            let reason = format!("{reason}{hint}");
            json!({SPECIFIC: {"permissionDecision": "deny", "permissionDecisionReason": reason}})
        }
        None => json!({"message": answer.notice.iter().chain(&answer.context).join("\n\n")}),
    };
    fields.to_string()
}
