use serde_json::json;

use super::calls;
use crate::agents::census::{Census, Field, KnownTool, Samples, tool};
use crate::event::ToolKind;

const FILE: &[(&str, Field)] = &[("file_path", Field::Path)];
const FOLDER: &[(&str, Field)] = &[("dir_path", Field::Path)];
/// Older versions have `include`.
const GREP: &[(&str, Field)] =
    &[("dir_path", Field::Path), ("include_pattern", Field::Glob), ("include", Field::Glob)];
/// Those from `case_sensitive` on come with ripgrep.
const GREP_OPTIONS: &[&str] = &[
    "pattern",
    "exclude_pattern",
    "names_only",
    "max_matches_per_file",
    "total_max_matches",
    "case_sensitive",
    "fixed_strings",
    "context",
    "after",
    "before",
    "no_ignore",
];

const TOOLS: &[KnownTool] = &[
    tool(
        "run_shell_command",
        ToolKind::Shell,
        &[("command", Field::Command)],
        &["dir_path", "description", "is_background", "delay_ms", "additional_permissions"],
    ),
    tool("write_file", ToolKind::Edit, FILE, &["content"]),
    tool("replace", ToolKind::Edit, FILE, &["instruction", "old_string", "new_string", "allow_multiple"]),
    tool(
        "read_file",
        ToolKind::Read,
        &[("file_path", Field::Path), ("absolute_path", Field::Path)],
        &["start_line", "end_line"],
    ),
    // Only older versions offer it to the model.
    tool(
        "read_many_files",
        ToolKind::Read,
        &[("paths", Field::Path)],
        &["include", "exclude", "recursive", "useDefaultExcludes", "file_filtering_options"],
    ),
    tool("grep_search", ToolKind::Search, GREP, GREP_OPTIONS),
    tool("search_file_content", ToolKind::Search, GREP, GREP_OPTIONS),
    // These two show names, and no file's content.
    tool(
        "glob",
        ToolKind::Search,
        FOLDER,
        &["pattern", "case_sensitive", "respect_git_ignore", "respect_gemini_ignore"],
    ),
    tool("list_directory", ToolKind::Search, FOLDER, &["ignore", "file_filtering_options"]),
    tool("web_fetch", ToolKind::Web, &[], &[]),
    tool("google_web_search", ToolKind::Web, &[], &[]),
    tool("list_mcp_resources", ToolKind::Mcp, &[], &[]),
    tool("read_mcp_resource", ToolKind::Mcp, &[], &[]),
    tool("invoke_agent", ToolKind::Agent, &[], &[]),
    tool("ask_user", ToolKind::Ask, &[], &[]),
];

pub const CENSUS: Census = Census {
    tools: TOOLS,
    ignored_tools: &[
        (&["complete_task"], "it is a subagent's end, and meets the gates of `subagent_complete`"),
        (
            &["list_background_processes", "read_background_output"],
            "they look at commands that have met the gates",
        ),
        (
            &["activate_skill", "get_internal_docs"],
            "they show a skill or Gemini's own manual, and no other file",
        ),
        (
            &["enter_plan_mode", "exit_plan_mode"],
            "they switch the mode; the plan is written with `write_file`",
        ),
        (
            &[
                "update_topic",
                "write_todos",
                "tracker_add_dependency",
                "tracker_create_task",
                "tracker_get_task",
                "tracker_list_tasks",
                "tracker_update_task",
                "tracker_visualize",
            ],
            "they keep the conversation's own books",
        ),
    ],
    events: &super::setup::EVENTS,
    ignored_events: &[(
        &["BeforeModel", "BeforeToolSelection"],
        "no gate judges a model call, and each would cost a process",
    )],
    clean_path: calls::clean_path,
    refine: calls::refine,
    samples: Samples {
        shell: "run_shell_command",
        edit: ("write_file", |path, text| json!({"file_path": path, "content": text})),
        mcp: "mcp_github_get_issue",
    },
};

/// An approval dialog describes a call in fields of its own, with the path already resolved.
pub const DIALOGS: Census = Census {
    tools: &[
        tool(
            "run_shell_command",
            ToolKind::Shell,
            &[("command", Field::Command)],
            &["type", "title", "rootCommand"],
        ),
        tool(
            "write_file",
            ToolKind::Edit,
            &[("filePath", Field::Path)],
            &["type", "title", "fileName", "fileDiff", "originalContent", "newContent"],
        ),
    ],
    clean_path: str::to_owned,
    ..CENSUS
};
