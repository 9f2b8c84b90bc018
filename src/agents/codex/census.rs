//! The names are those that hooks get: `exec_command` is `Bash`, and most namespaces stand before
//! a tool's name with nothing between.

use serde_json::json;

use crate::adapter::census::{Census, Field, Ignored, KnownTool, Samples, tool};
use crate::adapter::paths;
use crate::event::ToolKind::{Agent, Ask, Edit, Mcp, Other, Read, Shell, Web};
use crate::event::WindowsShell;
use crate::text::Names;

const SHELL: &[(&str, Field)] = &[("command", Field::Command), ("workdir", Field::Workdir)];
/// Hooks get the line alone, and with a permission request its `description`.
const SHELL_OPTIONS: Names = "description additional_permissions environment_id justification \
    login max_output_tokens prefix_rule sandbox_permissions shell tty yield_time_ms";

#[rustfmt::skip]
const TOOLS: &[KnownTool] = &[
    tool("Bash", Shell, SHELL, SHELL_OPTIONS),
    // Its name in older versions.
    tool("shell", Shell, SHELL, SHELL_OPTIONS),
    // Hooks hear of it only as a permission request, for a program that runs outside the sandbox.
    tool("write_stdin", Shell, &[("chars", Field::Code("input for a running program"))],
        "additional_permissions approval_id cwd environment_id max_output_tokens parent_call_id \
        sandbox_permissions session_id yield_time_ms"),
    tool("apply_patch", Edit, &[("command", Field::Patch)], "description"),
    tool("multi_env_copy_file", Edit, &[("target_path", Field::Path), ("source_path", Field::Path)],
        "source_environment_id target_environment_id"),
    tool("view_image", Read, &[("path", Field::Path)], "detail environment_id"),
    // It sends the files to the image model. Only an account with ChatGPT has it.
    tool("image_genimagegen", Other, &[("referenced_image_paths", Field::Path)], ""),
    // The provider runs it, so no hook hears of it.
    tool("web_search", Web, &[], ""),
    tool("webrun", Web, &[], ""),
    tool("list_mcp_resources", Mcp, &[], ""),
    tool("list_mcp_resource_templates", Mcp, &[], ""),
    tool("read_mcp_resource", Mcp, &[], ""),
    tool("spawn_agent", Agent, &[], ""),
    tool("collaborationspawn_agent", Agent, &[], ""),
    tool("request_user_input", Ask, &[], ""),
];

#[rustfmt::skip]
const IGNORED_TOOLS: &[Ignored] = &[
    ("exec wait", "a script that can only call other tools, each of which meets the gates"),
    ("collaborationfollowup_task collaborationinterrupt_agent collaborationlist_agents \
     collaborationsend_message collaborationwait_agent list_agent_models multi_agent_v1close_agent \
     multi_agent_v1resume_agent multi_agent_v1send_input multi_agent_v1wait_agent",
     "they steer a subagent, whose own calls meet the gates"),
    ("request_user_input_async send_message_to_user_async",
        "they write to the user, and wait for no answer"),
    ("request_permissions request_plugin_install list_available_plugins_to_install",
     "Codex asks the user, and what the model then does meets the gates"),
    ("create_goal get_goal update_goal update_plan get_context_remaining new_context",
     "they keep the conversation's own books"),
    ("memoriesadd_ad_hoc_note memorieslist memoriesread memoriessearch",
     "they reach only Codex's own notes, in a folder that no hook is told"),
    ("skillsinstallations skillslist skillsread tool_search",
     "they look up skills and tools, by name and not by path"),
    ("clockcurr_time clocksleep wait_for_environment", "they tell the time or wait"),
];

#[rustfmt::skip]
const IGNORED_EVENTS: &[Ignored] = &[
    ("PreCompact", "`PostCompact` follows if the compaction happens"),
    ("PreModelRequest PostModelRequest",
        "no gate judges a model call, and each would cost a process"),
];

pub const CENSUS: Census = Census {
    tools: TOOLS,
    windows_shell: Some(WindowsShell::PowerShell),
    ignored_tools: IGNORED_TOOLS,
    ignored_events: IGNORED_EVENTS,
    clean_path: paths::literal,
    refine: super::calls::refine,
    inherited: None,
    samples: Samples {
        shell: "Bash",
        edit: ("apply_patch", |path, text| {
            json!({"command": format!("*** Begin Patch\n*** Add File: {path}\n\
                +{text}*** End Patch")})
        }),
        read: None,
        mcp: "mcp__github__get_issue",
    },
};
