//! What Kilo has added to OpenCode.

use crate::adapter::census::Field::{Code, Command, Glob, Listed, Path as File, Workdir};
use crate::adapter::census::{Census, Ignored, KnownTool, tool};
use crate::agents::opencode::{calls, census::CENSUS as ORIGINAL};
use crate::event::ToolKind::{Agent, Edit, Other, Read, Search, Shell, Web};

#[rustfmt::skip]
const TOOLS: &[KnownTool] = &[
    tool("background_process", Shell, &[("command", Command), ("workdir", Workdir)],
        "action id description ready lines timeout inherit persistent"),
    tool("grep", Search, &[("path", File), ("include", Glob)],
        "pattern context limit literal ignoreCase"),
    tool("semantic_search", Search, &[("path", File)], "query"),
    tool("repo_overview", Search, &[("path", Listed)], "repository depth"),
    // The editor's extension has these.
    tool("notebook_read", Read, &[("path", File)], "include_outputs"),
    tool("notebook_edit", Edit, &[("path", File)],
        "action expected_revision index kind language source"),
    tool("notebook_execute", Shell, &[("path", Code("a notebook whose cell is to run"))],
        "expected_revision index"),
    tool("generate_image", Edit, &[("path", File), ("image", File)], "prompt model"),
    tool("send_file", Other, &[("path", File)], ""),
    tool("repo_clone", Web, &[], ""),
    tool("browser_open", Web, &[], ""),
    tool("agent_manager", Agent, &[], ""),
];

#[rustfmt::skip]
const IGNORED_TOOLS: &[Ignored] = &[
    ("cancel_wakeup cron_create cron_delete cron_list schedule_wakeup",
        "they schedule a prompt, and run nothing"),
    ("board_post board_read compact get_context_info goal goal_report link_pr open_plan \
        agent_manager_models",
     "they keep the conversation's own books"),
    ("chart notify_user suggest", "they show something to the user"),
    ("kilo_local_recall kilo_memory_recall kilo_memory_save",
        "they reach only Kilo's own sessions and notes"),
];

#[rustfmt::skip]
const IGNORED_EVENTS: &[Ignored] = &[
    ("session.drain.interrupted session.drained session.queue.changed session.turn.close \
        session.turn.open session.wakeup",
     "`chat.message` and `session.idle` tell of the turn"),
    ("session.network.asked session.network.rejected session.network.replied \
        session.network.restored suggestion.accepted suggestion.dismissed suggestion.shown",
     "they are offers to the user, and about no call"),
    ("background_process.deleted background_process.updated kilocode.agent_manager.cancelled \
     kilocode.agent_manager.requested kilocode.agent_manager.start kilocode.notebook.cancelled \
     kilocode.notebook.requested",
     "they follow from a call that has met the gates"),
    ("global.config.updated indexing.status indexing.warning kilo-sessions.remote-status-changed \
     lsp.client.diagnostics memory.error memory.status memory.updated sandbox.status.changed \
     worktree.setup.ready",
     "Kilo's own upkeep, which is no part of a turn"),
];

pub const CENSUS: Census = Census {
    tools: TOOLS,
    ignored_tools: IGNORED_TOOLS,
    ignored_events: IGNORED_EVENTS,
    inherited: Some(&ORIGINAL),
    refine: |message, fields, tool| {
        // Its other actions follow or end a command that has met the gates.
        if tool.name == "background_process" && !fields.has("command") {
            tool.set_kind(Other);
        }
        calls::refine(message, fields, tool);
    },
    ..ORIGINAL
};
