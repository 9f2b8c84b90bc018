//! The text that the model gets of a tool's response.

use itertools::Itertools;

use crate::json::{Object, string_of};

/// A failure has an event of its own. A command that goes on in the background has yet to end.
pub fn has_succeeded(json: &Object) -> Option<bool> {
    (!json.object("tool_response").has("backgroundTaskId")).then_some(true)
}

/// `None` where Claude words the result itself, so that there is no text to replace.
pub fn text(json: &Object) -> Option<String> {
    let response = json.object("tool_response");
    let whole = || json.prose("tool_response");
    let files = || response.items("filenames").filter_map(string_of).join("\n");
    let names = || response.has("filenames").then(files);
    match json.text("tool_name").as_str() {
        mcp if mcp.starts_with("mcp__") => Some(whole()),
        "Bash" | "PowerShell" if response.has("stdout") => {
            let mut output = response.text("stdout");
            if let Some(errors) = response.string("stderr") {
                output.push_str(if output.is_empty() { "" } else { "\n" });
                output.push_str(&errors);
            }
            Some(output)
        }
        "Read" if response.text("type") == "text" => Some(response.object("file").text("content")),
        "Read" | "WebSearch" | "ReadMcpResourceTool" => Some(whole()),
        "Grep" => response.string("content").or_else(names),
        "Glob" => names(),
        "WebFetch" | "LSP" | "Skill" => response.has("result").then(|| response.text("result")),
        "Agent" | "Task" => response.has("content").then(whole),
        _ => None,
    }
}
