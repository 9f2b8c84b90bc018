//! Runs an event's scripts, and logs them.

mod arguments;
mod checkout;
mod claude_script;
pub mod command_line;
mod filter;
mod gates;
mod job;
mod log;
pub mod log_reader;
mod output;
mod payload;
pub mod reply;
pub mod shorten;
pub mod supervisor;
mod trees;

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use serde_json::value::RawValue;

use super::tree::script::Script;
use super::tree::{Layout, Tree};
use crate::agents;
use crate::config::Env;
use crate::event::{Event, Failure, Mode, Run, Tool, Verdict};
use crate::facts::call::{self, Context};
use crate::facts::places::Places;
use crate::facts::programs::Programs;
use crate::facts::work::Record;
use crate::os::files;
use crate::os::scratch::Scratch;
use crate::problem::Problem;
use crate::text;

pub use arguments::{OCCASIONAL, PAYLOAD_VARIABLE};
pub use payload::{Given, Payload};

/// Lists the scripts that the running process descends from.
const CHAIN_VARIABLE: &str = "TENTER_CHAIN";

/// Whether this process was started, however indirectly, by a hook script.
pub fn is_inside_a_hook(env: &Env) -> bool {
    env.var_os(CHAIN_VARIABLE).is_some()
}

/// The scripts that one event has, in order.
#[derive(Debug, Default, Clone)]
pub struct Plan {
    pub gates: Vec<Script>,
    pub asyncs: Vec<Script>,
    /// Those in `all/`.
    pub catch_alls: Vec<Script>,
    pub skipped: Vec<Run>,
    /// What the user should know about the trees, once.
    pub notices: Vec<String>,
    /// The trees that have scripts for the event and await trust.
    pub untrusted: Vec<Tree>,
    /// Why gates that may exist cannot be asked.
    pub fault: Option<Failure>,
    /// The event with its shell line parsed, which is worth it only if there are scripts.
    described: Option<Event>,
    made: Option<SystemTime>,
    stamps: checkout::Stamps,
}

impl Plan {
    pub fn has_gates(&self) -> bool {
        !self.gates.is_empty() || self.fault.is_some()
    }

    /// The event's call, with its facts if there are scripts.
    pub fn tool<'a>(&'a self, event: &'a Event) -> Option<&'a Arc<Tool>> {
        self.described.as_ref().unwrap_or(event).tool()
    }

    pub fn is_empty(&self) -> bool {
        self.gates.is_empty() && self.asyncs.is_empty() && self.catch_alls.is_empty()
    }

    fn cannot_ask(&mut self, hook: &str, cause: &str) {
        let reason = format!("Tenter could not ask {hook}: {cause}");
        self.fault.get_or_insert(Failure {
            hook: hook.to_owned(),
            exit_code: None,
            reason,
            gate: None,
        });
    }

    /// Whether the gate with this identity would be asked, and the user may let a call past it.
    pub fn can_pass(&self, identity: &str) -> bool {
        self.gates.iter().any(|gate| gate.identity() == identity && !gate.options().is_final)
    }

    /// Leaves out the gates that the user has let this call past.
    pub fn pass(&mut self, identities: &[String]) {
        let passed = self
            .gates
            .extract_if(.., |gate| !identities.is_empty() && identities.contains(&gate.identity()));
        self.skipped.extend(passed.map(|gate| Run::skipped(&gate, "the user allowed this call")));
    }
}

/// Reads a call anew, with other arguments.
pub type Reread<'a> = &'a dyn Fn(&Tool, &RawValue) -> Tool;

/// Runs the scripts for the events of one message.
pub struct Runner<'a> {
    pub env: &'a Env,
    trees: Vec<Tree>,
    pub project: PathBuf,
    /// The agent's message is damaged, so no script may see it.
    pub damage: Option<&'a str>,
    pub reread: Option<Reread<'a>>,
    /// Whether a call that a gate asks about can wait for the user in this process.
    pub holds_asks: &'a dyn Fn() -> bool,
    /// The name of the one script that is to run.
    pub only: Option<&'a str>,
    /// Scripts that stand in for those of the trees, each with the sub-folders that narrow it.
    pub chosen: Option<Vec<(Script, Vec<String>)>>,
    /// Set where the trees are listed only once for each kind of tool, as in a replay.
    pub listed: Option<RefCell<HashMap<&'static str, Plan>>>,
    /// Gates on trial count like any other.
    pub ends_trials: bool,
    /// Who made what, for a script that asks what a call would lose.
    pub record: Box<dyn Record + 'a>,
    programs: OnceCell<Programs>,
    places: Places<'a>,
    /// Why trees may have been missed.
    notices: Vec<String>,
    /// The orders for the async scripts.
    batch: Option<Scratch>,
}

