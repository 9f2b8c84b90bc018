use std::sync::Arc;

use serde_json::value::RawValue;

use super::census::DIALOGS;
use super::{calls, editor};
use crate::adapter::dialect::{Dialect, HookEvent};
use crate::adapter::{Decoded, Memory, Message, RELAYED_CALL, mcp_tool};
use crate::draft::Draft;
use crate::event::{Accepts, Report, Tool, ToolKind};
use crate::json::Object;
use crate::os::process::keyboard_reader;
use crate::text;

/// In the memory: the name of the subagent at work. Its messages carry no mark of their own.
const SUBAGENT: &str = "subagent";
/// In the memory: the reply so far. It arrives in chunks.
const REPLY: &str = "reply";
/// In the memory: the model has been called and has not answered.
const AWAITING: &str = "awaiting";
/// In the memory, before a tool's name: the arguments of its call, or nothing if that is not clear.
/// The notification of a dialog leaves them out.
const CALL: &str = "call:";
const MAX_CALL_BYTES: usize = 64 << 10;
const MAX_REPLY_CHARS: usize = 32_000;

pub fn decode(dialect: &Dialect, message: &Message, memory: &mut Memory) -> Decoded {
    let json = message.json;
    if json.text("hook_event_name") == RELAYED_CALL {
        return editor::decode(message);
    }
    let HookEvent { name: event, accepts, .. } = dialect.event(json);
    let leaves_subagent = event == "AfterTool" && json.text("tool_name") == "invoke_agent";
    if leaves_subagent
        || matches!(event, "BeforeAgent" | "AfterAgent" | "SessionStart" | "SessionEnd")
    {
        memory.remove(SUBAGENT);
    }
    match event {
        "BeforeAgent" | "AfterAgent" => memory.retain(|name, _| !name.starts_with(CALL)),
        "AfterTool" => drop(memory.remove(&format!("{CALL}{}", json.text("tool_name")))),
        _ => {}
    }
    let subagent = memory.get(SUBAGENT).cloned();
    let decoded = match event {
        "BeforeAgent" => {
            memory.remove(REPLY);
            memory.insert(AWAITING.to_owned(), String::new());
            dialect.plain_decode(message, memory)
        }
        "AfterModel" => reply(json, memory),
        // A failed model call ends the turn like any other, but for the missing reply.
        "AfterAgent"
            if memory.remove(AWAITING).is_some()
                && json.text("prompt_response") == "[no response text]" =>
        {
            let error = "the model call failed".to_owned();
            Decoded::new(Accepts::NOTHING, [Report::ApiFailed { error, fatal: true }])
        }
        "AfterAgent" => {
            let (message, again) = (json.text("prompt_response"), json.flag("stop_hook_active"));
            Decoded::new(accepts, [Report::Stop { message, again }])
        }
        "BeforeTool" => tool_call(message, accepts, memory),
        "AfterTool" => {
            memory.insert(AWAITING.to_owned(), String::new());
            Decoded::new(accepts, tool_done(message))
        }
        "Notification" if json.text("notification_type") == "ToolPermission" => Decoded::new(
            accepts,
            asked_about(message, memory).map(Arc::new).map(Report::Permission),
        ),
        "PreCompress" if json.text("trigger") != "manual" => Decoded::NOTHING,
        "Notification" => Decoded::NOTHING,
        _ => dialect.plain_decode(message, memory),
    };
    Decoded { subagent, ..decoded }
}

fn tool_done(message: &Message) -> Option<Report> {
    let (mut tool, response) = (tool(message), message.json.object("tool_response"));
    if let Some(changed) = response.object("returnDisplay").string("filePath") {
        calls::settle(&mut tool, changed);
    }
    // Of a tool that failed, the model gets the error's message.
    let (mut output, error) =
        (response.prose("llmContent"), response.object("error").text("message"));
    if !output.contains(&error) {
        output = format!("{output}\n{error}");
    }
    let ok = match tool.kind {
        _ if response.has("error") => Some(false),
        ToolKind::Shell => has_succeeded(&output),
        _ => Some(true),
    };
    let (tool, output) = (Arc::new(tool), output.into());
    (tool.name != "complete_task").then_some(Report::ToolDone { tool, ok, output })
}

/// Gemini's own lines follow a command's output. They name an exit code only if that is not 0, and
/// are missing if the command goes on in the background or was cancelled.
fn has_succeeded(output: &str) -> Option<bool> {
    const OWN: [&str; 4] = ["Exit Code: ", "Signal: ", "Background PIDs: ", "Process Group PGID: "];
    let lines = output.trim_end_matches("</untrusted_context>").lines().rev();
    let own = lines.map_while(|line| OWN.iter().position(|start| line.starts_with(start)));
    own.take(OWN.len()).min().map(|first| first >= 2)
}

