use super::census::CENSUS;
use crate::agents::message::Object;
use crate::agents::plugin::{self, api_failed, news};
use crate::agents::{Decoded, Incoming, Memory};
use crate::event::{Report, Takes};

/// How the prompts begin with which Hermes tells itself that background work has ended. Anyone can
/// type these, so they count only under an earlier release's plugin, which does not say `own`.
const OWN_PROMPTS: [&str; 2] = ["[ASYNC DELEGATION", "[IMPORTANT: Background process "];

pub fn decode(incoming: &Incoming, _: &mut Memory) -> Decoded {
    let message = incoming.message;
    let tool = || plugin::tool(incoming, &CENSUS);
    match message.text("event").as_str() {
        "turn_start" => turn_start(message, Takes::BLOCK_AND_CONTEXT),
        "steer" => Decoded::new(Takes::BLOCK, [Report::Prompt { text: message.text("text") }]),
        "turn_end" => turn_end(message, Takes::BLOCK),
        // The plugin falls back on these two where it cannot wrap a turn.
        "pre_llm_call" => turn_start(message, Takes::CONTEXT),
        "on_session_end" => turn_end(message, Takes::NOTICE),
        "pre_tool_call" => plugin::tool_call(message, tool()),
        "post_tool_call" => plugin::tool_done(message, Takes::BLOCK_AND_CONTEXT, tool()),
        "approval_request" => plugin::permission(tool()),
        "approval_response" => Decoded::new(Takes::NOTHING, [Report::DialogClosed]),
        "post_api_request" => news([Report::Reply { message: message.text("text") }]),
        // The last failure is reported with the end of the turn.
        "api_request_error" if message.flag("continues") => news([api_failed(message, false)]),
        "compress" => news([Report::Compacted { trigger: message.text("reason") }]),
        "on_session_reset" => news(plugin::started(message, true)),
        "on_session_finalize" => {
            let reason = if message.text("reason") == "session_boundary" { "clear" } else { "exit" };
            Decoded::new(Takes::NOTHING, [Report::Ended { reason: reason.to_owned() }])
        }
        _ => Decoded::NOTHING,
    }
}

fn turn_start(message: &Object, takes: Takes) -> Decoded {
    let text = message.text("text");
    let is_own =
        message.get("own").unwrap_or_else(|| OWN_PROMPTS.iter().any(|start| text.starts_with(start)));
    plugin::prompt(message, takes, (!is_own).then_some(text))
}

fn turn_end(message: &Object, takes: Takes) -> Decoded {
    match message.text("finish").as_str() {
        "aborted" => news([Report::Interrupted]),
        "error" => news([api_failed(message, true)]),
        _ => plugin::finished(message, takes),
    }
}
