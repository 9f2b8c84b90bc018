use crate::adapter::plugin::{self, api_failed, notice_only};
use crate::adapter::{Decoded, Message};
use crate::event::{Accepts, Report};

pub fn decode(message: &Message) -> Decoded {
    let json = message.json;
    let (reason, finish) = (json.text("reason"), json.text("finish"));
    let start = |reports| {
        Decoded::new(Accepts { env_file: json.flag("preludes"), ..Accepts::NOTICE }, reports)
    };
    match json.text("event").as_str() {
        "session_start" | "session_shutdown" if reason == "reload" => Decoded::NOTHING,
        "session_start" => start(plugin::started(json, reason == "new")),
        "session_shutdown" => Decoded::new(
            Accepts::NOTHING,
            [Report::Ended { reason: if reason == "new" { "clear".to_owned() } else { reason } }],
        ),
        // A prompt typed during a turn starts no run to which context could be added.
        "input" => Decoded::new(
            Accepts { context: !json.flag("queued"), ..Accepts::BLOCK },
            [Report::Prompt { text: json.text("text") }],
        ),
        // Whether a failure is final shows only in what follows it: a new attempt, or the end.
        "agent_start" if finish == "error" => {
            notice_only([api_failed(json, false), Report::Working])
        }
        "agent_start" => notice_only([Report::Working]),
        "message_end" if finish != "error" && finish != "aborted" => {
            notice_only([Report::Reply { message: json.text("text") }])
        }
        "tool_call" => plugin::tool_call(json, plugin::tool(message)),
        "tool_result" => plugin::tool_done(json, Accepts::BLOCK_AND_CONTEXT, plugin::tool(message)),
        "ui_prompt_start" => notice_only([Report::Question { detail: json.text("text") }]),
        "ui_prompt_end" => notice_only([Report::DialogClosed]),
        "agent_before_settle" if reason == "error" => notice_only([api_failed(json, true)]),
        "agent_before_settle" if reason == "completed" => plugin::finished(json, Accepts::BLOCK),
        "agent_settled" if finish == "aborted" => notice_only([Report::Interrupted]),
        "session_compact" => start(vec![Report::Compacted {
            trigger: if reason == "manual" { reason } else { "auto".to_owned() },
        }]),
        _ => Decoded::NOTHING,
    }
}
