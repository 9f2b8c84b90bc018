use serde_json::json;

use crate::agents::census::{Census, Field, KnownTool, Samples, tool};

use crate::event::ToolKind;

const TOOLS: &[KnownTool] = &[
    tool(
        "bash",
        ToolKind::Shell,
        &[("command", Field::Command), ("workdir", Field::Workdir)],
        &["description"],
    ),
    tool("edit", ToolKind::Edit, &[("filePath", Field::Path)], &["content"]),
    tool("write", ToolKind::Edit, &[("filePath", Field::Path)], &["content"]),
    tool("multiedit", ToolKind::Edit, &[("filePath", Field::Path)], &["content"]),
    tool("patch", ToolKind::Edit, &[("patchText", Field::Patch)], &["content"]),
    tool("apply_patch", ToolKind::Edit, &[("patchText", Field::Patch)], &["content"]),
    tool("read", ToolKind::Read, &[("filePath", Field::Path)], &[]),
    tool("grep", ToolKind::Search, &[("path", Field::Path), ("include", Field::Glob)], &["pattern"]),
    tool("glob", ToolKind::Search, &[("path", Field::Path)], &["pattern"]),
    tool("list", ToolKind::Search, &[("path", Field::Path)], &["pattern"]),
    tool("webfetch", ToolKind::Web, &[], &[]),
    tool("websearch", ToolKind::Web, &[], &[]),
    tool("codesearch", ToolKind::Web, &[], &[]),
    tool("task", ToolKind::Agent, &[], &[]),
    tool("question", ToolKind::Ask, &[], &[]),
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
        edit: ("write", |path, text| json!({"filePath": path, "content": text})),
        mcp: "github_get_issue",
    },
};
