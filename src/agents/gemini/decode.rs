use std::sync::Arc;

use serde_json::{Value, json};

use super::calls;
use super::census::{CENSUS, DIALOGS};
use crate::agents::hook_json::{self, Output};
use crate::agents::message::Object;
use crate::agents::tools::mcp_tool;
use crate::agents::{Decoded, Incoming, Memory};
use crate::event::{Answer, Decision, Report, Takes, Tool, ToolKind};
use crate::text;

/// In the memory: the name of the subagent at work. Its messages carry no mark of their own.
const SUBAGENT: &str = "subagent";
/// In the memory: the reply so far. It arrives in chunks.
const REPLY: &str = "reply";
/// In the memory: the model has been called and has not answered.
const AWAITING: &str = "awaiting";
const MAX_REPLY_CHARS: usize = 32_000;

pub fn decode(incoming: &Incoming, memory: &mut Memory) -> Decoded {
    let message = incoming.message;
    let event = hook_json::event_name(message);
    let leaves_subagent = event == "AfterTool" && message.text("tool_name") == "invoke_agent";
    if leaves_subagent
        || matches!(event.as_str(), "BeforeAgent" | "AfterAgent" | "SessionStart" | "SessionEnd")
    {
        memory.remove(SUBAGENT);
    }
    let subagent = memory.get(SUBAGENT).cloned();
    let decoded = match event.as_str() {
        // Context here would be put in front of a headless prompt, so it waits for that prompt.
        "SessionStart" => Decoded::new(Takes::NOTICE, hook_json::started(message.text("source"))),
        "SessionEnd" => Decoded::new(Takes::NOTHING, [Report::Ended { reason: message.text("reason") }]),
        "BeforeAgent" => {
            memory.remove(REPLY);
            memory.insert(AWAITING.to_owned(), String::new());
            Decoded::new(Takes::BLOCK_AND_CONTEXT, [Report::Prompt { text: message.text("prompt") }])
        }
        "AfterModel" => reply(message, memory),
        // A failed model call ends the turn like any other, but for the missing reply.
        "AfterAgent"
            if memory.remove(AWAITING).is_some()
                && message.text("prompt_response") == "[no response text]" =>
        {
            Decoded::new(
                Takes::NOTHING,
                [Report::ApiFailed { error: "the model call failed".to_owned(), fatal: true }],
            )
        }
        "AfterAgent" => Decoded::new(
            Takes::BLOCK,
            [Report::Stop {
                message: message.text("prompt_response"),
                again: message.flag("stop_hook_active"),
            }],
        ),
        "BeforeTool" => tool_call(incoming, memory),
        "AfterTool" => {
            memory.insert(AWAITING.to_owned(), String::new());
            tool_done(incoming)
        }
        "Notification" if message.text("notification_type") == "ToolPermission" => {
            Decoded::new(Takes::NOTICE, asked_about(incoming).map(|tool| Report::Permission(Arc::new(tool))))
        }
        // `auto` comes before every model call, with nothing compressed.
        "PreCompress" if message.text("trigger") == "manual" => {
            Decoded::new(Takes::NOTICE, [Report::Compacted { trigger: "manual".to_owned() }])
        }
        _ => Decoded::NOTHING,
    };
    Decoded { subagent, ..decoded }
}

fn tool_done(incoming: &Incoming) -> Decoded {
    let (mut tool, response) = (tool(incoming), incoming.message.object("tool_response"));
    if let Some(changed) = response.object("returnDisplay").string("filePath") {
        calls::settle(&mut tool, changed);
    }
    // Of a tool that failed, the model gets the error's message.
    let (mut output, error) = (response.prose("llmContent"), response.object("error").text("message"));
    if !output.contains(&error) {
        output = format!("{output}\n{error}");
    }
    let done = (tool.name != "complete_task").then(|| Report::ToolDone {
        tool: Arc::new(tool),
        ok: !response.has("error"),
        output: output.into(),
    });
    Decoded::new(Takes { output: true, ..Takes::BLOCK_AND_CONTEXT }, done)
}

