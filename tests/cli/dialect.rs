//! An agent that speaks Claude Code's hook format needs only tables.

use serde_json::{Value, json};
use tenter::adapter::Agent;
use tenter::adapter::census::{Census, Field, KnownTool, Samples, tool};
use tenter::connect::Version;
use tenter::event::{Accepts, ToolKind};

use crate::inside;
use tenter::adapter::dialect::{Dialect, HookEvent, Meaning, Quirk, event};

const EVENTS: &[HookEvent] = &[event("BeforeRun", Meaning::ToolCall, Accepts::BLOCK)];
const TOOLS: &[KnownTool] = &[tool("exec", ToolKind::Shell, &[("line", Field::Command)], "")];
const DIALECT: Dialect = Dialect {
    quirks: &[Quirk::NoPermissionDecision, Quirk::TimeoutInMilliseconds],
    block_word: "refuse",
    ..Dialect::new(EVENTS, ["TOY_HOME", ".toy", "hooks.json"], ".toy/hooks.json")
};
const CENSUS: Census = Census {
    windows_shell: None,
    tools: TOOLS,
    ignored_tools: &[],
    ignored_events: &[],
    clean_path: str::to_owned,
    refine: |_, _, _| {},
    inherited: None,
    samples: Samples { shell: "exec", edit: ("", |_, _| Value::Null), read: None, mcp: "" },
};
static TOY: Agent = Agent::new("toy", "Toy", Version(1, 0, 0), &DIALECT, CENSUS);

#[test]
fn an_agent_of_tables_alone_is_connected_and_gated() {
    inside::a_sandbox(|env| {
        let changes = TOY.site(env, "/bin/tenter".as_ref(), None).plan_connect().unwrap();
        let written: Value = serde_json::from_str(changes[0].after.as_ref().unwrap()).unwrap();
        assert_eq!(changes[0].path, env.home().unwrap().join(".toy/hooks.json"));
        assert_eq!(written["hooks"]["BeforeRun"][0]["hooks"][0]["timeout"], 3_600_000);

        inside::write(
            ".tenter/hooks/tool_use/shell/sync-a.sh",
            "echo \"no $TENTER_COMMAND\"; exit 1",
        );
        let call = json!({
            "session_id": "s", "hook_event_name": "BeforeRun",
            "tool_name": "exec", "tool_input": {"line": "ls"},
        });
        let answer: Value = serde_json::from_str(&inside::hook(env, &TOY, &call).unwrap()).unwrap();
        let notice = &answer["systemMessage"];
        assert!(notice.as_str().unwrap().contains("tenter allow"));
        assert_eq!(
            answer,
            json!({"systemMessage": notice, "decision": "refuse", "reason": "sync-a.sh: no ls"})
        );
    });
}
