use serde_json::json;

use super::calls;
use crate::adapter::census::{Census, Field, Ignored, KnownTool, Samples, tool};
use crate::event::ToolKind::{Agent, Ask, Edit, Mcp, Read, Search, Shell, Web};
use crate::event::WindowsShell;
use crate::text::Names;

const FILE: &[(&str, Field)] = &[("file_path", Field::Path)];
const FOLDER: &[(&str, Field)] = &[("dir_path", Field::Listed)];
/// Older versions have `include`.
const GREP: &[(&str, Field)] =
    &[("dir_path", Field::Path), ("include_pattern", Field::Glob), ("include", Field::Glob)];
/// Those from `case_sensitive` on come with ripgrep.
const GREP_OPTIONS: Names = "pattern exclude_pattern names_only max_matches_per_file \
    total_max_matches case_sensitive fixed_strings context after before no_ignore";

#[rustfmt::skip]
const TOOLS: &[KnownTool] = &[
    tool("run_shell_command", Shell, &[("command", Field::Command)],
        "dir_path description is_background \
        delay_ms additional_permissions"),
    tool("write_file", Edit, FILE, "content"),
    tool("replace", Edit, FILE, "instruction old_string new_string allow_multiple"),
    tool("read_file", Read, &[("file_path", Field::Path), ("absolute_path", Field::Path)],
        "start_line \
        end_line"),
    // Only older versions offer it to the model.
    tool("read_many_files", Read, &[("paths", Field::Path)],
        "include exclude recursive useDefaultExcludes \
        file_filtering_options"),
    tool("grep_search", Search, GREP, GREP_OPTIONS),
    tool("search_file_content", Search, GREP, GREP_OPTIONS),
    // These two show names, and no file's content.
    tool("glob", Search, FOLDER, "pattern case_sensitive respect_git_ignore respect_gemini_ignore"),
    tool("list_directory", Search, FOLDER, "ignore file_filtering_options"),
    tool("web_fetch", Web, &[], ""),
    tool("google_web_search", Web, &[], ""),
    tool("list_mcp_resources", Mcp, &[], ""),
    tool("read_mcp_resource", Mcp, &[], ""),
    tool("invoke_agent", Agent, &[], ""),
    tool("ask_user", Ask, &[], ""),
];

#[rustfmt::skip]
const IGNORED_TOOLS: &[Ignored] = &[
    ("complete_task", "it is a subagent's end, and meets the gates of `subagent_complete`"),
    ("list_background_processes read_background_output",
        "they look at commands that have met the gates"),
    ("activate_skill get_internal_docs",
        "they show a skill or Gemini's own manual, and no other file"),
    ("enter_plan_mode exit_plan_mode",
        "they switch the mode; the plan is written with `write_file`"),
    ("update_topic write_todos tracker_add_dependency tracker_create_task tracker_get_task \
     tracker_list_tasks tracker_update_task tracker_visualize",
     "they keep the conversation's own books"),
];

#[rustfmt::skip]
const IGNORED_EVENTS: &[Ignored] = &[
    ("BeforeModel BeforeToolSelection",
        "no gate judges a model call, and each would cost a process"),
];

pub const CENSUS: Census = Census {
    tools: TOOLS,
    windows_shell: Some(WindowsShell::PowerShell),
    ignored_tools: IGNORED_TOOLS,
    ignored_events: IGNORED_EVENTS,
    clean_path: calls::clean_path,
    refine: calls::refine,
    inherited: None,
    samples: Samples {
        shell: "run_shell_command",
        edit: ("write_file", |path, text| json!({"file_path": path, "content": text})),
        read: Some(("read_file", "file_path")),
        mcp: "mcp_github_get_issue",
    },
};

/// An approval dialog describes a call in fields of its own, with the path already resolved.
pub const DIALOGS: Census = Census {
    tools: &[
        tool("run_shell_command", Shell, &[("command", Field::Command)], "type title rootCommand"),
        tool(
            "write_file",
            Edit,
            &[("filePath", Field::Path)],
            "type title fileName fileDiff originalContent \
            newContent",
        ),
    ],
    clean_path: str::to_owned,
    ..CENSUS
};
