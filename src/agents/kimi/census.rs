use serde_json::json;

use crate::adapter::census::Field::{Command, Glob, Listed, Path as File, Workdir};
use crate::adapter::census::{Census, Ignored, KnownTool, Samples, tool};
use crate::event::ToolKind::{Agent, Ask, Edit, Read, Search, Shell, Web};

#[rustfmt::skip]
const TOOLS: &[KnownTool] = &[
    tool("Bash", Shell, &[("command", Command), ("cwd", Workdir)],
        "description timeout run_in_background disable_timeout"),
    tool("Write", Edit, &[("path", File)], "content mode"),
    tool("Edit", Edit, &[("path", File)], "old_string new_string replace_all"),
    tool("Read", Read, &[("path", File)], "line_offset column_offset n_lines max_chars"),
    tool("ReadMediaFile", Read, &[("path", File)], "region full_resolution"),
    tool("Grep", Search, &[("path", File), ("glob", Glob)],
        "pattern type output_mode -i -n -A -B -C head_limit offset multiline include_ignored"),
    tool("Glob", Search, &[("path", Listed)],
        "pattern head_limit offset include_ignored include_dirs"),
    tool("FetchURL", Web, &[], ""),
    tool("WebSearch", Web, &[], ""),
    tool("Agent", Agent, &[], ""),
    tool("AgentSwarm", Agent, &[], ""),
    tool("TowerSpawn", Agent, &[], ""),
    tool("AskUserQuestion", Ask, &[], ""),
];

#[rustfmt::skip]
const IGNORED_TOOLS: &[Ignored] = &[
    ("TaskList TaskOutput TaskStop WaitFor", "they follow or end what an earlier call started"),
    ("CronCreate CronDelete CronList", "they schedule a prompt, and run nothing"),
    ("CreateGoal GetGoal SetGoalBudget UpdateGoal EnterPlanMode ExitPlanMode TodoList NotifyUser",
     "they keep the conversation's own books"),
    ("Skill select_tools", "they show a skill or load tools, by name and not by path"),
    ("TowerFinding TowerInbox TowerInit TowerMerge TowerMission TowerPlan TowerReview TowerSend \
        TowerStatus TowerTeardown",
     "they keep the books and worktrees of a team of subagents, and name no file and no command"),
];

#[rustfmt::skip]
const IGNORED_EVENTS: &[Ignored] = &[
    ("PostToolUse PostToolUseFailure",
        "Kimi may kill the hook before it has started, so results come from its log"),
    ("SubagentStart SubagentStop", "they lack the subagent's id, which the log has at its `Stop`"),
    ("UserPromptQueued TurnStarted", "`UserPromptSubmit` tells of the prompt"),
    ("PreCompact", "`PostCompact` follows if the compaction happens"),
    ("TaskStarted Notification SessionHeartbeat", "they are about Kimi's own lists of work"),
];

pub const CENSUS: Census = Census {
    tools: TOOLS,
    windows_shell: None,
    ignored_tools: IGNORED_TOOLS,
    ignored_events: IGNORED_EVENTS,
    // It takes a backslash for a slash.
    clean_path: |path| path.replace('\\', "/"),
    refine: |_, _, _| {},
    inherited: None,
    samples: Samples {
        shell: "Bash",
        edit: ("Write", |path, text| json!({"path": path, "content": text})),
        read: Some(("Read", "path")),
        mcp: "mcp__github__get_issue",
    },
};
