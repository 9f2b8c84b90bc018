//! The names are those that hooks get: Claude Code's where it has such a tool. `Edit` is `edit`,
//! `apply_patch` and `str_replace_editor`.

use serde_json::json;

use crate::adapter::census::Field::{Code, Command, Glob, Listed, Patch, Path as File};
use crate::adapter::census::{Census, Ignored, KnownTool, Samples, tool};
use crate::adapter::paths;
use crate::event::ToolKind::{Agent, Ask, Edit, Read, Search, Shell, Web};
use crate::event::WindowsShell;

#[rustfmt::skip]
const TOOLS: &[KnownTool] = &[
    tool("Bash", Shell, &[("command", Command)], "description shellId mode detach initial_wait"),
    // Only older versions have it.
    tool("write_bash", Shell, &[("input", Code("input for a running program"))], "shellId delay"),
    tool("Write", Edit, &[("path", File)], "file_text"),
    tool("Edit", Edit, &[("path", File), ("input", Patch)],
        "old_str new_str command file_text insert_line view_range"),
    tool("Read", Read, &[("path", File)], "view_range forceReadLargeFiles"),
    tool("Grep", Search, &[("paths", File), ("path", File), ("glob", Glob)],
        "pattern output_mode type -i -A -B -C -n head_limit multiline"),
    tool("Glob", Search, &[("paths", Listed), ("path", Listed)], "pattern"),
    tool("WebFetch", Web, &[], ""),
    tool("WebSearch", Web, &[], ""),
    tool("Agent", Agent, &[], ""),
    tool("AskUserQuestion", Ask, &[], ""),
];

#[rustfmt::skip]
const IGNORED_TOOLS: &[Ignored] = &[
    ("list_bash read_bash stop_bash", "they follow or end what an earlier call started"),
    ("list_agents read_agent write_agent", "they steer a subagent, whose own calls meet the gates"),
    ("skill fetch_copilot_cli_documentation",
        "they show a skill or Copilot's own manual, and no other file"),
    ("sql session_store_sql TodoWrite report_intent exit_plan_mode task_complete",
     "they keep the conversation's own books"),
];

#[rustfmt::skip]
const IGNORED_EVENTS: &[Ignored] = &[
    ("permissionRequest", "it comes before Copilot's own rules, whether or not a dialog follows"),
    ("preMcpToolCall", "the call has come as `PreToolUse`"),
    ("subagentStart", "the subagent's prompt follows"),
    ("userPromptTransformed", "the prompt has met the gates"),
    ("postResult prePRDescription", "they belong to the agent that runs on GitHub's machines"),
];

pub const CENSUS: Census = Census {
    tools: TOOLS,
    windows_shell: Some(WindowsShell::PowerShell),
    ignored_tools: IGNORED_TOOLS,
    ignored_events: IGNORED_EVENTS,
    clean_path: paths::literal,
    refine: |_, fields, tool| {
        if tool.name == "Edit" && fields.text("command") == "view" {
            tool.set_kind(Read);
        }
    },
    inherited: None,
    samples: Samples {
        shell: "Bash",
        edit: ("Write", |path, text| json!({"path": path, "file_text": text})),
        read: Some(("Read", "path")),
        mcp: "github-get_issue",
    },
};
