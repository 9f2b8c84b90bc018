use serde_json::json;

use crate::agents::census::{Census, Field, KnownTool, Samples, tool};

use crate::event::ToolKind;

const TOOLS: &[KnownTool] = &[
    tool("bash", ToolKind::Shell, &[("command", Field::Command), ("cwd", Field::Workdir)], &["description"]),
    tool("edit", ToolKind::Edit, &[], &["content"]),
    tool("write", ToolKind::Edit, &[], &["content"]),
    tool("ast_edit", ToolKind::Edit, &[], &["content"]),
    tool("apply_patch", ToolKind::Edit, &[], &["content"]),
    tool("read", ToolKind::Read, &[], &[]),
    tool("grep", ToolKind::Search, &[], &["pattern"]),
    tool("glob", ToolKind::Search, &[], &["pattern"]),
    tool("ast_grep", ToolKind::Search, &[], &["pattern"]),
    tool("web_search", ToolKind::Web, &[], &[]),
    tool("task", ToolKind::Agent, &[], &[]),
    tool("ask", ToolKind::Ask, &[], &[]),
];

pub const CENSUS: Census = Census {
    tools: TOOLS,
    ignored_tools: &[],
    events: &[],
    ignored_events: &[],
    clean_path: str::to_owned,
    refine: |_, _, _| {},
    samples: Samples {
        shell: "bash",
        edit: ("write", |path, text| json!({"path": path, "content": text})),
        mcp: "mcp__github_get_issue",
    },
};
