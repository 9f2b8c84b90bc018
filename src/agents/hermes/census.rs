use serde_json::json;

use super::calls;
use crate::adapter::census::{Census, Field, Ignored, KnownTool, Samples, tool};
use crate::event::ToolKind::{Agent, Ask, Edit, Read, Search, Shell, Web};
use crate::text::Names;

const PATH: (&str, Field) = ("path", Field::Path);
const LINE: &[(&str, Field)] = &[("command", Field::Command), ("workdir", Field::Workdir)];

const fn web(name: &'static str) -> KnownTool {
    tool(name, Web, &[], "")
}

#[rustfmt::skip]
const TOOLS: &[KnownTool] = &[
    tool("terminal", Shell, LINE, "background timeout pty notify_on_complete watch_patterns"),
    // The plugin's name for a command in a skill's text, which Hermes runs as it loads the skill.
    tool("skill_inline_shell", Shell, LINE, ""),
    tool("execute_code", Shell, &[("code", Field::Code("Python"))], ""),
    tool("process", Shell, &[], "action data session_id timeout offset limit"),
    tool("browser_cdp", Shell, &[], "method params target_id frame_id timeout"),
    tool("computer_use", Shell, &[],
        "action text keys value mode app pid window_id max_elements element \
        coordinate button modifiers from_element to_element from_coordinate to_coordinate \
        direction amount seconds raise_window delivery_mode bring_to_front capture_after"),
    tool("cronjob", Shell, &[],
        "action script job_id prompt schedule name repeat deliver skills model \
        no_agent context_from enabled_toolsets workdir attach_to_session"),
    tool("write_file", Edit, &[PATH], "content cross_profile"),
    tool("patch", Edit, &[PATH, ("patch", Field::Patch)], "mode old_string new_string replace_all \
        cross_profile"),
    // The plugin names the files of a skill.
    tool("skill_manage", Edit, &[],
        "action name category file_path content file_content old_string \
        new_string replace_all absorbed_into"),
    tool("skill_view", Read, &[], "name file_path"),
    tool("text_to_speech", Edit, &[], "output_path text"),
    tool("read_file", Read, &[PATH], "offset limit"),
    tool("search_files", Search, &[PATH, ("file_glob", Field::Glob)], "pattern target limit offset \
        output_mode context"),
    // Each of these takes a URL or a local file.
    tool("browser_navigate", Read, &[], "url"),
    tool("vision_analyze", Read, &[], "image_url question"),
    tool("video_analyze", Read, &[], "video_url question"),
    tool("image_generate", Read, &[], "image_url reference_image_urls prompt aspect_ratio"),
    tool("video_generate", Read, &[], "image_url reference_image_urls prompt duration aspect_ratio \
        resolution negative_prompt audio seed model"),
    tool("xai_video_edit", Read, &[], "video_url prompt model"),
    tool("xai_video_extend", Read, &[], "video_url prompt duration model"),
    // These can send a local file away.
    tool("kanban_complete", Read, &[],
        "artifacts task_id summary metadata result created_cards board"),
    tool("yb_send_dm", Read, &[], "media_files message group_code name user_id"),
    tool("viking_add_resource", Read, &[], "url reason to parent instruction wait timeout"),
    tool("retaindb_upload_file", Read, &[], "local_path remote_path scope ingest"),
    web("web_search"),
    web("web_extract"),
    web("x_search"),
    web("browser_back"),
    web("browser_click"),
    web("browser_console"),
    web("browser_dialog"),
    web("browser_get_images"),
    web("browser_press"),
    web("browser_scroll"),
    web("browser_snapshot"),
    web("browser_type"),
    web("browser_vision"),
    tool("delegate_task", Agent, &[], ""),
    tool("kanban_create", Agent, &[], ""),
    tool("clarify", Ask, &[], ""),
];

#[rustfmt::skip]
const IGNORED_TOOLS: &[Ignored] = &[
    ("tool_call", "hooks get the call inside it"),
    ("tool_search tool_describe skills_list", "they only list tools and skills"),
    ("todo memory session_search", "notes and sessions that Hermes keeps for the model"),
    ("read_terminal close_terminal project_create project_list project_switch",
     "they work the desktop app's own tabs and projects"),
    ("kanban_attach kanban_attach_url kanban_attachments kanban_block kanban_comment \
        kanban_heartbeat kanban_link kanban_list kanban_show kanban_unblock",
     "they work Hermes's own task board"),
    ("discord discord_admin feishu_doc_read feishu_drive_add_comment \
        feishu_drive_list_comment_replies feishu_drive_list_comments feishu_drive_reply_comment \
        ha_call_service ha_get_state ha_list_entities ha_list_services meet_join meet_leave \
        meet_say meet_status meet_transcript spotify_albums spotify_devices spotify_library \
        spotify_playback spotify_playlists spotify_queue spotify_search yb_query_group_info \
        yb_query_group_members yb_search_sticker yb_send_sticker",
     "they talk to one service, and name no local file"),
    ("brv_curate brv_query brv_status fact_feedback fact_store hindsight_recall hindsight_reflect \
     hindsight_retain honcho_conclude honcho_context honcho_profile honcho_reasoning honcho_search \
     mem0_add mem0_delete mem0_search mem0_update retaindb_context retaindb_delete_file \
     retaindb_forget retaindb_ingest_file retaindb_list_files retaindb_profile retaindb_read_file \
     retaindb_remember retaindb_search supermemory_forget supermemory_profile supermemory_search \
     supermemory_store viking_browse viking_forget viking_read viking_remember viking_search",
     "they keep notes in a memory provider's own store"),
];

/// Hooks and kinds of middleware.
pub const EVENTS: Names = "pre_llm_call on_session_end pre_tool_call tool_execution \
    post_api_request api_request_error subagent_start subagent_stop on_session_finalize \
    on_session_reset";

#[rustfmt::skip]
const IGNORED_EVENTS: &[Ignored] = &[
    ("post_tool_call transform_tool_result transform_terminal_output tool_request",
     "`tool_execution` sees every call and its result, and can change that"),
    ("on_session_start post_llm_call pre_verify transform_llm_output pre_gateway_dispatch",
     "the plugin wraps the whole turn, which tells more and can be refused"),
    ("pre_approval_request post_approval_response",
     "they cannot be answered, so the plugin wraps the dialog"),
    ("pre_api_request llm_request llm_execution",
     "steps of a model call, whose outcome `post_api_request` tells"),
    ("kanban_task_claimed kanban_task_completed kanban_task_blocked",
     "a task's worker is a session of its own"),
];

pub const CENSUS: Census = Census {
    tools: TOOLS,
    windows_shell: None,
    ignored_tools: IGNORED_TOOLS,
    ignored_events: IGNORED_EVENTS,
    clean_path: str::to_owned,
    refine: calls::refine,
    inherited: None,
    samples: Samples {
        shell: "terminal",
        edit: ("write_file", |path, text| json!({"path": path, "content": text})),
        read: Some(("read_file", "path")),
        mcp: "mcp__github__get_issue",
    },
};
