use serde_json::json;
use serde_json::value::RawValue;

use crate::adapter::dialect::schema::SPECIFIC;
use crate::adapter::dialect::{Dialect, Meaning, in_place_of_result};
use crate::adapter::{Decoded, Memory, Message};
use crate::event::{Accepts, Answer, Report};
use crate::json::Object;
use crate::text;

/// In the memory, before a call's digest: it has met the gates, and its dialog stands between them
/// and `PreToolUse`.
const JUDGED: &str = "judged:";

/// Qwen asks the user first and its hooks second. So that no dialog opens for a call that a gate
/// then blocks, the gates get the call at its permission request, and not again.
pub fn decode(dialect: &Dialect, message: &Message, memory: &mut Memory) -> Decoded {
    let json = message.json;
    let key = || {
        let input = json.raw("tool_input").map(RawValue::get);
        format!("{JUDGED}{:x}", text::fingerprint(&(json.text("tool_name"), input)))
    };
    // Nothing marks the end of a subagent's step, at which a declined call would have to be
    // forgotten.
    let is_main = !json.has("agent_id");
    match dialect.event(json).meaning {
        // It comes before every model call, and is empty after a tool.
        Meaning::Prompt => {
            memory.retain(|name, _| !name.starts_with(JUDGED));
            if json.string("prompt").is_none() || !is_main {
                return Decoded::NOTHING;
            }
        }
        Meaning::Permission if is_main => {
            memory.insert(key(), String::new());
            let mut decoded = dialect.plain_decode(message, memory);
            if let Some(Report::Permission(tool)) = decoded.reports.first() {
                decoded.reports.insert(0, Report::ToolCall(tool.clone()));
            }
            return decoded;
        }
        Meaning::ToolCall if is_main && memory.remove(&key()).is_some() => return Decoded::NOTHING,
        // A subagent in the background cannot open a dialog.
        Meaning::ToolCall if !is_main => {
            let decoded = dialect.plain_decode(message, memory);
            return Decoded { accepts: Accepts { ask: false, ..decoded.accepts }, ..decoded };
        }
        _ => {}
    }
    dialect.plain_decode(message, memory)
}

/// After a tool Qwen ignores a block. It has only a stop, whose reason takes the place of the
/// result.
pub fn answer(dialect: &Dialect, json: &Object, answer: &Answer) -> String {
    let event = dialect.event(json);
    if !matches!(event.meaning, Meaning::ToolDone | Meaning::ToolFailed) {
        return dialect.plain_answer(json, answer);
    }
    let remark = answer.block_reason().or(answer.context.as_deref());
    let fields = match &answer.output {
        Some(output) => {
            json!({"continue": false, "stopReason": in_place_of_result(output, remark)})
        }
        None => json!({SPECIFIC: {"hookEventName": event.name, "additionalContext": remark}}),
    };
    fields.to_string()
}
