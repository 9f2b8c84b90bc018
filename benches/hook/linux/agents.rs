//! What the plugins cost in their runtimes, and what Tenter adds to a real agent's turn.

use std::time::Instant;

use super::race::median;
use super::stage::{NO_OP, Project, home_for, start_daemon, use_binary};
use crate::support::sandbox::{lab_folder, repository};
use crate::support::{Agent, Lab};

const TOOLS: u8 = 20;
const TURNS: usize = 5;

/// Each plugin's own code for a message, outside its agent.
pub fn report_plugins() {
    let sandbox = home_for("STATIC");
    start_daemon(&sandbox);
    let binary = serde_json::json!(sandbox.bin.join("tenter")).to_string();
    for (source, copy) in
        [("adapter/plugin/carrier.js", "carrier.mjs"), ("agents/hermes/plugin.py", "plugin.py")]
    {
        let text = sandbox.read(repository(&format!("src/{source}")));
        sandbox.write(sandbox.root.join(copy), text.replace("\"@TENTER@\"", &binary));
    }
    let [node, bun] = ["node", "bun"].map(|name| lab_folder().join("bin").join(name));
    println!(
        "\nA plugin's round trip, with no script:\n\n| agent | runtime | ms | ms to start \
         `/bin/true` from there |\n|---|---|---|---|"
    );
    for (agent, runtime, driver, event) in [
        ("opencode", &bun, "plugin.mjs", "tool.execute.before"),
        ("pi", &node, "plugin.mjs", "tool_call"),
        ("omp", &bun, "plugin.mjs", "tool_call"),
        ("hermes", &"python3".into(), "plugin.py", "pre_tool_call"),
    ] {
        let project = Project::new(&sandbox, agent);
        let driver = sandbox.command(runtime).arg(repository(&format!("benches/hook/{driver}")));
        let times =
            driver.arg(&sandbox.root).args([agent, event]).cwd(&project.name).run().ok().json();
        assert_eq!(
            sandbox.tenter(&["why", agent, "--json"]).ok().json()["session"]["status"],
            "running"
        );
        let [hook, bare] = ["hook", "bare"]
            .map(|name| median(serde_json::from_value(times[name].clone()).unwrap()));
        println!(
            "| {agent} | {} | {hook:.1} | {bare:.1} |",
            runtime.file_name().unwrap().display()
        );
    }
}

pub fn report_turns() {
    println!(
        "\nA turn of {TOOLS} shell calls, with one gate on each; {TURNS} turns a side, \
         alternating:\n"
    );
    println!(
        "| agent | alone, s (range) | with Tenter, s (range) | added, ms a call \
         |\n|---|---|---|---|"
    );
    for agent in Agent::ALL {
        let labs = [Lab::new(agent), Lab::new(agent).with_daemon()];
        use_binary(&labs[1], "STATIC");
        labs[1].tenter(&["connect", agent.name()]).ok();
        labs[1].user_hook("tool_use/sync-a.sh", NO_OP);
        let mut seconds = [Vec::new(), Vec::new()];
        for turn in 0..=TURNS {
            for (lab, seconds) in labs.iter().zip(&mut seconds) {
                let prompt = format!("REPEAT {TOOLS} RUN touch made-{turn}-{{n}}");
                let mut command = lab
                    .launch()
                    .command(&[agent.facts().headless, &[&prompt]].concat())
                    .into_command();
                let start = Instant::now();
                let output = command.stdin(std::process::Stdio::null()).output().unwrap();
                // The first turn fills the agent's caches.
                seconds.extend((turn > 0).then(|| start.elapsed().as_secs_f64()));
                assert!(lab.exists(format!("made-{turn}-{TOOLS}")), "{output:?}");
            }
        }
        let gated =
            labs[1].tenter(&["logs", "-n", "10000"]).ok().stdout.matches("end: exit 0").count();
        assert_eq!(gated, (TURNS + 1) * usize::from(TOOLS));
        let added =
            (median(seconds[1].clone()) - median(seconds[0].clone())) * 1000.0 / f64::from(TOOLS);
        let [alone, with] = seconds.map(|mut all| {
            all.sort_by(f64::total_cmp);
            format!("{:.2} ({:.2} to {:.2})", all[TURNS / 2], all[0], all[TURNS - 1])
        });
        println!("| {agent} | {alone} | {with} | {added:.0} |");
    }
}
