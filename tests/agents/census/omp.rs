use super::pi::declared_events;
use super::{Tools, assert_events_are_known, assert_tools_are_known, offered};
use crate::peculiar_to;
use crate::support::{Agent, Lab};

/// Switches on the tools that are off by default.
const SETTINGS: &str = "
modelRoles: { default: lab/mock }
disabledProviders: [ollama, llama.cpp, lm-studio]
startup: { checkUpdate: false }
astGrep: { enabled: true }
autolearn: { enabled: true }
checkpoint: { enabled: true }
memory: { backend: local }
";

/// Writes down the registered tools, and those that only a UI, a mode, a program or a key would
/// bring.
const LISTER: &str = r#"
import { writeFileSync } from "node:fs";
export default (pi) => pi.on("before_agent_start", () => {
  const all = pi.pi, tools = {};
  const add = (name, schema) => {
    tools[name] = [...(tools[name] ?? []),
      ...Object.keys((schema?.toJsonSchema?.() ?? schema)?.properties ?? {})];
  };
  for (const tool of [...pi.getAllTools(), all.imageGenTool, all.ttsTool, new all.GithubTool({})])
    add(tool.name, tool.parameters);
  const builtIn = Object.keys({ ...all.BUILTIN_TOOLS, ...all.HIDDEN_TOOLS });
  for (const name of [...builtIn, ...all.VIBE_TOOL_NAMES]) add(name);
  for (const [name, value] of Object.entries(all)) {
    if (name.endsWith("_DEVICE_NAME")) add(value);
    if (/Edit(Params)?Schema$/.test(name)) add("edit", value);
  }
  writeFileSync("tools.json", JSON.stringify(tools));
});"#;

peculiar_to!(Omp, every_tool_and_event_is_known);
fn every_tool_and_event_is_known() {
    let lab = Lab::new(Agent::Omp);
    lab.write(lab.home.join(".omp/agent/config.yml"), SETTINGS);
    lab.write(lab.home.join(".omp/agent/extensions/lister.js"), LISTER);

    lab.headless("SAY hello").ok();

    let tools: Tools = serde_json::from_str(&lab.read("tools.json")).unwrap();
    for (name, field) in
        [("debug", "program"), ("ast_grep", "pat"), ("learn", "skill"), ("edit", "old_string")]
    {
        assert!(tools[name].contains(field), "the listing lacks {name}.{field}: {tools:?}");
    }
    assert_tools_are_known(Agent::Omp, &tools);
    assert_tools_are_known(Agent::Omp, &offered(&lab));
    let types = "omp/node_modules/@oh-my-pi/pi-coding-agent/src/extensibility/extensions/types.ts";
    assert_events_are_known(Agent::Omp, &declared_events(types));
}
