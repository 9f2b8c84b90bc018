//! The agents, a folder for each.

use crate::adapter::Agent;
use crate::config::Env;
use crate::json::Object;
use crate::problem::Problem;
use crate::text;

/// What each `agent.toml` says, as the build script has written it.
#[allow(dead_code, clippy::needless_update, clippy::wildcard_imports, reason = "it is generated")]
mod described {
    use crate::adapter::census::{Census, Field, Samples, tool};
    use crate::adapter::dialect::{Dialect, HookEvent, Meaning, Quirk};
    use crate::adapter::{Abilities, Agent, Protocol, has_words};
    use crate::connect::{Version, command::Shell, hooks::Layout};
    use crate::event::{Accepts, ToolKind, WindowsShell};

    include!(concat!(env!("OUT_DIR"), "/agents.rs"));
}

macro_rules! register {
    ($($agent:ident),+) => {
        $(mod $agent;)+
        pub static ALL: &[&Agent] = &[$(&$agent::AGENT),+];
    };
}

register!(
    claude, codex, gemini, opencode, pi, omp, hermes, copilot, qwen, kimi, grok, kilo, droid,
    cursor
);

pub fn names() -> Vec<&'static str> {
    ALL.iter().map(|agent| agent.name).collect()
}

/// Who has sent a message that came through the entry of `owner`.
pub fn sender<'a>(owner: &'a Agent, message: &Object, env: &Env) -> &'a Agent {
    let has_sent = |agent: &&Agent| {
        text::lists(agent.borrows.0, owner.name) && (agent.borrows.1)(message, env)
    };
    ALL.iter().copied().find(has_sent).unwrap_or(owner)
}

pub fn find(name: &str) -> Result<&'static Agent, Problem> {
    ALL.iter().copied().find(|agent| agent.name == name).ok_or_else(|| {
        let hint = match text::closest(name, names()) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => format!("the agents are {}", names().join(", ")),
        };
        Problem::usage(format!("unknown agent {name:?}"), hint)
    })
}
