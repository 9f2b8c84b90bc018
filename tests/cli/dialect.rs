//! An agent that speaks Claude Code's hook format needs only tables.

use serde_json::{Value, json};
use tenter::adapter::Agent;
use tenter::adapter::census::{Census, Field, KnownTool, tool};
use tenter::event::{Accepts, ToolKind};

use crate::inside;
use tenter::adapter::dialect::{Dialect, HookEvent, Meaning, Quirk};

const EVENT: HookEvent = HookEvent {
    name: "BeforeRun",
    meaning: Meaning::ToolCall,
    accepts: Accepts::BLOCK,
    ..HookEvent::OTHER
};
const DIALECT: Dialect = Dialect {
    events: &[EVENT],
    user_file: ["TOY_HOME", ".toy", "hooks.json"],
    quirks: &[Quirk::NoPermissionDecision, Quirk::TimeoutInMilliseconds],
    block_word: "refuse",
    ..Dialect::PLAIN
};
const TOOLS: &[KnownTool] = &[tool("exec", ToolKind::Shell, &[("line", Field::Command)], "")];
static TOY: Agent = Agent::new("toy", &DIALECT, Census { tools: TOOLS, ..Census::NONE });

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
        let call = json!({"session_id": "s", "hook_event_name": "BeforeRun", "tool_name": "exec",
            "tool_input": {"line": "ls"}});
        let answer: Value = serde_json::from_str(&inside::hook(env, &TOY, &call).unwrap()).unwrap();
        let notice = &answer["systemMessage"];
        assert!(notice.as_str().unwrap().contains("tenter allow"));
        assert_eq!(
            answer,
            json!({"systemMessage": notice, "decision": "refuse", "reason": "sync-a.sh: no ls"})
        );
    });
}