impl<'a> Runner<'a> {
    /// With the trees of the event's folder and of the folder where its session started.
    pub fn new(env: &'a Env, cwd: &Path, start: &Path) -> Self {
        let mut runner = Self::even_if_off(env, cwd, start);
        if env.is_off() {
            runner.switch_off();
        }
        runner
    }

    /// Empty while Tenter is off.
    pub fn trees(&self) -> &[Tree] {
        &self.trees
    }

    pub fn switch_off(&mut self) {
        self.trees.clear();
        self.notices.clear();
    }

    /// The call with its facts, as a script would get it.
    pub fn describe(&self, tool: &Arc<Tool>, cwd: &Path) -> Arc<Tool> {
        let programs = self.programs();
        let context = Context { places: &self.places, cwd, programs, record: None, has_run: None };
        if tool.facts.is_some() { tool.clone() } else { call::describe(tool, &context).into() }
    }

    /// The same with the facts that cost more, as far as the scripts of `plan` may want them.
    fn describe_for(&self, plan: &Plan, tool: &Tool, payload: &Payload) -> Tool {
        let has_run = matches!(payload.event, Event::ToolResult { .. });
        let mut scripts = plan.gates.iter().chain(&plan.asyncs).chain(&plan.catch_alls);
        let is_asked = !has_run && scripts.any(|script| script.may_use(&["loses", "LOSES"]));
        let (record, programs) = (is_asked.then_some(&*self.record), self.programs());
        let (places, cwd, has_run) = (&self.places, payload.cwd, Some(has_run));
        call::describe(tool, &Context { places, cwd, programs, record, has_run })
    }

    /// The user's own come first, and then those of the innermost project.
    fn programs(&self) -> &Programs {
        self.programs.get_or_init(|| {
            let (own, projects): (Vec<_>, Vec<_>) =
                self.trees.iter().partition(|it| it.layout == Layout::User);
            let trees = own.into_iter().chain(projects.into_iter().rev());
            let trees = trees.flat_map(|tree| [Some(tree), tree.in_the_main_worktree()]).flatten();
            let runs = |tree: &&Tree| tree.may_serve("_programs") && tree.may_run();
            Programs::of(trees.filter(runs).map(Tree::running_dir))
        })
    }

    pub fn even_if_off(env: &'a Env, cwd: &Path, start: &Path) -> Self {
        let (trees, project) = Tree::find_with_project(env, cwd, start);
        let agents = agents::ALL.iter().map(|agent| [agent.credentials, agent.hook_config]);
        let mut notices = Vec::new();
        if let Err(problem) = env.config_dir() {
            notices
                .push(format!("Tenter: your own hooks do not run, since {}.", problem.sentence()));
        }
        if cwd.to_string_lossy().contains('\u{fffd}') && !files::respell(cwd).exists() {
            let folder = text::path_line(cwd, 300);
            notices.push(format!(
                "Tenter: the gates in {folder} do not run, since its path is not UTF-8; rename it."
            ));
        }
        Self {
            env,
            trees,
            places: Places::new(env, project.clone(), agents.collect()),
            project,
            damage: None,
            notices,
            reread: None,
            holds_asks: &|| false,
            only: None,
            chosen: None,
            listed: None,
            ends_trials: false,
            record: Box::new(()),
            programs: OnceCell::new(),
            batch: None,
        }
    }

    pub fn plan(&self, payload: &Payload) -> Plan {
        self.plan_in(&self.trees, payload)
    }

