use serde_json::json;

use crate::agents::census::{Census, Field, KnownTool, Samples, tool};
use crate::agents::plugin;
use crate::event::ToolKind;

const TOOLS: &[KnownTool] = &[
    tool("bash", ToolKind::Shell, &[("command", Field::Command)], &["description"]),
    tool("powershell", ToolKind::Shell, &[("command", Field::Code("PowerShell"))], &["description"]),
    tool("edit", ToolKind::Edit, &[("path", Field::Path)], &["content"]),
    tool("write", ToolKind::Edit, &[("path", Field::Path)], &["content"]),
    tool("read", ToolKind::Read, &[("path", Field::Path)], &[]),
    tool("grep", ToolKind::Search, &[("path", Field::Path)], &["pattern"]),
    tool("find", ToolKind::Search, &[("path", Field::Path)], &["pattern"]),
    tool("ls", ToolKind::Search, &[("path", Field::Path)], &["pattern"]),
];

pub const CENSUS: Census = Census {
    tools: TOOLS,
    ignored_tools: &[],
    events: &[],
    ignored_events: &[],
    clean_path: |path| plugin::forgiven(path).to_owned(),
    refine: |_, _, _| {},
    samples: Samples {
        shell: "bash",
        edit: ("write", |path, text| json!({"path": path, "content": text})),
        mcp: "mcp__github__get_issue",
    },
};
