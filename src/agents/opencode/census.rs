use serde_json::json;

use crate::agents::census::{Census, Field, KnownTool, Samples, tool};
use crate::agents::path_syntax;
use crate::event::ToolKind;

const FILE: &[(&str, Field)] = &[("filePath", Field::Path)];
const FOLDER: &[(&str, Field)] = &[("path", Field::Path)];
const PATCH: &[(&str, Field)] = &[("patchText", Field::Patch)];

const TOOLS: &[KnownTool] = &[
    tool(
        "bash",
        ToolKind::Shell,
        &[("command", Field::Command), ("workdir", Field::Workdir)],
        &["description", "timeout"],
    ),
    tool("edit", ToolKind::Edit, FILE, &["oldString", "newString", "replaceAll"]),
    tool("write", ToolKind::Edit, FILE, &["content"]),
    tool("apply_patch", ToolKind::Edit, PATCH, &[]),
    tool("read", ToolKind::Read, FILE, &["offset", "limit"]),
    tool("lsp", ToolKind::Search, FILE, &["operation", "line", "character", "query"]),
    tool("grep", ToolKind::Search, &[("path", Field::Path), ("include", Field::Glob)], &["pattern"]),
    // It shows names, and no file's content.
    tool("glob", ToolKind::Search, FOLDER, &["pattern"]),
    tool("webfetch", ToolKind::Web, &[], &[]),
    tool("websearch", ToolKind::Web, &[], &[]),
    tool("list_mcp_resources", ToolKind::Mcp, &[], &[]),
    tool("list_mcp_resource_templates", ToolKind::Mcp, &[], &[]),
    tool("read_mcp_resource", ToolKind::Mcp, &[], &[]),
    tool("task", ToolKind::Agent, &[], &[]),
    tool("question", ToolKind::Ask, &[], &[]),
    // Only older versions have these.
    tool("multiedit", ToolKind::Edit, FILE, &["edits"]),
    tool("patch", ToolKind::Edit, PATCH, &[]),
    tool("list", ToolKind::Search, FOLDER, &["ignore"]),
    tool("codesearch", ToolKind::Web, &[], &[]),
];

pub const CENSUS: Census = Census {
    tools: TOOLS,
    ignored_tools: &[
        (&["execute"], "a script that can only call MCP tools, each of which meets the gates"),
        (&["skill"], "it shows a skill, by name and not by path"),
        (&["todowrite", "todoread", "plan_exit"], "they keep the conversation's own books"),
        (&["invalid"], "it stands in for a call that OpenCode could not read, and does nothing"),
    ],
    events: super::events::MAPPED,
    ignored_events: super::events::IGNORED,
    clean_path: path_syntax::literal,
    refine: super::calls::refine,
    samples: Samples {
        shell: "bash",
        edit: ("write", |path, text| json!({"filePath": path, "content": text})),
        mcp: "github_get_issue",
    },
};
