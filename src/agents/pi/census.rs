use serde_json::json;

use crate::adapter::census::{Census, Field, Ignored, KnownTool, Samples, tool};
use crate::adapter::{Message, paths};
use crate::event::ToolKind::{Edit, Mcp, Read, Search, Shell};
use crate::event::{Lookup, Tool};
use crate::json::Object;
use crate::text::Names;

const PATH: (&str, Field) = ("path", Field::Path);

#[rustfmt::skip]
const TOOLS: &[KnownTool] = &[
    tool("bash", Shell, &[("command", Field::Command)], "timeout"),
    tool("powershell", Shell, &[("command", Field::Code("PowerShell"))], "timeout"),
    tool("edit", Edit, &[PATH], "edits"),
    tool("write", Edit, &[PATH], "content"),
    tool("read", Read, &[PATH], "offset limit"),
    tool("grep", Search, &[PATH, ("glob", Field::Glob)],
        "pattern ignoreCase literal context limit"),
    tool("find", Search, &[("path", Field::Listed)], "pattern limit"),
    tool("ls", Search, &[("path", Field::Listed)], "limit"),
    tool("list_mcp_resources", Mcp, &[], ""),
    tool("list_mcp_resource_templates", Mcp, &[], ""),
    tool("read_mcp_resource", Mcp, &[], ""),
];

#[rustfmt::skip]
const IGNORED_TOOLS: &[Ignored] = &[
    ("codemode",
        "its script can act only through other tools, and each of those calls meets the gates"),
    ("tool_search", "it only lists tools"),
];

pub const EVENTS: Names = "session_start session_compact session_shutdown input before_agent_start \
    agent_start message_end tool_call tool_result ui_prompt_start ui_prompt_end \
    agent_before_settle agent_settled";

#[rustfmt::skip]
const IGNORED_EVENTS: &[Ignored] = &[
    ("user_bash", "the user typed that command"),
    ("project_trust", "Tenter never answers an agent's trust question"),
    ("session_before_switch session_before_fork session_before_compact session_compact_failed",
     "a change is reported once it has happened"),
    ("session_before_tree session_tree", "the session goes on, from another of its messages"),
    ("agent_end turn_start turn_end", "they fire for each try and each reply, not for a turn"),
    ("tool_execution_start tool_execution_update tool_execution_end",
     "`tool_call` and `tool_result` tell the same, and can be answered"),
    ("context context_with_system cache_warming_decision before_provider_request \
        before_provider_headers after_provider_response provider_stream_event message_start \
        message_update",
     "steps of a model call, whose outcome `message_end` tells"),
    ("resources_discover session_info_changed mcp_servers_change model_select \
        thinking_level_select",
     "settings, for which Tenter has no event"),
];

pub const CENSUS: Census = Census {
    tools: TOOLS,
    windows_shell: None,
    ignored_tools: IGNORED_TOOLS,
    ignored_events: IGNORED_EVENTS,
    clean_path,
    refine,
    inherited: None,
    samples: Samples {
        shell: "bash",
        edit: ("write", |path, text| json!({"path": path, "content": text})),
        read: Some(("read", "path")),
        mcp: "mcp__github__get_issue",
    },
};

fn clean_path(path: &str) -> String {
    let path = paths::with_plain_spaces(path.strip_prefix('@').unwrap_or(path));
    paths::of_file_url(&path).filter(|_| path.starts_with("file:")).unwrap_or(path)
}

fn refine(_: &Message, _: &Object, tool: &mut Tool) {
    if tool.kind == Read {
        tool.lookups.extend(tool.paths.iter().flat_map(|path| paths::lookalikes(path)));
    }
    // Pi takes the dot off a glob such as `./src/*.rs`, with which ripgrep would match nothing.
    for lookup in &mut tool.lookups {
        if let Lookup::Below { globs, .. } = lookup {
            for glob in globs {
                *glob = glob.trim_start_matches("./").to_owned();
            }
        }
    }
}
