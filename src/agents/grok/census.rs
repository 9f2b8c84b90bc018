use serde_json::json;

use crate::adapter::census::Field::{Command, Glob, Listed, Path as File};
use crate::adapter::census::{Census, Ignored, KnownTool, Samples, tool};
use crate::event::Lookup;
use crate::event::ToolKind::{Agent, Ask, Edit, Mcp, Other, Read, Search, Shell, Web};
use crate::event::WindowsShell;

#[rustfmt::skip]
const TOOLS: &[KnownTool] = &[
    tool("run_terminal_command", Shell, &[("command", Command)], "description timeout background"),
    tool("monitor", Shell, &[("command", Command)], "description timeout_ms persistent"),
    tool("write", Edit, &[("file_path", File)], "content"),
    tool("search_replace", Edit, &[("file_path", File)], "old_string new_string replace_all"),
    tool("read_file", Read, &[("target_file", File)], "offset limit pages format"),
    tool("grep", Search, &[("path", File), ("glob", Glob)],
        "pattern type -A -B -C -i head_limit multiline"),
    tool("list_dir", Search, &[("target_directory", Listed)], ""),
    tool("web_fetch", Web, &[], ""),
    tool("web_search", Web, &[], ""),
    tool("use_tool", Mcp, &[], ""),
    tool("spawn_subagent", Agent, &[], ""),
    // Its script only starts subagents, whose own calls meet the gates.
    tool("workflow", Agent, &[], ""),
    tool("ask_user_question", Ask, &[], ""),
    // These send pictures from this machine to a service.
    tool("image_edit", Other, &[], ""),
    tool("image_to_video", Other, &[], ""),
    tool("reference_to_video", Other, &[], ""),
];

#[rustfmt::skip]
const IGNORED_TOOLS: &[Ignored] = &[
    ("get_command_or_subagent_output kill_command_or_subagent send_subagent_message",
     "they follow or steer what an earlier call started"),
    ("scheduler_create scheduler_delete scheduler_list", "they schedule a prompt, and run nothing"),
    ("enter_plan_mode exit_plan_mode session_title todo_write",
        "they keep the conversation's own books"),
    ("search_tool", "it finds tools, whose calls then meet the gates"),
    ("memory_get memory_search", "they reach only Grok's own notes"),
    ("image_gen send_feedback", "they call a service, and name no file of this machine"),
];

#[rustfmt::skip]
const IGNORED_EVENTS: &[Ignored] = &[
    ("SessionStart", "Grok does not wait for it, so the first prompt starts the session"),
    ("PermissionDenied", "the call does not run"),
    ("PostCompact", "`PreCompact` has reported the compaction"),
];

pub const CENSUS: Census = Census {
    tools: TOOLS,
    windows_shell: Some(WindowsShell::PowerShell),
    ignored_tools: IGNORED_TOOLS,
    ignored_events: IGNORED_EVENTS,
    clean_path,
    refine: |message, fields, tool| {
        // A picture can also be a URL or an attachment.
        let pictures =
            ["image", "images", "first_frame", "last_frame"].iter().filter(|_| tool.kind == Other);
        let pictures = pictures.filter_map(|name| fields.strings(name)).flatten();
        // One in a `data:` URL is longer than any path. With `..` it could still lead to a file.
        let pictures: Vec<String> = pictures
            .filter(|picture| !picture.starts_with("data:") || picture.contains(".."))
            .collect();
        let script = fields.object("source").string("script_path");
        let files =
            pictures.into_iter().chain(script).map(|path| message.absolute(&clean_path(&path)));
        tool.lookups.extend(files.map(Lookup::Existing));
    },
    inherited: None,
    samples: Samples {
        shell: "run_terminal_command",
        edit: ("write", |path, text| json!({"file_path": path, "content": text})),
        read: Some(("read_file", "target_file")),
        mcp: "github__get_issue",
    },
};

/// Grok takes blanks and quotes off a path's ends.
fn clean_path(path: &str) -> String {
    path.trim().trim_matches(['"', '\'']).to_owned()
}