fn reply(json: &Object, memory: &mut Memory) -> Decoded {
    let response = json.object("llm_response");
    let so_far = memory.remove(REPLY).unwrap_or_default() + &response.text("text");
    if response.objects("candidates").any(|candidate| candidate.has("finishReason")) {
        memory.remove(AWAITING);
        return Decoded::new(Accepts::NOTHING, [Report::Reply { message: so_far }]);
    }
    memory.insert(REPLY.to_owned(), text::clip(&so_far, MAX_REPLY_CHARS).into_owned());
    Decoded::NOTHING
}

fn tool_call(message: &Message, accepts: Accepts, memory: &mut Memory) -> Decoded {
    let (tool, input) = (tool(message), message.json.object("tool_input"));
    match tool.name.as_str() {
        // A subagent ends by calling this tool, so denying it sends the subagent back.
        "complete_task" => {
            let result =
                input.object("result").string("response").unwrap_or_else(|| input.prose("result"));
            return Decoded::new(Accepts::BLOCK, [Report::SubagentStopped { message: result }]);
        }
        _ if tool.workdir.is_some() => {
            memory.insert(folder_key(&tool), input.text("dir_path"));
        }
        _ if tool.command.is_some() => drop(memory.remove(&folder_key(&tool))),
        name if tool.kind == ToolKind::Mcp => {
            let given = if input.source().len() <= MAX_CALL_BYTES { input.source() } else { "" };
            let kept = memory.entry(format!("{CALL}{name}")).or_insert_with(|| given.to_owned());
            if kept != given {
                kept.clear();
            }
        }
        _ => {}
    }
    Decoded::new(Accepts { ask: has_ui(), ..accepts }, [Report::ToolCall(Arc::new(tool))])
}

/// No message follows a blocked call, so a subagent is at work only once its call has passed.
pub fn admit(call: &Tool, memory: &mut Memory) {
    if call.name == "invoke_agent" {
        let name = call.input.as_deref().and_then(|input| Object::of(input).string("agent_name"));
        memory.insert(SUBAGENT.to_owned(), name.unwrap_or_else(|| SUBAGENT.to_owned()));
    }
}

/// Without a UI, Gemini waits for ever for the answer to an "ask". With `-p` it reads keys too, for
/// Ctrl-C.
pub fn has_ui() -> bool {
    let is_prompt_flag = |word: &String| {
        let letters = word.strip_prefix('-').unwrap_or_default();
        matches!(word.split('=').next(), Some("-p" | "--prompt"))
            || (letters.chars().all(|c| c.is_ascii_alphabetic()) && letters.contains('p'))
    };
    keyboard_reader().is_some_and(|args| !args.iter().any(is_prompt_flag))
}

fn tool(message: &Message) -> Tool {
    let json = message.json;
    let name = json.text("tool_name");
    // Only the servers in the settings come with a context; the browser agent's does not.
    if json.has("mcp_context") || name.starts_with("mcp_") {
        return mcp_tool(None, name, json.raw("tool_input"));
    }
    message.tool(None, name, json.raw("tool_input"))
}

/// In the memory: the folder that a shell call has named.
fn folder_key(tool: &Tool) -> String {
    format!("{CALL}{:x}", tool.key())
}

/// The notification describes the dialog, not the call.
fn asked_about(message: &Message, memory: &Memory) -> Option<Tool> {
    let details = message.json.object("details");
    let dialog = Message { census: &DIALOGS, ..*message };
    let described = |name: &str| dialog.tool(None, name.to_owned(), message.json.raw("details"));
    let vague = |name, kind| Tool { name, kind, ..Tool::default() };
    Some(match details.text("type").as_str() {
        "ask_user" => return None,
        "exec" => {
            let mut tool = described("run_shell_command");
            if let Some(folder) = memory.get(&folder_key(&tool)) {
                let input = Draft::json(details.source()).with("dir_path", folder.as_str());
                tool.input = input.into_raw().map(Arc::from);
            }
            tool
        }
        "edit" => described("write_file"),
        "mcp" => {
            let name = format!("mcp_{}_{}", details.text("serverName"), details.text("toolName"));
            let given = memory.get(&format!("{CALL}{name}"));
            let input = given.and_then(|given| RawValue::from_string(given.clone()).ok());
            Tool { input: input.map(Arc::from), ..vague(name, ToolKind::Mcp) }
        }
        _ => vague(details.text("title"), ToolKind::Other),
    })
}
