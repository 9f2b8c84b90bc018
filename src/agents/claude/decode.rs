use super::tasks;
use crate::adapter::dialect::{Dialect, Meaning};
use crate::adapter::{Decoded, Memory, Message};
use crate::event::{Accepts, Report, Route};

pub fn decode(dialect: &Dialect, message: &Message, memory: &mut Memory) -> Decoded {
    let json = message.json;
    tasks::remember(json, memory);
    match dialect.event(json).meaning {
        Meaning::Prompt if tasks::is_report(json, &json.text("prompt"), memory) => {
            Decoded::new(Accepts::CONTEXT, [Report::Working])
        }
        // A compaction runs as a subagent with no type.
        Meaning::SubagentStop if json.string("agent_type").is_none() => Decoded::NOTHING,
        // The dialog is open while this hook runs. A background subagent's opens only after it.
        Meaning::Permission if !json.has("agent_id") => {
            let mut decoded = dialect.plain_decode(message, memory);
            decoded.accepts.route = Route::Hook;
            decoded
        }
        _ => dialect.plain_decode(message, memory),
    }
}
