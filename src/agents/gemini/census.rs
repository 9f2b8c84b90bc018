use serde_json::json;

use crate::agents::census::{Census, Field, KnownTool, Samples, tool};

use crate::event::ToolKind;

const TOOLS: &[KnownTool] = &[
    tool(
        "run_shell_command",
        ToolKind::Shell,
        &[("command", Field::Command), ("dir_path", Field::Workdir)],
        &["description"],
    ),
    tool(
        "write_file",
        ToolKind::Edit,
        &[("file_path", Field::Path), ("filePath", Field::Path)],
        &["content"],
    ),
    tool("replace", ToolKind::Edit, &[("file_path", Field::Path)], &["content"]),
    tool("read_file", ToolKind::Read, &[("file_path", Field::Path), ("absolute_path", Field::Path)], &[]),
    tool("read_many_files", ToolKind::Read, &[("paths", Field::Path)], &[]),
    tool("glob", ToolKind::Search, &[("dir_path", Field::Path)], &["pattern"]),
    tool("grep_search", ToolKind::Search, &[("dir_path", Field::Path)], &["pattern"]),
    tool("search_file_content", ToolKind::Search, &[("dir_path", Field::Path)], &["pattern"]),
    tool("list_directory", ToolKind::Search, &[("dir_path", Field::Path)], &["pattern"]),
    tool("web_fetch", ToolKind::Web, &[], &[]),
    tool("google_web_search", ToolKind::Web, &[], &[]),
    tool("invoke_agent", ToolKind::Agent, &[], &[]),
    tool("ask_user", ToolKind::Ask, &[], &[]),
];

pub const CENSUS: Census = Census {
    tools: TOOLS,
    ignored_tools: &[],
    events: &[],
    ignored_events: &[],
    clean_path: str::to_owned,
    refine: |_, _, _| {},
    samples: Samples {
        shell: "run_shell_command",
        edit: ("write_file", |path, text| json!({"file_path": path, "content": text})),
        mcp: "mcp_github_get_issue",
    },
};
