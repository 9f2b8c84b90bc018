use serde_json::json;

use crate::adapter::census::{Census, Field, Ignored, KnownTool, Samples, tool};
use crate::adapter::paths;
use crate::event::ToolKind::{Agent, Ask, Edit, Mcp, Read, Search, Shell, Web};
use crate::event::WindowsShell;

const FILE: &[(&str, Field)] = &[("filePath", Field::Path)];
const FOLDER: &[(&str, Field)] = &[("path", Field::Listed)];
const PATCH: &[(&str, Field)] = &[("patchText", Field::Patch)];

#[rustfmt::skip]
const TOOLS: &[KnownTool] = &[
    tool("bash", Shell, &[("command", Field::Command), ("workdir", Field::Workdir)],
        "description timeout"),
    tool("edit", Edit, FILE, "oldString newString replaceAll"),
    tool("write", Edit, FILE, "content"),
    tool("apply_patch", Edit, PATCH, ""),
    tool("read", Read, FILE, "offset limit"),
    tool("lsp", Search, FILE, "operation line character query"),
    tool("grep", Search, &[("path", Field::Path), ("include", Field::Glob)], "pattern"),
    // It shows names, and no file's content.
    tool("glob", Search, FOLDER, "pattern"),
    tool("webfetch", Web, &[], ""),
    tool("websearch", Web, &[], ""),
    tool("list_mcp_resources", Mcp, &[], ""),
    tool("list_mcp_resource_templates", Mcp, &[], ""),
    tool("read_mcp_resource", Mcp, &[], ""),
    tool("task", Agent, &[], ""),
    tool("question", Ask, &[], ""),
    // Only older versions have these.
    tool("multiedit", Edit, FILE, "edits"),
    tool("patch", Edit, PATCH, ""),
    tool("list", Search, FOLDER, "ignore"),
    tool("codesearch", Web, &[], ""),
];

#[rustfmt::skip]
const IGNORED_TOOLS: &[Ignored] = &[
    ("execute", "a script that can only call MCP tools, each of which meets the gates"),
    ("skill", "it shows a skill, by name and not by path"),
    ("todowrite todoread plan_exit", "they keep the conversation's own books"),
    ("invalid", "it stands in for a call that OpenCode could not read, and does nothing"),
];

pub const CENSUS: Census = Census {
    tools: TOOLS,
    windows_shell: Some(WindowsShell::PowerShell),
    ignored_tools: IGNORED_TOOLS,
    ignored_events: super::events::IGNORED,
    clean_path: paths::literal,
    refine: super::calls::refine,
    inherited: None,
    samples: Samples {
        shell: "bash",
        edit: ("write", |path, text| json!({"filePath": path, "content": text})),
        read: Some(("read", "filePath")),
        mcp: "github_get_issue",
    },
};
