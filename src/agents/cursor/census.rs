//! Cursor documents the names of its tools, but the arguments of `Shell` alone. The others' are
//! those that it shows its models. A call with any further field is unsure.

use serde_json::json;

use crate::adapter::census::{Census, Field, Ignored, KnownTool, Samples, tool};
use crate::event::ToolKind::{Agent, Edit, Read, Search, Shell, Web};
use crate::event::WindowsShell;

const FILE: &[(&str, Field)] = &[("file_path", Field::Path), ("path", Field::Path)];

#[rustfmt::skip]
const TOOLS: &[KnownTool] = &[
    tool("Shell", Shell, &[("command", Field::Command), ("working_directory", Field::Workdir),
        ("cwd", Field::Workdir)],
        "description timeout"),
    tool("Write", Edit, FILE, "content contents"),
    tool("Delete", Edit, FILE, ""),
    tool("Read", Read, FILE, "offset limit"),
    tool("Grep", Search,
        &[("file_path", Field::Path), ("path", Field::Path), ("glob", Field::Glob)],
        "pattern output_mode type"),
    tool("WebFetch", Web, &[], ""),
    tool("WebSearch", Web, &[], ""),
    tool("Task", Agent, &[], ""),
];

#[rustfmt::skip]
const IGNORED_EVENTS: &[Ignored] = &[
    ("beforeShellExecution beforeMCPExecution beforeReadFile subagentStart",
        "the call comes as `preToolUse` too"),
    ("afterShellExecution afterMCPExecution afterFileEdit",
        "the result comes as `postToolUse` too"),
    ("afterAgentThought", "no gate judges the model's thinking"),
    ("beforeTabFileRead afterTabFileEdit",
        "they belong to the editor's completions, and to no agent"),
];

pub const CENSUS: Census = Census {
    tools: TOOLS,
    windows_shell: Some(WindowsShell::PowerShell),
    ignored_tools: &[],
    ignored_events: IGNORED_EVENTS,
    clean_path: str::to_owned,
    refine: |_, _, tool| {
        if tool.name == "Delete" {
            tool.deletes.listed.clone_from(&tool.paths);
        }
    },
    inherited: None,
    samples: Samples {
        shell: "Shell",
        edit: ("Write", |path, text| json!({"file_path": path, "content": text})),
        read: Some(("Read", "file_path")),
        mcp: "MCP:get_issue",
    },
};
