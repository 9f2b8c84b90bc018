//! Who runs this process: the user, or a session's shell tool.

use itertools::Itertools;

use crate::agents;
use crate::config::{Env, SELF_NAME, USER_ONLY};
use crate::hooks::run::supervisor;
use crate::monitor::RuleBook;
use crate::os::process::Process;
use crate::problem::Problem;
use crate::store::{Record, Store};

/// Refuses `command`, such as `tenter trust`, to a model if it is one of [`USER_ONLY`]. A hook
/// script is the user's own. This is a guard rail: the model could edit the state.
pub fn permit(env: &Env, command: &str) -> Result<(), Problem> {
    let Some((_, what)) = USER_ONLY.iter().find(|(name, _)| *name == command) else {
        return Ok(());
    };
    let Some(agent) = agent_above(env) else { return Ok(()) };
    let cause = format!("{what} is the user's decision, and this command runs below {agent}");
    Err(Problem::new(cause, "the user can run it in a terminal of their own"))
}

/// The agent whose shell tool runs this process.
pub fn agent_above(env: &Env) -> Option<String> {
    let book = RuleBook::load(env);
    let records = Store::open(env).map(|store| store.current()).unwrap_or_default();
    let own = Process::of(std::process::id())?;
    let has_terminal = if cfg!(windows) { own.reads_keys() } else { own.terminal != 0 };
    for process in own.lineage().skip(1) {
        if runs_scripts(&process) {
            return None;
        }
        let is_its = |record: &&Record| record.runs_in(process.id);
        let known = records.iter().find(is_its).and_then(|record| record.agent.as_ref());
        if let Some(agent) = known.or_else(|| book.recognise(&process).map(|rules| &rules.agent)) {
            return Some(agent.clone());
        }
    }
    // A job in the background or in a sandbox has lost its ancestors. A user's shell may have
    // inherited the variable.
    let is_set = |variable: &str| match variable.split_once('=') {
        Some((name, value)) => env.var_os(name).is_some_and(|own| own == value),
        None => env.var_os(variable).is_some(),
    };
    let marked = agents::ALL.iter().find(|agent| agent.shell_variables.split(' ').all(is_set));
    marked.filter(|_| !has_terminal).map(|agent| agent.name.to_owned())
}

fn runs_scripts(process: &Process) -> bool {
    let args = process.args();
    let is_self = process.program_names(&args).iter().any(|name| name == SELF_NAME);
    is_self
        && args
            .get(1)
            .is_some_and(|word| ["hook", "daemon", supervisor::COMMAND].contains(&word.as_str()))
}

/// By ancestry, since pane variables are inherited by whatever an agent starts.
pub fn own_session<'a>(env: &Env, records: &'a [Record]) -> Result<&'a Record, Problem> {
    let unknown =
        |cause: &str| Problem::usage(cause, "name it with --session; `tenter status` lists them");
    let book = RuleBook::load(env);
    let mut nearest_agent = None;
    for process in Process::of(std::process::id()).into_iter().flat_map(Process::lineage) {
        // Above an agent's own job lies whoever started it, which a nested agent must not pass for.
        if nearest_agent.is_some_and(|group| group != process.group) {
            break;
        }
        let runs_here = |record: &&Record| record.is_live() && record.runs_in(process.id);
        let hosted: Vec<&Record> = records.iter().filter(runs_here).collect();
        if !hosted.is_empty() {
            let cause = "this agent's process serves several sessions, and does not say which one \
                is calling";
            return choose(&hosted).ok_or_else(|| unknown(cause));
        }
        if book.recognise(&process).is_some() {
            nearest_agent = Some(process.group);
        }
    }
    Err(unknown(
        "this command does not run under an agent that Tenter knows, or a sandbox hides that agent",
    ))
}

/// A shared server's session is known only where the agent hands its id to the tool, as Codex does.
fn choose<'a>(hosted: &[&'a Record]) -> Option<&'a Record> {
    let only = |test: &dyn Fn(&Record) -> bool| {
        hosted.iter().copied().filter(|record| test(record)).exactly_one().ok()
    };
    let is_named = |record: &Record| {
        record
            .session_id
            .as_deref()
            .is_some_and(|id| std::env::vars_os().any(|(_, value)| value == id))
    };
    only(&is_named)
        .or_else(|| only(&|record| !record.served))
        .or_else(|| only(&|record| !record.served && !record.state().is_idle()))
}