    fn plan_in(&self, trees: &[Tree], payload: &Payload) -> Plan {
        let (made, list) = (Some(SystemTime::now()), || self.list(trees, payload));
        let listed = match self.listed.as_ref().zip(payload.tool()) {
            Some((all, tool)) => {
                all.borrow_mut().entry(tool.kind.name()).or_insert_with(list).clone()
            }
            None => list(),
        };
        let mut plan = Plan { made, ..listed };
        if let Some(tool) = payload.event.tool().filter(|_| !plan.is_empty()) {
            let event =
                payload::with_tool(payload.event, self.describe_for(&plan, tool, payload).into());
            self.drop_idle_gates(&mut plan, &Payload { event: &event, ..*payload });
            plan.described = Some(event);
            plan.notices.extend(self.programs().mistakes.iter().map(Problem::notice));
        }
        plan
    }

    /// The scripts of the event, before their filters are asked.
    fn list(&self, trees: &[Tree], payload: &Payload) -> Plan {
        let mut plan = Plan { notices: self.notices.clone(), ..Plan::default() };
        if let Some(chosen) = &self.chosen {
            let names = [payload.agent, payload.tool().map(|tool| tool.kind.name())];
            let applies =
                |folders: &[String]| folders.iter().all(|folder| names.contains(&Some(folder)));
            let scripts =
                chosen.iter().filter(|(_, folders)| applies(folders)).map(|it| it.0.clone());
            (plan.gates, plan.asyncs) = scripts.partition(|script| script.mode == Mode::Sync);
        } else {
            for tree in trees {
                self.add_tree(&mut plan, tree, payload);
            }
        }
        if let Some(chain) = self.env.var(CHAIN_VARIABLE) {
            for scripts in [&mut plan.gates, &mut plan.asyncs, &mut plan.catch_alls] {
                let ancestors = scripts.extract_if(.., |script| chain.contains(&script.identity()));
                plan.skipped.extend(ancestors.map(|script| {
                    Run::skipped(
                        &script,
                        "it would run again for an agent or event that it started",
                    )
                }));
            }
        }
        if let Some(name) = self.only {
            for scripts in [&mut plan.gates, &mut plan.asyncs, &mut plan.catch_alls] {
                scripts.retain(|script| script.goes_by(name));
            }
            plan.skipped.retain(|run| run.script.ends_with(name));
        }
        if let Some(damage) = self.damage {
            if let Some(name) =
                plan.gates.iter().find(|gate| !gate.options().on_trial).map(Script::name)
            {
                plan.cannot_ask(&name, damage);
            } else {
                plan.asyncs.append(&mut plan.gates);
            }
            let unusable = plan.asyncs.drain(..).chain(plan.catch_alls.drain(..));
            plan.skipped.extend(unusable.map(|script| Run::skipped(&script, damage)));
        }
        if trees.iter().any(Tree::is_live) {
            plan.stamps = checkout::stamps(&plan);
        }
        plan
    }

    /// Where no gate would start, the session need not be saved and unlocked for them.
    fn drop_idle_gates(&self, plan: &mut Plan, payload: &Payload) {
        for gate in &plan.gates {
            let mistake = gate.options().mistakes.first().cloned();
            plan.notices.extend(mistake.map(|mistake| mistake.about(gate.label()).notice()));
        }
        let skipped =
            |gate| filter::inputs(self, gate, payload).err().map(|skip| Run::of(gate, skip));
        if let Some(runs) = plan.gates.iter().map(skipped).collect::<Option<Vec<_>>>() {
            plan.gates.clear();
            plan.skipped.splice(..0, runs);
        }
    }

    /// Queues the async scripts that `verdict` leaves to run. [`Self::start_queued`] starts them.
    pub fn queue_async(&mut self, plan: &Plan, payload: &Payload, verdict: &Verdict) -> Vec<Run> {
        let event = payload::after(plan.described.as_ref().unwrap_or(payload.event), verdict);
        let payload = payload.about(&event, verdict);
        let mut runs = match verdict.failure {
            Some(_) => {
                plan.asyncs.iter().map(|script| Run::skipped(script, "a gate failed")).collect()
            }
            None => self.queue(&plan.asyncs, &payload),
        };
        runs.extend(self.queue(
            &plan.catch_alls,
            &Payload { verdict: Some(verdict.word()), verdict_reason: verdict.reason(), ..payload },
        ));
        runs
    }
}
