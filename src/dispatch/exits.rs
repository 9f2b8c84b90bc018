//! The end of a turn under an agent that exits before it has told its hooks.
//!
//! Whoever outlives the agent reports that end: `tenter run`, which can also send the agent back,
//! or else a process that the prompt's hook leaves behind.

use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use super::Dispatcher;
use super::hook::{Via, respond};
use crate::adapter::Agent;
use crate::agents;
use crate::config::Env;
use crate::event::{Answer, Decision, Event, Report};
use crate::os::process::Process;
use crate::os::spawn;
use crate::store::{Record, Store};

/// The hidden command of the process that is left behind. Its argument is the record's id.
pub const COMMAND: &str = "await-exit";
/// `tenter run` names an empty file here, into which the first prompt's hook writes its record's
/// id. An agent that is started by that one inherits the variable, and finds the file taken.
pub const AWAITED: &str = "TENTER_AWAITED";

/// A session that `tenter run` resumes with a gate's reason goes on with its turn.
pub(super) fn pass_over_a_restart(env: &Env, id: &str, reports: &mut Vec<Report>) {
    let Some(file) = env.var_os(AWAITED) else { return };
    for report in reports {
        if matches!(report, Report::Started { .. } | Report::Prompt { .. })
            && fs::read_to_string(&file).is_ok_and(|awaited| awaited == id)
        {
            *report = Report::Working;
        }
    }
}

/// Whether `tenter run` waits for this session.
fn claim(file: &Path, id: &str) -> bool {
    let take = |awaited: &str| awaited.is_empty() && fs::write(file, id).is_ok();
    fs::read_to_string(file).is_ok_and(|awaited| awaited == id || take(&awaited))
}

impl Dispatcher<'_> {
    /// Finds someone to report the end of a run that will exit early. Where a gate could not hold
    /// then, it refuses the prompt and returns false.
    pub(super) fn see_to_the_end(&mut self, env: &Env, agent: &Agent) -> bool {
        let id = self.open.record.id.clone();
        if env.var_os(AWAITED).is_some_and(|file| claim(file.as_ref(), &id)) {
            return true;
        }
        // Unsure, so that a gate with a filter counts too.
        let (message, unsure) = (String::new(), Some("the turn has not begun".to_owned()));
        let end = Event::AgentComplete { message, paths: Vec::new(), attempt: 1, unsure };
        if self.plan(&end).has_gates() {
            let reason = format!(
                "Tenter: without its UI, this version of {} exits before the `agent_complete` \
                 gates can run. To make them run, put `tenter run` before the command.",
                agent.title
            );
            self.answer.decision = Decision::Block(reason);
            return false;
        }
        if let Err(error) = spawn::own_command(None)
            .and_then(|mut own| spawn::detached(own.args([COMMAND, &id]).stdin(Stdio::null())))
        {
            self.open.note(|line| line.fault = Some(format!("cannot await the exit: {error}")));
        }
        true
    }
}

/// Reports the ends once the session's process is gone.
pub fn await_exit(env: &Env, id: &str) -> Option<()> {
    // The hook that started this process has the lock until it has saved the record.
    let store = Store::open(env).ok()?;
    store.update(id, |_| ()).ok()?;
    let process = store.get(id)?.own_process()?;
    while process.is_alive() {
        std::thread::sleep(Duration::from_millis(50));
    }
    report_ends(env, id, false).map(drop)
}

/// Fires what the agent has left out. Returns the record, and the answer to the turn's end.
pub fn report_ends(env: &Env, id: &str, can_resume: bool) -> Option<(Record, Answer)> {
    let store = Store::open(env).ok()?;
    let record = store.get(id)?;
    let agent = agents::find(record.agent.as_deref()?).ok()?;
    // The session lasts as long as its gates, or the daemon would take it for ended.
    let own = Process::of(std::process::id()).map(|own| own.id);
    let _ = store.update(id, |record| record.process = own.or(record.process));
    let (session, mut answer) = (record.session_id.as_deref()?, Answer::default());
    for message in (agent.early_exit?.ends)((session, &record.cwd), &record.memory, can_resume) {
        let response = respond(env, agent, &message, Via::Hook("user"), None, &|_, _| Box::new(()));
        answer = response.given;
    }
    Some((record, answer))
}
