use super::census::CENSUS;
use crate::agents::plugin::{self, api_failed, news};
use crate::agents::{Decoded, Incoming, Memory};
use crate::event::{Report, Takes};

pub fn decode(incoming: &Incoming, _: &mut Memory) -> Decoded {
    let message = incoming.message;
    let (reason, finish) = (message.text("reason"), message.text("finish"));
    let start =
        |reports| Decoded::new(Takes { env_file: message.flag("preludes"), ..Takes::NOTICE }, reports);
    match message.text("event").as_str() {
        "session_start" | "session_shutdown" if reason == "reload" => Decoded::NOTHING,
        "session_start" => start(plugin::started(message, reason == "new")),
        "session_shutdown" => Decoded::new(
            Takes::NOTHING,
            [Report::Ended { reason: if reason == "new" { "clear".to_owned() } else { reason } }],
        ),
        // A prompt typed during a turn starts no run to which context could be added.
        "input" => Decoded::new(
            Takes { context: !message.flag("queued"), ..Takes::BLOCK },
            [Report::Prompt { text: message.text("text") }],
        ),
        // Whether a failure is final shows only in what follows it: a new attempt, or the end.
        "agent_start" => {
            news((finish == "error").then(|| api_failed(message, false)).into_iter().chain([Report::Working]))
        }
        "message_end" if finish != "error" && finish != "aborted" => {
            news([Report::Reply { message: message.text("text") }])
        }
        "tool_call" => plugin::tool_call(message, plugin::tool(incoming, &CENSUS)),
        "tool_result" => {
            plugin::tool_done(message, Takes::BLOCK_AND_CONTEXT, plugin::tool(incoming, &CENSUS))
        }
        "ui_prompt_start" => news([Report::Question { detail: message.text("text") }]),
        "ui_prompt_end" => news([Report::DialogClosed]),
        "agent_before_settle" if reason == "error" => news([api_failed(message, true)]),
        "agent_before_settle" if reason == "completed" => plugin::finished(message, Takes::BLOCK),
        "agent_settled" if finish == "aborted" => news([Report::Interrupted]),
        "session_compact" => start(vec![Report::Compacted {
            trigger: if reason == "manual" { reason } else { "auto".to_owned() },
        }]),
        _ => Decoded::NOTHING,
    }
}
