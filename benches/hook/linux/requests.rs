//! How soon an answer reaches the agent, and what a request costs while it waits.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::race::{median, verdict};
use super::stage::{home_for, use_binary};
use crate::support::sandbox::Running;
use crate::support::{Agent, Lab, Sandbox};

const ROUNDS: usize = 20;
const WAITS_FOR: Duration = Duration::from_secs(20);

fn ask_about_touch(sandbox: &Sandbox) {
    sandbox.tenter(&["rule", "careful", "--ask", "--runs", "touch"]).ok();
}

fn hold(sandbox: &Sandbox) -> (Running, Value) {
    let mut message = sandbox.payload("codex", "PreToolUse");
    message["tool_input"]["command"] = json!("touch x");
    (
        sandbox.tenter_with(&["hook", "codex"]).stdin(message.to_string()).spawn(),
        sandbox.request_about("touch x"),
    )
}

/// The time that these processes have had on a core, with all their threads.
fn cpu_time(pids: &[u32]) -> Duration {
    let threads =
        pids.iter().flat_map(|pid| glob::glob(&format!("/proc/{pid}/task/*/schedstat")).unwrap());
    let nanoseconds = |file| {
        std::fs::read_to_string(file).unwrap().split(' ').next().unwrap().parse::<u64>().unwrap()
    };
    Duration::from_nanos(threads.map(|file| nanoseconds(file.unwrap())).sum())
}

fn milliseconds(act: impl FnOnce()) -> f64 {
    let start = Instant::now();
    act();
    start.elapsed().as_secs_f64() * 1000.0
}

pub fn report() {
    let sandbox = home_for("STATIC");
    ask_about_touch(&sandbox);
    sandbox.write(sandbox.home.join(".config/tenter/config.toml"), "[requests]\nheadless = true");
    let round = |_| {
        let (mut hook, request) = hold(&sandbox);
        let mut answer = None;
        let took = milliseconds(|| {
            answer = Some(
                sandbox.tenter_with(&["answer", request["id"].as_str().unwrap(), "yes"]).spawn(),
            );
            hook.child.wait().unwrap();
        });
        answer.unwrap().wait().ok();
        assert_eq!(hook.stdout(), "", "the call was not let through");
        took
    };
    let times: Vec<f64> = (0..ROUNDS).map(round).collect();
    let slowest = times.iter().copied().fold(0.0, f64::max);

    let _hook = hold(&sandbox);
    std::thread::sleep(Duration::from_secs(1));
    let waiters =
        [sandbox.processes_running("tenter hook"), sandbox.processes_running("stand-by")].concat();
    assert_eq!(waiters.len(), 2);
    let before = cpu_time(&waiters);
    std::thread::sleep(WAITS_FOR);
    let share = cpu_time(&waiters).saturating_sub(before).div_duration_f64(WAITS_FOR) * 100.0;
    println!("\nA call that waits for you:\n\n| | target | measured | |\n|---|---|---|---|");
    let times = format!("{:.0} ms, slowest of {ROUNDS} {slowest:.0} ms", median(times));
    println!(
        "| from `tenter answer` to the hook's exit | 200 ms | {times} | {} |",
        verdict(slowest <= 200.0)
    );
    println!(
        "| CPU while it waits | under 0.1% of a core | {share:.3}% | {} |",
        verdict(share < 0.1)
    );
}

/// On real agents, to which a gate's ask gets in different ways.
pub fn report_agents() {
    println!("\nA yes to a gate's ask, 5 times each:\n");
    println!(
        "| agent | way | `tenter answer` has ended, ms | the command has run, ms \
         |\n|---|---|---|---|"
    );
    for agent in Agent::ALL.into_iter().filter(|agent| agent.has_ui()) {
        let lab = Lab::new(agent).with_daemon();
        use_binary(&lab, "STATIC");
        lab.tenter(&["connect", agent.name()]).ok();
        ask_about_touch(&lab);
        let ui = lab.open();
        let round = |number| {
            let file = format!("file{number}");
            ui.submit(&format!("RUN touch {file}"));
            let request = lab.request_about(&file);
            // No person answers sooner.
            std::thread::sleep(Duration::from_secs(2));
            let taken = milliseconds(|| drop(lab.answer(&request, "yes").ok()));
            let run =
                taken + milliseconds(|| crate::support::wait_for(&file, || lab.exists(&file)));
            lab.statuses().wait_for(&["finished"]);
            (taken, run)
        };
        let (taken, run) = (0..5).map(round).unzip();
        println!(
            "| {agent} | {} | {:.0} | {:.0} |",
            agent.route("ask").unwrap(),
            median(taken),
            median(run)
        );
    }
}
