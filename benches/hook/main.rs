//! What `tenter hook` and the commands cost. `scripts/bench` builds the binaries and runs this.
#![expect(clippy::disallowed_methods, clippy::print_stdout, reason = "a program of its own")]

#[path = "../../tests/support/mod.rs"]
mod support;

#[cfg(target_os = "linux")]
mod linux {
    pub mod agents;
    pub mod board;
    pub mod calls;
    pub mod checkpoints;
    pub mod commands;
    pub mod history;
    pub mod race;
    pub mod recipes;
    pub mod requests;
    pub mod sizes;
    pub mod stage;
}

#[cfg(target_os = "linux")]
fn main() {
    let rounds =
        std::env::var("BENCH_ROUNDS").map_or(300, |rounds| rounds.parse().expect("a number"));
    let named = |part: &str| std::env::args().any(|word| word == format!("--{part}"));
    let parts: [(&str, &dyn Fn()); 8] = [
        ("recipes", &|| linux::recipes::report(rounds)),
        ("calls", &|| linux::calls::report(rounds)),
        ("commands", &linux::commands::report),
        ("history", &linux::history::report),
        ("checkpoints", &linux::checkpoints::report),
        ("requests", &linux::requests::report),
        ("sizes", &linux::sizes::report),
        ("plugins", &linux::agents::report_plugins),
    ];
    let wants_all = !parts.iter().any(|(part, _)| named(part));
    parts.iter().filter(|(part, _)| wants_all || named(part)).for_each(|(_, report)| report());
    if named("agents") {
        linux::agents::report_turns();
        linux::requests::report_agents();
    }
}

#[cfg(not(target_os = "linux"))]
fn main() {
    println!("The benchmark runs on Linux only.");
}
