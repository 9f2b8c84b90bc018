//! Finds the session whose shell tool runs this process.

use crate::config::Env;
use crate::monitor::RuleBook;
use crate::os::process::Process;
use crate::problem::Problem;
use crate::store::Record;

/// By ancestry, since pane variables are inherited by whatever an agent starts.
pub fn own_session<'a>(env: &Env, records: &'a [Record]) -> Result<&'a Record, Problem> {
    let unknown = |cause: &str| Problem::usage(cause, "name it with --session; `tenter status` lists them");
    let (book, host) = (RuleBook::load(env), env.host());
    let mut nearest_agent = None;
    for process in Process::of(std::process::id()).into_iter().flat_map(Process::lineage) {
        // Above an agent's own job lies whoever started it, which a nested agent must not pass for.
        if nearest_agent.is_some_and(|group| group != process.group) {
            break;
        }
        let runs_here =
            |record: &&Record| record.is_live() && record.host == host && record.process == Some(process.id);
        let hosted: Vec<&Record> = records.iter().filter(runs_here).collect();
        if !hosted.is_empty() {
            return choose(&hosted).ok_or_else(|| {
                unknown("this agent's process serves several sessions, and does not say which one is calling")
            });
        }
        if book.recognise(&process).is_some() {
            nearest_agent = Some(process.group);
        }
    }
    Err(unknown("this command does not run under an agent that Tenter knows, or a sandbox hides that agent"))
}

/// A shared server's session is known only where the agent hands its id to the tool, as Codex does.
fn choose<'a>(hosted: &[&'a Record]) -> Option<&'a Record> {
    let only = |test: &dyn Fn(&Record) -> bool| {
        let mut fitting = hosted.iter().copied().filter(|record| test(record));
        fitting.next().filter(|_| fitting.next().is_none())
    };
    let is_named = |record: &Record| {
        record.session_id.as_deref().is_some_and(|id| std::env::vars_os().any(|(_, value)| value == id))
    };
    only(&is_named)
        .or_else(|| only(&|record| !record.served))
        .or_else(|| only(&|record| !record.served && !record.state().is_idle()))
}
