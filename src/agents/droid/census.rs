use serde_json::json;

use crate::adapter::census::Field::{Command, Glob, Listed, Patch, Path as File};
use crate::adapter::census::{Census, Ignored, KnownTool, Samples, tool};
use crate::adapter::paths;
use crate::event::ToolKind::{Agent, Ask, Edit, Other, Read, Search, Shell, Web};
use crate::event::WindowsShell;

#[rustfmt::skip]
const TOOLS: &[KnownTool] = &[
    tool("Execute", Shell, &[("command", Command)],
        "summary timeout riskLevel riskLevelReason fireAndForget"),
    tool("Create", Edit, &[("file_path", File)], "content"),
    tool("Edit", Edit, &[("file_path", File)], "old_str new_str change_all"),
    tool("ApplyPatch", Edit, &[("input", Patch)], ""),
    tool("Read", Read, &[("file_path", File)], "offset limit image_quality"),
    tool("Grep", Search, &[("path", File), ("glob_pattern", Glob)],
        "pattern output_mode case_insensitive type \
        context context_before context_after line_numbers head_limit multiline fixed_string"),
    tool("Glob", Search, &[("folder", Listed)], "patterns excludePatterns"),
    tool("LS", Search, &[("directory_path", Listed)], "ignorePatterns"),
    tool("FetchUrl", Web, &[], ""),
    tool("WebSearch", Web, &[], ""),
    tool("Task", Agent, &[("image_paths", File)], ""),
    tool("StartMissionRun", Agent, &[], ""),
    tool("AskUser", Ask, &[], ""),
    // These send files from this machine to a service.
    tool("GenerateImage", Other, &[("input_image_paths", File)], ""),
    tool("slack_post_file", Other, &[("filePath", File)], ""),
];

#[rustfmt::skip]
const IGNORED_TOOLS: &[Ignored] = &[
    ("TaskOutput TaskStop", "they follow or end what an earlier call started"),
    ("Loop", "it schedules a prompt, and runs nothing"),
    ("Skill ToolSearch", "they show a skill or load tools, by name and not by path"),
    ("TodoWrite ExitSpecMode ProposeMission DismissHandoffItems EndFeatureRun UpgradeSessionModel",
     "they keep the conversation's own books"),
    ("GenerateDroid", "it writes only the description of a subagent, in Droid's own folder"),
];

pub const CENSUS: Census = Census {
    tools: TOOLS,
    windows_shell: Some(WindowsShell::PowerShell),
    ignored_tools: IGNORED_TOOLS,
    ignored_events: &[("SubagentStop", "it names no subagent, and its answer is ignored")],
    clean_path: paths::literal,
    refine: |_, _, tool| {
        if tool.name == "ApplyPatch" && tool.paths.is_empty() {
            tool.mark_paths_unsure("its patch names no file");
        }
    },
    inherited: None,
    samples: Samples {
        shell: "Execute",
        edit: ("Create", |path, text| json!({"file_path": path, "content": text})),
        read: Some(("Read", "file_path")),
        mcp: "github___get_issue",
    },
};