fn reply(message: &Object, memory: &mut Memory) -> Decoded {
    let response = message.object("llm_response");
    let so_far = memory.remove(REPLY).unwrap_or_default() + &response.text("text");
    if response.objects("candidates").any(|candidate| candidate.has("finishReason")) {
        memory.remove(AWAITING);
        return Decoded::new(Takes::NOTHING, [Report::Reply { message: so_far }]);
    }
    memory.insert(REPLY.to_owned(), text::clip(&so_far, MAX_REPLY_CHARS).into_owned());
    Decoded::NOTHING
}

fn tool_call(incoming: &Incoming, memory: &mut Memory) -> Decoded {
    let (tool, input) = (tool(incoming), incoming.message.object("tool_input"));
    match tool.name.as_str() {
        // A subagent ends by calling this tool, so denying it sends the subagent back.
        "complete_task" => {
            let message = input.object("result").string("response").unwrap_or_else(|| input.prose("result"));
            return Decoded::new(Takes::BLOCK, [Report::SubagentStopped { message }]);
        }
        "invoke_agent" => {
            drop(memory.insert(
                SUBAGENT.to_owned(),
                input.string("agent_name").unwrap_or_else(|| SUBAGENT.to_owned()),
            ));
        }
        _ => {}
    }
    Decoded::new(
        Takes { ask: has_ui(incoming), rewrite: true, ..Takes::BLOCK },
        [Report::ToolCall(Arc::new(tool))],
    )
}

/// Without a UI, Gemini waits for ever for the answer to an "ask". With `-p` it reads keys too, for Ctrl-C.
fn has_ui(incoming: &Incoming) -> bool {
    let is_prompt_flag = |word: &String| {
        let short = word.strip_prefix('-').filter(|letters| letters.chars().all(|c| c.is_ascii_alphabetic()));
        matches!(word.split('=').next(), Some("-p" | "--prompt"))
            || short.is_some_and(|letters| letters.contains('p'))
    };
    (incoming.keyboard_reader)().is_some_and(|args| !args.iter().any(is_prompt_flag))
}

fn tool(incoming: &Incoming) -> Tool {
    let message = incoming.message;
    let name = message.text("tool_name");
    // Only the servers in the settings come with a context; the browser agent's does not.
    if message.has("mcp_context") || name.starts_with("mcp_") {
        return mcp_tool(None, name, message.raw("tool_input"));
    }
    incoming.tool(&CENSUS, None, name, message.raw("tool_input"))
}

/// The notification describes the dialog, not the call.
fn asked_about(incoming: &Incoming) -> Option<Tool> {
    let details = incoming.message.object("details");
    let described =
        |name: &str| incoming.tool(&DIALOGS, None, name.to_owned(), incoming.message.raw("details"));
    let vague = |name, kind| Tool { name, kind, ..Tool::default() };
    Some(match details.text("type").as_str() {
        "ask_user" => return None,
        "exec" => described("run_shell_command"),
        "edit" => described("write_file"),
        "mcp" => {
            vague(format!("mcp_{}_{}", details.text("serverName"), details.text("toolName")), ToolKind::Mcp)
        }
        _ => vague(details.text("title"), ToolKind::Other),
    })
}

pub fn answer(message: &Object, answer: &Answer) -> Value {
    let event = hook_json::event_name(message);
    if event == "AfterTool" {
        return hook_json::in_place_of_result(message, answer).finish();
    }
    // Gemini keeps the reason for a denied tool from the user.
    let notice = match &answer.decision {
        Decision::Ask(reason) => Some(
            answer.notice.as_ref().map_or_else(|| reason.clone(), |notice| format!("{notice}\n{reason}")),
        ),
        _ if event == "BeforeTool" => answer.notice_with_reason(),
        // A system message would be shown in place of the reason.
        Decision::Block(_) => answer.notice.as_ref().and(answer.notice_with_reason()),
        _ => answer.notice.clone(),
    };
    let mut output = Output::new(message, answer.context.as_deref(), notice.as_deref());
    match &answer.decision {
        Decision::Block(reason) => output.decide("deny", reason),
        Decision::Ask(reason) => output.decide("ask", reason),
        Decision::Pass | Decision::Allow => {}
    }
    if let Some(tool) = &answer.rewritten {
        output.set("tool_input", json!(tool.input));
    }
    output.finish()
}
