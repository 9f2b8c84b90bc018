//! Prints the proof of `tenter doctor --prove`.

use std::process::ExitCode;
use std::sync::atomic::Ordering;
use std::time::Instant;

use anyhow::Result;
use serde_json::json;

use super::out::{self, BAD, BOLD, DIM, GOOD, PLAIN, WARN, paint};
use super::progress;
use crate::adapter::Agent;
use crate::config::Env;
use crate::connect::binary::RELEASE;
use crate::os::tty;
use crate::problem::Problem;
use crate::service::proof::{self, Check, Outcome, Proof, Standing};

const NOT_COVERED: &str = "Not covered: your own scripts, an agent's UI and its dialogs, editors, \
    subagents and MCP tools, other hooks and plugins, and whether an agent trusts this folder.";

pub fn run(env: &Env, agents: &[&Agent], as_json: bool) -> Result<ExitCode> {
    let (is_interrupted, mut worst) = (tty::catch_interrupts_and_hang_ups()?, Standing::Holds);
    for agent in agents {
        let start = Instant::now();
        progress::begin(&format!("Proving {}", agent.title));
        let proof = proof::prove(env, agent, &|| !is_interrupted.load(Ordering::Relaxed));
        let Ok(proof) = proof else { return Ok(ExitCode::from(130)) };
        if as_json {
            print_json(agent, &proof);
        } else {
            print(agent, &proof, start);
        }
        out::or_error(proof.save(env, agent), "`tenter doctor` will not know of this proof");
        worst = worst.max(proof.standing());
    }
    if !as_json {
        out::styled(DIM, NOT_COVERED);
    }
    out::warnings(env.off_problem());
    Ok(ExitCode::from(match worst {
        Standing::Holds => 0,
        Standing::Fails => 1,
        Standing::CannotBeProved => 3,
    }))
}

fn print_json(agent: &Agent, proof: &Proof) {
    for (check, outcome) in &proof.outcomes {
        out::json_line(&json!({
            "agent": agent.name, "version": proof.version.map(|version| version.to_string()),
            "check": check.name, "holds": outcome.holds(), "why": outcome.why(),
            "tenter": RELEASE, "system": std::env::consts::OS,
        }));
    }
}

fn print(agent: &Agent, proof: &Proof, start: Instant) {
    let standing = match proof.standing() {
        Standing::Holds => paint(GOOD, "the gates hold"),
        Standing::Fails => paint(BAD, "the gates do not hold"),
        Standing::CannotBeProved => paint(WARN, "cannot be proved"),
    };
    let version = proof.version.map(|version| format!(" {version}")).unwrap_or_default();
    let took = paint(DIM, format!("({:.0} s)", start.elapsed().as_secs_f32().ceil()));
    say!("{}: {standing} {took}", paint(BOLD, format!("{}{version}", agent.title)));
    let row = |(check, outcome): &(&Check, Outcome)| {
        let (style, word) = match outcome {
            Outcome::Holds => (GOOD, "holds"),
            Outcome::Fails(_) => (BAD, "fails"),
            Outcome::NotCovered(_) => (DIM, "not covered"),
            Outcome::Unknown(_) if proof.obstacle.is_some() => return None,
            Outcome::Unknown(_) => (WARN, "unknown"),
        };
        let why = outcome.why().map(|why| format!(" ({why})")).unwrap_or_default();
        Some(vec![(style, word.to_owned()), (PLAIN, format!("{}{why}", check.claim))])
    };
    out::table("  ", proof.outcomes.iter().filter_map(row));
    proof.obstacle.iter().for_each(|problem| out::finding("  ", WARN, problem));
    if proof.standing() == Standing::Fails {
        let hint = "run `tenter doctor`. If it finds no cause, report the lines of --json";
        out::finding("  ", BAD, &Problem::new("your gates may not guard this agent", hint));
    }
    say!();
}
