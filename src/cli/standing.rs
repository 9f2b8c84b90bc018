//! A bare `tenter`.

use anyhow::Result;
use itertools::Itertools;

use super::out::{self, BOLD, DIM, PLAIN};
use crate::adapter::Agent;
use crate::config::Env;
use crate::service::setup::standing::{Standing, standing};

pub fn run(env: &Env) -> Result<()> {
    let Standing { connected, inactive, others, gates, sessions, next } = standing(env)?;
    let titles = |agents: &[&Agent]| agents.iter().map(|agent| agent.title).join(", ");
    let waiting = sessions.iter().filter(|row| row.needs_user()).count();
    let lines = [
        (
            "Connected",
            if connected.is_empty() { "no agent".to_owned() } else { titles(&connected) },
        ),
        ("Not active", titles(&inactive)),
        ("Not connected", titles(&others)),
        ("Gates here", gates.to_string()),
        ("Sessions", format!("{} open, {waiting} waiting for you", sessions.len())),
    ];
    for (label, words) in lines.iter().filter(|(_, words)| !words.is_empty()) {
        out::wrapped((BOLD, &format!("{label:15}")), PLAIN, words);
    }
    say!();
    out::wrapped((BOLD, "Next: "), PLAIN, &next);
    out::styled(DIM, "`tenter --help` lists the commands.");
    Ok(())
}
