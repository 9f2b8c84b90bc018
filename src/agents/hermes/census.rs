use serde_json::json;

use crate::agents::census::{Census, Field, KnownTool, Samples, tool};

use crate::event::ToolKind;

const TOOLS: &[KnownTool] = &[
    tool(
        "terminal",
        ToolKind::Shell,
        &[("command", Field::Command), ("workdir", Field::Workdir)],
        &["description"],
    ),
    tool("write_file", ToolKind::Edit, &[("path", Field::Path)], &["content"]),
    tool("patch", ToolKind::Edit, &[("path", Field::Path), ("patch", Field::Patch)], &["content"]),
    tool("read_file", ToolKind::Read, &[("path", Field::Path)], &[]),
    tool("search_files", ToolKind::Search, &[("path", Field::Path)], &["pattern"]),
    tool("web_search", ToolKind::Web, &[], &[]),
    tool("web_extract", ToolKind::Web, &[], &[]),
    tool("browser_navigate", ToolKind::Web, &[], &[]),
    tool("delegate_task", ToolKind::Agent, &[], &[]),
    tool("clarify", ToolKind::Ask, &[], &[]),
];

pub const CENSUS: Census = Census {
    tools: TOOLS,
    ignored_tools: &[],
    events: &[],
    ignored_events: &[],
    clean_path: str::to_owned,
    refine: |_, _, _| {},
    samples: Samples {
        shell: "terminal",
        edit: ("write_file", |path, text| json!({"path": path, "content": text})),
        mcp: "mcp__github__get_issue",
    },
};
