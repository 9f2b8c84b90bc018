use serde_json::json;

use crate::agents::census::{Census, Field, KnownTool, Samples, tool};

use crate::event::ToolKind;

const TOOLS: &[KnownTool] = &[
    tool("Bash", ToolKind::Shell, &[("command", Field::Command)], &["description"]),
    tool("PowerShell", ToolKind::Shell, &[("command", Field::Code("PowerShell"))], &["description"]),
    tool("Monitor", ToolKind::Shell, &[("command", Field::Command)], &["description"]),
    tool("Write", ToolKind::Edit, &[("file_path", Field::Path)], &["content"]),
    tool("Edit", ToolKind::Edit, &[("file_path", Field::Path)], &["content"]),
    tool("MultiEdit", ToolKind::Edit, &[("file_path", Field::Path)], &["content"]),
    tool("NotebookEdit", ToolKind::Edit, &[("notebook_path", Field::Path)], &["content"]),
    tool("Read", ToolKind::Read, &[("file_path", Field::Path)], &[]),
    tool("NotebookRead", ToolKind::Read, &[("notebook_path", Field::Path)], &[]),
    tool("Grep", ToolKind::Search, &[("path", Field::Path), ("glob", Field::Glob)], &["pattern"]),
    tool("Glob", ToolKind::Search, &[("path", Field::Path)], &["pattern"]),
    tool("LS", ToolKind::Search, &[("path", Field::Path)], &["pattern"]),
    tool("WebFetch", ToolKind::Web, &[], &[]),
    tool("WebSearch", ToolKind::Web, &[], &[]),
    tool("Agent", ToolKind::Agent, &[], &[]),
    tool("Task", ToolKind::Agent, &[], &[]),
    tool("AskUserQuestion", ToolKind::Ask, &[], &[]),
];

pub const CENSUS: Census = Census {
    tools: TOOLS,
    ignored_tools: &[],
    events: &[],
    ignored_events: &[],
    clean_path: str::to_owned,
    refine: |_, _, _| {},
    samples: Samples {
        shell: "Bash",
        edit: ("Write", |path, text| json!({"file_path": path, "content": text})),
        mcp: "mcp__github__get_issue",
    },
};
