//! How time and memory grow with the payload.

use serde_json::json;

use super::race::{Race, verdict};
use super::stage::{Project, home_for, shell, start_daemon};
use crate::support::Sandbox;

const ROUNDS: usize = 20;
const MB: f64 = 1e6;
const SIZE_OF_THE_PAYLOAD: &str = "stat -L -c %s \"$TENTER_PAYLOAD\" >size";
/// Name, event folder, recording, and where the bulk goes.
const SHAPES: [(&str, &str, &str, &str); 2] = [
    ("a file to write", "tool_use", "PreToolUse-Write", "/tool_input/content"),
    ("a command's output", "tool_result", "PostToolUse-Bash", "/tool_response/stdout"),
];

pub fn report() {
    let sandbox = home_for("STATIC");
    start_daemon(&sandbox);
    println!(
        "\nLarge payloads, with one gate:\n\n| payload | 1 MB | 10 MB | time grows | memory grows \
         | peak under 4 times plus 10 MB |\n|---|---|---|---|---|---|"
    );
    for (name, event, recording, field) in SHAPES {
        let project = Project::new(&sandbox, event);
        let messages = [1, 10].map(|megabytes| {
            let mut message = sandbox.payload("claude", recording);
            message["cwd"] = json!(sandbox.path(event));
            // Forty bytes in JSON.
            *message.pointer_mut(field).unwrap() =
                json!("   let name = \"a line of some code\";\n".repeat(megabytes * 25_000));
            message.to_string()
        });
        let gate = format!("{event}/.tenter/hooks/{event}/sync-a");
        sandbox.script(&gate, SIZE_OF_THE_PAYLOAD);
        let [small, large] = messages.each_ref().map(|message| {
            sandbox.write("message", message);
            peak_mb(&sandbox, event).iter().sum::<f64>()
        });

        sandbox.script(&gate, super::stage::NO_OP);
        shell(&sandbox, event, "tenter trust --live --yes");
        let mut race = Race::default();
        for (size, message) in ["small", "large"].into_iter().zip(messages) {
            race.enter(size, project.hook(), [message.clone(), message]);
        }
        let ms = race.run(ROUNDS);
        let growth = |ratio: f64| format!("{ratio:.1} times, {}", verdict(ratio <= 10.0));
        println!(
            "| {name} | {:.0} ms, {small:.0} MB | {:.0} ms, {large:.0} MB | {} | {} | {} |",
            ms["small"],
            ms["large"],
            growth(ms["large"] / ms["small"]),
            growth(large / small),
            verdict(small < 14.0 && large < 50.0)
        );
    }
    report_dense_json(&sandbox);
}

/// As a tree, `[0,0,0,…]` would take fifty times its size.
fn report_dense_json(sandbox: &Sandbox) {
    let project = Project::new(sandbox, "dense");
    let message = json!({"hook_event_name": "PreToolUse", "session_id": "dense",
        "cwd": sandbox.path(&project.name), "tool_name": "mcp__a__b",
        "tool_input": {"rows": vec![0; 2_500_000]}});
    sandbox.write("message", message.to_string());
    sandbox.script("dense/.tenter/hooks/tool_use/sync-a", SIZE_OF_THE_PAYLOAD);
    let [process, payload] = peak_mb(sandbox, "dense").map(|mb| mb / 5.0);
    println!(
        "\nA message of 5 MB of dense JSON takes {process:.1} times its size in the hook's memory; \
         target 4, {}. A script's payload file adds {payload:.1} times.",
        verdict(process <= 4.0)
    );
}

/// The hook's own, and that of the file in memory from which scripts read the payload.
fn peak_mb(sandbox: &Sandbox, project: &str) -> [f64; 2] {
    // A session's first call also takes a checkpoint.
    shell(sandbox, project, "tenter hook claude <../message");
    let line = "cat ../message | /usr/bin/time -f %M -o peak tenter hook claude; cat peak size";
    let printed = shell(sandbox, project, line);
    let numbers: Vec<f64> = printed.lines().map(|line| line.parse().unwrap()).collect();
    [numbers[0] * 1024.0 / MB, numbers[1] / MB]
}
