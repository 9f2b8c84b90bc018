//! What `tenter hook` costs. `scripts/bench` builds the binaries and runs this.
#![expect(clippy::disallowed_methods, clippy::print_stdout, reason = "a program of its own")]

#[path = "../../tests/support/mod.rs"]
mod support;

#[cfg(target_os = "linux")]
mod linux {
    pub mod agents;
    pub mod calls;
    pub mod race;
    pub mod recipes;
    pub mod requests;
    pub mod sizes;
    pub mod stage;
}

#[cfg(target_os = "linux")]
fn main() {
    let rounds = std::env::var("BENCH_ROUNDS").map_or(300, |rounds| rounds.parse().expect("a number"));
    linux::recipes::report(rounds);
    if std::env::args().any(|word| word == "--recipes") {
        return;
    }
    linux::calls::report(rounds);
    linux::requests::report();
    linux::sizes::report();
    linux::agents::report_plugins();
    if std::env::args().any(|word| word == "--agents") {
        linux::agents::report_turns();
        linux::requests::report_agents();
    }
}

#[cfg(not(target_os = "linux"))]
fn main() {
    println!("The benchmark runs on Linux only.");
}
