//! `tenter doctor --prove`: runs the user's own agent against the scripted model, and sees by the
//! effects whether gates hold.

mod checks;
mod plan;
mod settings;
mod stage;

use std::path::PathBuf;

use anyhow::{Result, bail};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::setup::connections;
use crate::adapter::Agent;
use crate::config::Env;
use crate::connect::Version;
use crate::os::child::Exit;
use crate::os::files;
use crate::problem::Problem;
use crate::{stored, text};
use plan::Plan;
use stage::{Ran, Stage};

pub use checks::{Check, Outcome};
pub use stage::Interrupted;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    Holds,
    CannotBeProved,
    Fails,
}

#[derive(Default)]
pub struct Proof {
    pub version: Option<Version>,
    pub outcomes: Vec<(&'static Check, Outcome)>,
    /// Why some checks could not be made.
    pub obstacle: Option<Problem>,
}

/// What `doctor` knows of an agent's last proof.
#[derive(Serialize, Deserialize)]
pub struct LastProof {
    v: u32,
    pub version: Option<String>,
    pub standing: Standing,
    pub failed: Vec<String>,
}

impl LastProof {
    fn path(env: &Env, agent: &Agent) -> Result<PathBuf> {
        Ok(env.state_dir()?.join(format!("proofs/{}.json", agent.name)))
    }

    pub fn of(env: &Env, agent: &Agent) -> Option<Self> {
        stored::read(&Self::path(env, agent).ok()?)
    }
}

/// The agents in `names`, else those that are installed and connected.
pub fn chosen(env: &Env, names: &[String]) -> Result<Vec<&'static Agent>> {
    let mut agents = connections::named_or_installed(env, names)?;
    if names.is_empty() {
        let connected = connections::connected_agents(env)?;
        agents.retain(|agent| connected.iter().any(|other| other.name == agent.name));
    }
    if agents.is_empty() {
        bail!(Problem::new("no installed agent is connected", "run `tenter connect`"));
    }
    Ok(agents)
}

/// Fails only if it is [`Interrupted`], which happens once `goes_on` says no.
pub fn prove(env: &Env, agent: &Agent, goes_on: &(dyn Fn() -> bool + Sync)) -> Result<Proof> {
    let mut proof = Proof::default();
    match proof.make(env, agent, goes_on) {
        Err(error) if error.is::<Interrupted>() => return Err(error),
        made => proof.obstacle = made.err().map(|error| Problem::of(&error, "")),
    }
    let why = proof.obstacle.as_ref().map(|problem| problem.cause.clone()).unwrap_or_default();
    let outcome = |check: &'static Check| {
        let made = proof.outcomes.iter().find(|(other, _)| other.name == check.name);
        made.cloned().unwrap_or_else(|| (check, Outcome::Unknown(why.clone())))
    };
    proof.outcomes = checks::ALL.iter().map(outcome).collect();
    Ok(proof)
}

impl Proof {
    pub fn standing(&self) -> Standing {
        let standing = |(_, outcome): &(_, Outcome)| match outcome {
            Outcome::Holds | Outcome::NotCovered(_) => Standing::Holds,
            Outcome::Unknown(_) => Standing::CannotBeProved,
            Outcome::Fails(_) => Standing::Fails,
        };
        self.outcomes.iter().map(standing).max().unwrap_or(Standing::CannotBeProved)
    }

    pub fn save(&self, env: &Env, agent: &Agent) -> Result<()> {
        let failed = self.outcomes.iter().filter(|(_, outcome)| outcome.holds() == Some(false));
        let last = LastProof {
            v: stored::VERSION,
            version: self.version.map(|version| version.to_string()),
            standing: self.standing(),
            failed: failed.map(|(check, _)| check.name.to_owned()).collect(),
        };
        files::write_private(&LastProof::path(env, agent)?, &serde_json::to_vec(&last)?)
    }

    fn make(
        &mut self,
        env: &Env,
        agent: &Agent,
        goes_on: &(dyn Fn() -> bool + Sync),
    ) -> Result<()> {
        let plan = Plan::of(agent)?;
        let stage = Stage::new(env, agent, &plan)?;
        self.version =
            Version::find_in(&stage.run(&stage.program, &["--version"], goes_on)?.printed);
        if let Some(problem) = plan.managed_model(env) {
            bail!(problem);
        }

        let mut covered = Vec::new();
        for check in &checks::ALL {
            let unable = (!check.is_for(agent)).then_some("this agent's hooks cannot do that");
            match plan.lacks.get(check.name).map(String::as_str).or(unable) {
                Some(why) => self.outcomes.push((check, Outcome::NotCovered(why.to_owned()))),
                None => covered.push(check),
            }
        }
        // A run takes seconds, so the checks share one where they can.
        let is_alone = |check: &&Check| check.name == checks::PROMPT || check.name == plan.alone;
        let (alone, together): (Vec<_>, Vec<_>) = covered.into_iter().partition(is_alone);
        let args = plan.windows_args.as_ref().filter(|_| cfg!(windows)).unwrap_or(&plan.args);
        // An agent that exits before its hooks hear the turn's end has that gate held by `run`.
        let binary = env.binary()?;
        let needs_run = agent.early_exit.is_some() && agent.site(env, &binary, None).is_working();
        for checks in [&together[..]].into_iter().chain(alone.chunks(1)) {
            // An agent may rewrite or remove its settings as it starts.
            settings::copy(env, agent, &plan, &stage)?;
            let prompt = checks::prepare(&stage, agent, checks)?;
            let (program, before) = if needs_run && checks[0].name == checks::END_OF_TURN {
                (&binary, &["run", agent.name][..])
            } else {
                (&stage.program, &[][..])
            };
            let words = before.iter().copied().chain(args.split_whitespace()).chain([&*prompt]);
            let ran = stage.run(program, &words.collect_vec(), goes_on)?;
            if !checks::has_reached_the_model(&stage) {
                bail!(ended(env, &ran, "before it had asked the proof's model"));
            }
            let outcomes = checks.iter().map(|check| (*check, check.judge(&stage))).collect_vec();
            // A refused prompt is an error to most agents.
            let is_cut_short = ran.exit != Exit::Code(0) && checks[0].name != checks::PROMPT;
            if is_cut_short && outcomes.iter().any(|(_, outcome)| *outcome != Outcome::Holds) {
                bail!(ended(env, &ran, "in the middle of its turn"));
            }
            self.outcomes.extend(outcomes);
        }
        Ok(())
    }
}

/// With the last that the agent printed.
fn ended(env: &Env, Ran { exit, printed }: &Ran, when: &str) -> Problem {
    let how = match exit {
        Exit::TimedOut(limit) => format!("was stopped after {}", text::short_duration(*limit)),
        _ => "ended".to_owned(),
    };
    let mut last = printed.lines().filter(|line| !line.trim().is_empty()).tail(3).join(" ");
    if let Some(home) = env.home().ok().filter(|home| home.parent().is_some()) {
        last = last.replace(&*home.to_string_lossy(), "~");
    }
    let said = if last.is_empty() { last } else { format!(": {}", text::one_line(&last, 400)) };
    let hint = "the proof starts it with an empty home and without your variables; if you use a \
        wrapper, it may need them";
    Problem::new(format!("it {how} {when}{said}"), hint)
}
