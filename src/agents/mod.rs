//! The agents, a folder for each.

use crate::adapter::Agent;
use crate::problem::Problem;
use crate::text;

macro_rules! register {
    ($($agent:ident),+) => {
        $(mod $agent;)+
        pub static ALL: &[&Agent] = &[$(&$agent::AGENT),+];
    };
}

register!(claude, codex, gemini, opencode, pi, omp, hermes);

pub fn names() -> Vec<&'static str> {
    ALL.iter().map(|agent| agent.name).collect()
}

pub fn find(name: &str) -> Result<&'static Agent, Problem> {
    ALL.iter().copied().find(|agent| agent.name == name).ok_or_else(|| {
        let guess =
            text::closest(name, names()).map(|meant| format!("did you mean `{meant}`? ")).unwrap_or_default();
        Problem::usage(
            format!("unknown agent {name:?}"),
            format!("{guess}the agents are {}", names().join(", ")),
        )
    })
}
