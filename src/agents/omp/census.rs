use serde_json::json;

use super::{edits, paths, programs};
use crate::adapter::Message;
use crate::adapter::census::{Census, Field, Ignored, KnownTool, Samples, tool};
use crate::event::Tool;
use crate::event::ToolKind::{Agent, Ask, Edit, Other, Read, Search, Shell, Web};
use crate::json::Object;
use crate::text::Names;

const CWD: (&str, Field) = ("cwd", Field::Workdir);
/// Those of all five formats. Oh-My-Pi adds `paths` for its extensions.
const EDIT_FIELDS: Names = "i input _input path paths edits old_string new_string replace_all";

/// In the field `i` the model says what a call is for. A `path` is a small language, which `refine`
/// reads.
#[rustfmt::skip]
const TOOLS: &[KnownTool] = &[
    tool("bash", Shell, &[("command", Field::Command), CWD], "i env timeout pty async"),
    tool("eval", Shell, &[], "i language code title timeout reset"),
    tool("hub", Shell, &[CWD],
        "i op application args env name text keys enter signal pty ready restart \
        persist detached to message replyTo await from ids peek status limit lines head grep \
        follow cursor for pattern timeout"),
    tool("debug", Shell, &[CWD], "i action program args adapter file line function name condition \
        hit_condition expression context frame_id scope_id variable_ref pid port host levels \
        memory_reference instruction_reference instruction_count instruction_offset count data \
        data_id access_type command arguments offset resolve_symbols allow_partial start_module \
        module_count timeout"),
    tool("github", Shell, &[],
        "i op repo branch path pr force forceWithLease title body base head draft \
        fill reviewer assignee label query since until dateField limit run tail"),
    tool("run_experiment", Shell, &[], "i timeout_seconds"),
    tool("init_experiment", Shell, &[],
        "i name goal primary_metric metric_unit direction secondary_metrics \
        scope_paths off_limits constraints max_iterations new_segment"),
    tool("log_experiment", Shell, &[],
        "i metric status description metrics asi commit justification \
        flag_runs"),
    tool("edit", Edit, &[], EDIT_FIELDS),
    tool("apply_patch", Edit, &[], EDIT_FIELDS),
    tool("write", Edit, &[], "i path content"),
    tool("ast_edit", Edit, &[], "i ops paths"),
    tool("tts", Edit, &[("output_path", Field::Path)],
        "i text voice_id language sample_rate bit_rate"),
    // The plugin names the file of a skill.
    tool("manage_skill", Edit, &[], "i action name description body"),
    tool("learn", Edit, &[], "i memory context skill"),
    tool("read", Read, &[], "i path"),
    tool("lsp", Read, &[], "i action file new_name apply line symbol query payload timeout"),
    tool("generate_image", Read, &[],
        "i input subject action scene composition lighting style text changes \
        aspect_ratio image_size provider"),
    tool("grep", Search, &[], "i path gitignore pattern case skip"),
    tool("ast_grep", Search, &[], "i path pat lang skip"),
    tool("glob", Search, &[], "i path hidden gitignore limit"),
    tool("web_search", Web, &[], ""),
    tool("task", Agent, &[], ""),
    tool("vibe_spawn", Agent, &[], ""),
    tool("vibe_send", Agent, &[], ""),
    tool("security_scan", Agent, &[], ""),
    tool("ask", Ask, &[], ""),
];

/// They are mounted like tools, but only the write to them is reported.
pub const DEVICES: Names = "resolve reject propose report_issue";

#[rustfmt::skip]
const IGNORED_TOOLS: &[Ignored] = &[
    (DEVICES, "they hand in a plan or a report, or settle an `ast_edit` that has met the gates"),
    ("yield", "a subagent's result, which meets the gates of `subagent_complete`"),
    ("vibe_wait vibe_kill vibe_list", "they look after subagents"),
    ("advise security_publish", "an adviser or a scan hands in its findings"),
    ("checkpoint rewind new_context", "they shorten the conversation, and touch no file"),
    ("todo goal think context_notes update_notes retain recall reflect memory_edit",
     "notes that Oh-My-Pi keeps for the model"),
];

pub const EVENTS: Names = "session_start session_switch session_branch session_shutdown \
    session_compact auto_compaction_start auto_compaction_end input before_agent_start agent_start \
    context message_end auto_retry_start tool_call tool_approval_requested tool_approval_resolved \
    tool_result session_stop agent_end";

#[rustfmt::skip]
const IGNORED_EVENTS: &[Ignored] = &[
    ("user_bash user_python", "the user typed that code"),
    ("session_before_switch session_before_branch session_before_compact session.compacting",
     "a change is reported once it has happened"),
    ("session_before_tree session_tree", "the session goes on, from another of its messages"),
    ("tool_execution_start tool_execution_update tool_execution_end",
     "`tool_call` and `tool_result` tell the same, and can be answered"),
    ("turn_start turn_end before_provider_request after_provider_response message_start \
        message_update auto_retry_end retry_fallback_applied retry_fallback_succeeded",
     "steps of a model call, whose outcome `message_end` tells"),
    ("ttsr_triggered todo_reminder goal_updated",
        "Oh-My-Pi reminds the model of its own rules and notes"),
    ("resources_discover credential_disabled mcp_notification",
     "settings and connections, for which Tenter has no event"),
];

pub const CENSUS: Census = Census {
    tools: TOOLS,
    windows_shell: None,
    ignored_tools: IGNORED_TOOLS,
    ignored_events: IGNORED_EVENTS,
    clean_path: paths::clean,
    refine,
    inherited: None,
    samples: Samples {
        shell: "bash",
        edit: ("write", |path, text| json!({"path": path, "content": text})),
        read: Some(("read", "path")),
        mcp: "mcp__github_get_issue",
    },
};

fn refine(message: &Message, input: &Object, tool: &mut Tool) {
    let mut files = paths::Files::new(message, tool);
    match files.tool.name.clone().as_str() {
        "read" => files.read(&input.text("path")),
        "write" => files.write(&input.text("path")),
        "grep" | "ast_grep" => files.search(input, "path"),
        "ast_edit" => files.search(input, "paths"),
        "glob" => files.list(input),
        "edit" | "apply_patch" => edits::edit(&mut files, input),
        "lsp" => edits::language_server(&mut files, input),
        "generate_image" => input.objects("input").for_each(|image| files.add(&image.text("path"))),
        "learn" if !input.has("skill") => tool.kind = Other,
        "security_scan" => {
            tool.mark_paths_unsure(
                "Oh-My-Pi runs a scan's agents without extensions, so no gate sees their calls",
            );
        }
        "bash" => programs::bash(&mut files, input),
        "hub" => programs::hub(input, tool),
        "debug" => programs::debugger(message, input, tool),
        "github" => programs::github(input, tool),
        "eval" if input.text("language") == "js" => tool.set_code(input.text("code"), "JavaScript"),
        "eval" => tool.set_code(input.text("code"), "Python"),
        "run_experiment" => tool.command = Some("bash autoresearch.sh".to_owned()),
        "init_experiment" | "log_experiment" => {
            programs::unnamed(tool, "it has git commit or discard changes that it does not name");
        }
        _ => {}
    }
}
