use serde_json::json;

use crate::agents::census::{Census, Field, KnownTool, Samples, tool};

use crate::event::ToolKind;

const TOOLS: &[KnownTool] = &[
    tool(
        "Bash",
        ToolKind::Shell,
        &[("command", Field::Command), ("workdir", Field::Workdir)],
        &["description"],
    ),
    tool(
        "shell",
        ToolKind::Shell,
        &[("command", Field::Command), ("workdir", Field::Workdir)],
        &["description"],
    ),
    tool("apply_patch", ToolKind::Edit, &[("command", Field::Patch)], &["content"]),
    tool("view_image", ToolKind::Read, &[("path", Field::Path)], &[]),
    tool("web_search", ToolKind::Web, &[], &[]),
    tool("spawn_agent", ToolKind::Agent, &[], &[]),
    tool("request_user_input", ToolKind::Ask, &[], &[]),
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
        edit: (
            "apply_patch",
            |path, text| json!({"command": format!("*** Begin Patch\n*** Add File: {path}\n+{text}*** End Patch")}),
        ),
        mcp: "mcp__github__get_issue",
    },
};
