use serde_json::json;

use crate::adapter::census::Field::{Command, Glob, Listed, Path as File, Workdir};
use crate::adapter::census::{Census, Field, Ignored, KnownTool, Samples, tool};
use crate::adapter::paths;
use crate::event::ToolKind::{Agent, Ask, Edit, Mcp, Other, Read, Search, Shell, Web};
use crate::event::WindowsShell;

#[rustfmt::skip]
const TOOLS: &[KnownTool] = &[
    tool("run_shell_command", Shell, &[("command", Command), ("directory", Workdir)],
        "description is_background timeout"),
    tool("monitor", Shell, &[("command", Command), ("directory", Workdir)],
        "description max_events idle_timeout_ms"),
    tool("write_file", Edit, &[("file_path", File)],
        "content record_as_artifact modified_by_user ai_proposed_content"),
    tool("edit", Edit, &[("file_path", File)],
        "old_string new_string replace_all modified_by_user ai_proposed_content"),
    tool("notebook_edit", Edit, &[("notebook_path", File)],
        "cell_id new_source cell_type edit_mode"),
    tool("read_file", Read, &[("file_path", File)], "offset limit pages"),
    tool("zoom_image", Read, &[("file_path", File)], "x1 y1 x2 y2"),
    tool("grep_search", Search, &[("path", File), ("glob", Glob)], "pattern limit"),
    tool("lsp", Search, &[("filePath", File)],
        "operation line character endLine endCharacter includeDeclaration \
        query callHierarchyItem serverName limit diagnostics codeActionKinds"),
    tool("glob", Search, &[("path", Listed)], "pattern"),
    tool("list_directory", Search, &[("path", Listed)], "ignore file_filtering_options"),
    tool("web_fetch", Web, &[], ""),
    tool("web_search", Web, &[], ""),
    tool("read_mcp_resource", Mcp, &[], ""),
    tool("agent", Agent, &[], ""),
    tool("create_sub_session", Agent, &[], ""),
    // Its script only starts subagents, whose own calls meet the gates.
    tool("workflow", Agent, &[("scriptPath", File)], ""),
    tool("ask_user_question", Ask, &[], ""),
    // These show a file to the user, or send it away.
    tool("display_image", Other, &[("file_path", File)], ""),
    tool("artifact", Other, &[("file_path", File)], ""),
    tool("omni_caption_audio", Other, MEDIA, ""),
    tool("omni_caption_image", Other, MEDIA, ""),
    tool("omni_clip_audio", Other, MEDIA, ""),
    tool("omni_clip_image", Other, MEDIA, ""),
    tool("omni_clip_video", Other, MEDIA, ""),
    tool("omni_convert_image", Other, MEDIA, ""),
    tool("omni_downsample_audio", Other, MEDIA, ""),
    tool("omni_downsample_image", Other, MEDIA, ""),
    tool("omni_downscale_video", Other, MEDIA, ""),
    tool("omni_extract_audio", Other, MEDIA, ""),
    tool("omni_extract_keyframes", Other, MEDIA, ""),
    tool("omni_ocr_image", Other, MEDIA, ""),
    tool("omni_transcribe_audio", Other, MEDIA, ""),
    tool("omni_understand_video_segments", Other, MEDIA, ""),
];

const MEDIA: &[(&str, Field)] = &[("inputPath", File), ("outputDir", File)];

#[rustfmt::skip]
const IGNORED_TOOLS: &[Ignored] = &[
    ("exec tool_call tool_search", "they find or call other tools, each of which meets the gates"),
    ("skill", "it shows a skill, by name and not by path"),
    ("cron_create cron_delete cron_list loop_wakeup", "they schedule a prompt, and run nothing"),
    ("enter_plan_mode exit_plan_mode get_goal propose_goal update_goal todo_write task_create \
        task_list task_update record_artifact record_source report_findings structured_output",
     "they keep the conversation's own books"),
    ("list_agents request_shutdown send_message task_stop team_create team_delete \
        team_plan_approval",
     "they steer another agent, whose own calls meet the gates"),
    ("enter_worktree exit_worktree",
        "they reach only the worktrees that Qwen has made, by name and not by path"),
    ("save_memory omni_recall_media_memory image_gen", "they reach only Qwen's own files"),
];

#[rustfmt::skip]
const IGNORED_EVENTS: &[Ignored] = &[
    ("UserPromptExpansion", "the expanded text comes as a prompt"),
    ("PostToolBatch", "each of its calls has been reported"),
    ("PermissionDenied", "the call does not run"),
    ("PostCompact", "`PreCompact` has reported the compaction"),
    ("MessageDisplay", "it comes many times in each reply"),
    ("SessionDelete InstructionsLoaded TodoCreated TodoCompleted",
        "they are about Qwen's own files and lists"),
];

pub const CENSUS: Census = Census {
    tools: TOOLS,
    windows_shell: Some(WindowsShell::Cmd),
    ignored_tools: IGNORED_TOOLS,
    ignored_events: IGNORED_EVENTS,
    clean_path,
    refine: |_, fields, tool| {
        if tool.name == "read_mcp_resource" {
            paths::add_resource(fields, tool);
        }
    },
    inherited: None,
    samples: Samples {
        shell: "run_shell_command",
        edit: ("write_file", |path, text| json!({"file_path": path, "content": text})),
        read: Some(("read_file", "file_path")),
        mcp: "mcp__github__get_issue",
    },
};

/// Qwen trims a path, and drops the backslash before a character that a shell would act on.
fn clean_path(path: &str) -> String {
    const SPECIAL: &str = " \t()[]{};|*?$`'\"#&<>!~,";
    let path = path.trim_matches(paths::is_blank);
    let escapes = |at: usize| path[at + 1..].starts_with(|next| SPECIAL.contains(next));
    path.char_indices().filter(|(at, c)| *c != '\\' || !escapes(*at)).map(|(_, c)| c).collect()
}
