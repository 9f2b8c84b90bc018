use std::path::Path;

use serde_json::json;

use crate::adapter::Message;
use crate::adapter::census::Field::{Code, Command, Listed, Path as File};
use crate::adapter::census::{Census, Ignored, KnownTool, Samples, tool};
use crate::adapter::limits;
use crate::adapter::paths::is_blank;
use crate::event::ToolKind::{Agent, Ask, Edit, Mcp, Other, Read, Search, Shell, Web};
use crate::event::{Lookup, Tool};
use crate::json::Object;
use crate::text::{self, Names};

const SHELL_FIELDS: Names = "description timeout run_in_background dangerouslyDisableSandbox";
const GREP_FIELDS: Names = "pattern glob type output_mode -A -B -C -i -n -o context head_limit \
    offset multiline";

/// Claude mends a misspelt tool or field before it calls a hook, so hooks get only these names.
#[rustfmt::skip]
const TOOLS: &[KnownTool] = &[
    tool("Bash", Shell, &[("command", Command)], SHELL_FIELDS),
    tool("PowerShell", Shell, &[("command", Code("PowerShell"))], SHELL_FIELDS),
    tool("Monitor", Shell, &[("command", Command)], "description timeout_ms persistent ws"),
    tool("REPL", Shell, &[("code", Code("JavaScript"))], "description timeout"),
    tool("Write", Edit, &[("file_path", File)], "content"),
    tool("Edit", Edit, &[("file_path", File)], "old_string new_string replace_all"),
    tool("NotebookEdit", Edit, &[("notebook_path", File)],
        "cell_id new_source cell_type edit_mode"),
    tool("Read", Read, &[("file_path", File)], "offset limit pages allow_large"),
    tool("Grep", Search, &[("path", File)], GREP_FIELDS),
    tool("Glob", Search, &[("path", Listed)], "pattern"),
    tool("LSP", Search, &[("filePath", File)], "operation line character query"),
    tool("WebFetch", Web, &[], ""),
    tool("WebSearch", Web, &[], ""),
    tool("ListMcpResourcesTool", Mcp, &[], ""),
    tool("ReadMcpResourceTool", Mcp, &[], ""),
    tool("ReadMcpResourceDirTool", Mcp, &[], ""),
    tool("Agent", Agent, &[], ""),
    // Its script only starts subagents, whose own calls meet the gates.
    tool("Workflow", Agent, &[("scriptPath", File)],
        "script name description title args resumeFromRunId"),
    tool("AskUserQuestion", Ask, &[], ""),
    tool("EnterWorktree", Other, &[("path", File)], "name"),
    tool("ExitWorktree", Other, &[], ""),
    // These send files from this machine, or fetch some onto it.
    tool("SendUserMessage", Other, &[("attachments", File)], "message status"),
    tool("SendUserFile", Other, &[("files", File)], "caption status display"),
    tool("SendFile", Other, &[("files", File)], "to message"),
    tool("Artifact", Other, &[("file_path", File), ("root", File), ("out_dir", File)], ""),
    tool("ArtifactData", Other, &[("file_path", File), ("out_dir", File)], ""),
    tool("DesignSync", Other, &[("localDir", File)], ""),
    tool("Projects", Other, &[("local_path", File)], ""),
    tool("PublishPlugin", Other, &[("path", File)], ""),
    tool("SavePlugin", Other, &[("path", File)], ""),
    tool("ShareOnboardingGuide", Other, &[], ""),
    tool("self_hosted_runner_tail_log", Read, &[("log_path", File)], "bytes"),
    tool("self_hosted_runner_spawn_local", Shell,
        &[("secret_file_path", File), ("base_dir", File), ("log_path", File)],
        "capacity health_port"),
    // Of older versions.
    tool("MultiEdit", Edit, &[("file_path", File)], "edits"),
    tool("NotebookRead", Read, &[("notebook_path", File)], "cell_id"),
    tool("LS", Search, &[("path", Listed)], "ignore"),
    tool("Task", Agent, &[], ""),
];

#[rustfmt::skip]
const IGNORED_TOOLS: &[Ignored] = &[
    ("Skill SlashCommand", "each command in the text that it loads comes as a shell call"),
    ("CronCreate CronDelete CronList ScheduleWakeup", "it schedules a prompt, and runs nothing"),
    ("TaskStop GetTask TaskOutput BashOutput KillShell KillBash McpEvents McpTaskCheck \
        McpTaskResumePolling McpTaskShowQuestion",
     "it follows or ends what an earlier call started"),
    ("TaskCreate TaskGet TaskList TaskUpdate TodoRead TodoWrite EnterPlanMode ExitPlanMode GetGoal \
        SetGoal PauseGoal ProposeGoal MarkChapter SwitchModel EndConversation NoReplyNeeded Poll \
        Yield wait GitStatusCheck OtherAgentsCheck",
     "it keeps the session's own lists and state"),
    ("SendMessage ListAgents ThreadsReadMessages ThreadsSendMessage FetchInboxMessage \
        ReadNotifications ReadWidgetContext read_app_message PushNotification ReportFindings \
        StructuredOutput WrapUp propose_skills OfferChromeSetup ShowOnboardingRolePicker \
        SuggestConnectors SuggestPluginInstall SuggestSkills",
     "it passes text to or from the user or another agent"),
    ("ToolSearch DeferredToolPlaceholder RefreshMcpTools WaitForMcpServers ListConnectors \
        ListPlugins ListSkills SearchMcpRegistry SearchPlugins SearchSkills request_computer \
        enable__mcp__claude-in-chrome enable__mcp__remote-devices__Claude_Browser \
        enable__mcp__remote-devices__computer",
     "it lists or loads tools, whose calls then meet the gates"),
    ("ArtifactCheck ArtifactComments CodeHost RemoteTrigger SendToProject SendToProjectContext \
        memory_list memory_read memory_write self_hosted_runner_get_pool \
        self_hosted_runner_list_runners self_hosted_runner_list_secrets \
        self_hosted_runner_list_sessions self_hosted_runner_read_health \
        self_hosted_runner_read_metrics self_hosted_runner_requeue_session",
     "it calls a service, and names no file of this machine"),
];

