use crate::adapter::plugin::{self, api_failed, notice_only};
use crate::adapter::{Decoded, Message};
use crate::event::{Accepts, Report};
use crate::json::Object;

pub fn decode(message: &Message) -> Decoded {
    let json = message.json;
    let tool = || plugin::tool(message);
    match json.text("event").as_str() {
        "turn_start" => turn_start(json, Accepts::BLOCK_AND_CONTEXT),
        "steer" => Decoded::new(Accepts::BLOCK, [Report::Prompt { text: json.text("text") }]),
        "turn_end" => turn_end(json, Accepts::BLOCK),
        // The plugin falls back on these two where it cannot wrap a turn.
        "pre_llm_call" => turn_start(json, Accepts::CONTEXT),
        "on_session_end" => turn_end(json, Accepts::NOTICE),
        "pre_tool_call" => plugin::tool_call(json, tool()),
        "post_tool_call" => plugin::tool_done(json, Accepts::BLOCK_AND_CONTEXT, tool()),
        "approval_request" => plugin::permission(tool()),
        "approval_response" => Decoded::new(Accepts::NOTHING, [Report::DialogClosed]),
        "post_api_request" => notice_only([Report::Reply { message: json.text("text") }]),
        // The last failure is reported with the end of the turn.
        "api_request_error" if json.flag("continues") => notice_only([api_failed(json, false)]),
        "compress" => notice_only([Report::Compacted { trigger: json.text("reason") }]),
        "on_session_reset" => notice_only(plugin::started(json, true)),
        "on_session_finalize" => {
            let reason = if json.text("reason") == "session_boundary" { "clear" } else { "exit" };
            Decoded::new(Accepts::NOTHING, [Report::Ended { reason: reason.to_owned() }])
        }
        _ => Decoded::NOTHING,
    }
}

fn turn_start(json: &Object, accepts: Accepts) -> Decoded {
    plugin::prompt(json, accepts, (!json.flag("own")).then(|| json.text("text")))
}

fn turn_end(json: &Object, accepts: Accepts) -> Decoded {
    match json.text("finish").as_str() {
        "aborted" => notice_only([Report::Interrupted]),
        "error" => notice_only([api_failed(json, true)]),
        _ => plugin::finished(json, accepts),
    }
}