#[rustfmt::skip]
const IGNORED_EVENTS: &[Ignored] = &[
    ("UserPromptExpansion",
        "the slash command has come as a prompt, and its shell commands come as calls"),
    ("PostToolBatch", "each of its calls has been reported"),
    ("PermissionDenied", "the call does not run"),
    ("PostCompact", "`SessionStart` reports the compaction, and can give the model context"),
    ("Notification", "it repeats, seconds later, what another event has reported"),
    ("MessageDisplay", "a hook on it delays the drawing of every reply"),
    ("WorktreeCreate WorktreeRemove", "a hook on it takes the place of Claude's own handling"),
    ("CwdChanged PreModelSwitch PostModelSwitch",
        "the next message tells the folder and the model"),
    ("TaskCreated TaskCompleted TeammateIdle", "it is about Claude's own lists of work"),
    ("Setup ConfigChange InstructionsLoaded FileChanged DirectoryAdded",
     "it is about Claude's own setup, not something that the model does"),
];

pub const CENSUS: Census = Census {
    tools: TOOLS,
    windows_shell: None,
    ignored_tools: IGNORED_TOOLS,
    ignored_events: IGNORED_EVENTS,
    clean_path,
    refine,
    inherited: None,
    samples: Samples {
        shell: "Bash",
        edit: ("Write", |path, text| json!({"file_path": path, "content": text})),
        read: Some(("Read", "file_path")),
        mcp: "mcp__github__get_issue",
    },
};

fn clean_path(path: &str) -> String {
    path.trim_matches(is_blank).to_owned()
}

fn refine(message: &Message, fields: &Object, tool: &mut Tool) {
    let absolute = |path: &str| message.absolute(&clean_path(path));
    let below =
        |folder: &str, path: &str| absolute(&Path::new(folder).join(path).to_string_lossy());
    let listed = |list: &str, field: &'static str| {
        fields.objects(list).filter_map(move |item| item.string(field))
    };
    match tool.name.as_str() {
        "Grep" if fields.string("glob").is_some() => {
            let folder = tool.paths.first().cloned().unwrap_or_else(|| absolute("."));
            let globs = limits::paths(tool, split_globs(&fields.text("glob")).map(str::to_owned));
            tool.lookups.push(Lookup::Below { folder, globs });
        }
        // An absolute pattern is searched from its own fixed part.
        "Glob" if fields.text("pattern").starts_with('/') => {
            let pattern = fields.text("pattern");
            let is_fixed = |part: &&str| !part.contains(['*', '?', '[', '{']);
            let fixed: String = pattern.split_inclusive('/').take_while(is_fixed).collect();
            tool.paths.push(absolute(&fixed));
        }
        "Monitor" if fields.has("ws") && !fields.has("command") => {
            (tool.kind, tool.command) = (Web, None);
        }
        "ExitWorktree" if fields.text("action") == "remove" => {
            tool.paths.push(absolute("."));
            tool.add_deleted(absolute("."));
        }
        "ShareOnboardingGuide" => tool.paths.push(absolute("ONBOARDING.md")),
        "Artifact" | "ArtifactData" => {
            let root = fields.text("root");
            let files =
                limits::paths(tool, listed("files", "path").map(|path| below(&root, &path)));
            let written =
                limits::paths(tool, listed("writes", "file_path").map(|path| absolute(&path)));
            tool.paths.extend(files.into_iter().chain(written));
            if fields.has("files") && fields.items("files").next().is_none() {
                tool.mark_unsure("its `files` is not a list");
            }
        }
        "DesignSync" => {
            let folder = fields.string("localDir");
            let files = listed("files", "localPath")
                .map(|path| below(folder.as_deref().unwrap_or_default(), &path));
            let files = limits::paths(tool, files);
            if folder.is_none() && !files.is_empty() {
                tool.mark_unsure("its files are in a folder that an earlier call named");
            }
            tool.paths.extend(files);
        }
        "self_hosted_runner_spawn_local" => {
            tool.mark_unsure("it starts a runner by a command line that it does not show");
        }
        _ => {}
    }
}

/// Claude parts them at blanks, and at commas outside braces.
fn split_globs(list: &str) -> impl Iterator<Item = &str> {
    let globs =
        list.split(is_blank).flat_map(|part| text::split_outside_braces(part, |c| c == ','));
    globs.filter(|glob| !glob.is_empty())
}
