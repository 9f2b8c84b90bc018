//! Who and where a session is, as its hooks can tell.

use crate::adapter::{Agent, IN_EDITOR, Origin, subagents};
use crate::config::Env;
use crate::event::Report;
use crate::hooks::run;
use crate::json::Object;
use crate::os::host::Host;
use crate::os::process::{self, Process, ProcessId};
use crate::store::{OpenRecord, Record, Store};
use crate::text;

/// A shell and a helper process may stand between the agent and its hook. On Windows a shell has a
/// launcher too.
const CALLER_DEPTH: usize = if cfg!(windows) { 5 } else { 3 };
/// An agent may have a launcher and a wrapper above it, and then the relay of `tenter run`.
const MAX_ANCESTORS: usize = CALLER_DEPTH + 6;

/// Fills in the record. The process is looked up only when the caller is new.
pub fn introduce(
    env: &Env,
    agent: &Agent,
    record: &mut Record,
    origin: &Origin,
    reports: &[Report],
) {
    if origin.model.is_some() && origin.subagent.is_none() {
        record.model = origin.model.as_deref().map(|model| text::one_line(model, 200));
    }
    let starts = reports.iter().any(|report| matches!(report, Report::Started { .. }));
    let begins_turn = reports.iter().any(|report| matches!(report, Report::Prompt { .. }));
    let searches = starts || (begins_turn && record.process.is_none());
    let (caller, has_moved) = (process::parent_id(), env.host() != record.own_host());
    if caller == record.caller && !has_moved && !searches {
        return;
    }
    let found = by_name(agent, caller).or_else(|| searches.then(|| by_keyboard(caller))?);
    let process = found.as_ref().map(|(process, _)| *process);
    // A hook that outlives its agent has lost its parent, and must not make the session forget it.
    let is_other = process != record.own_process() && (process.is_some() || starts);
    if is_other {
        record.pane.take_if(|_| record.process.is_some());
        record.process = process;
    }
    if is_other || searches {
        let lineage = Process::of(caller).into_iter().flat_map(Process::lineage);
        record.ancestors = lineage.take(MAX_ANCESTORS).map(|process| process.id.pid).collect();
    }
    if is_other || (record.inside.is_none() && (has_moved || starts)) {
        record.move_to(&Host::own());
    } else if let Some(inside) = record.inside.as_mut().filter(|_| has_moved) {
        inside.host = env.host();
    }
    if found.as_ref().is_some_and(|(_, args)| (agent.is_in_editor)(args)) {
        record.memory.insert(IN_EDITOR.to_owned(), String::new());
    } else if starts {
        record.memory.remove(IN_EDITOR);
    }
    if found.is_some() || starts {
        record.served = found.is_some_and(|(_, args)| (agent.is_server)(&args));
    }
    record.caller = caller;
    record.agent = Some(agent.name.to_owned());
    record.session_id.clone_from(&origin.session);
    record.nested = run::is_inside_a_hook(env);
    record.tmux_hint = env.tmux_socket();
}

/// Names the top session in the origin of a subagent's message, if that names a subagent there.
pub fn find_root(store: &Store, agent: &Agent, origin: &mut Origin) {
    let Some(named) = origin.session.clone().filter(|_| origin.subagent.is_some()) else { return };
    if store.get(&Record::id_of(agent.name, &named)).is_none() {
        let is_root = |record: &Record| {
            record.agent.as_deref() == Some(agent.name)
                && subagents::has_started(&record.memory, &named)
        };
        origin.session = store
            .current()
            .into_iter()
            .find(is_root)
            .and_then(|root| root.session_id)
            .or(Some(named));
    }
}

/// Under an agent that hides its clears, a new session is one if its process has had another, now
/// at rest.
pub fn reveal_clear(agent: &Agent, open: &OpenRecord, reports: &mut Vec<Report>) {
    let is_fresh =
        matches!(reports.first(), Some(Report::Started { source }) if source == "startup");
    let (record, Some(store)) =
        (&open.record, open.store.filter(|_| agent.hides_clears && is_fresh))
    else {
        return;
    };
    let is_before = |other: &Record| {
        other.id != record.id
            && other.session_id.is_some()
            && other.own_process() == record.own_process()
            && !other.state().is_running()
    };
    if record.process.is_some() && !record.served && store.current().iter().any(is_before) {
        reports.splice(..1, Report::start("clear".to_owned()));
    }
}

/// With their arguments.
fn callers(caller: u32) -> impl Iterator<Item = (Process, Vec<String>)> {
    Process::of(caller).into_iter().flat_map(Process::lineage).take(CALLER_DEPTH).map(|process| {
        let args = process.args();
        (process, args)
    })
}

fn by_name(agent: &Agent, caller: u32) -> Option<(ProcessId, Vec<String>)> {
    let is_it = |(process, args): &(Process, Vec<String>)| {
        process.program_names(args).iter().any(|name| agent.is_process(name))
    };
    callers(caller).find(is_it).map(|(process, args)| (process.id, args))
}

/// Under any other name, an agent is the program that calls the hook and has a UI.
fn by_keyboard(caller: u32) -> Option<(ProcessId, Vec<String>)> {
    let runs_a_command = |process: &Process, args: &[String]| {
        process.is_shell(args) && (cfg!(windows) || args.iter().any(|word| word == "-c"))
    };
    let (process, args) = callers(caller).find(|(process, args)| !runs_a_command(process, args))?;
    (!process.is_shell(&args) && process.is_in_front() && process.reads_keys())
        .then_some((process.id, args))
}

/// What a session's process tells of who is there to be asked.
#[derive(Clone, Copy)]
pub struct Place {
    process: Option<ProcessId>,
    is_served: bool,
    pub is_in_editor: bool,
}

impl Place {
    pub fn of(record: &Record) -> Self {
        let is_in_editor = record.is_in_editor();
        Self { process: record.own_process(), is_served: record.served, is_in_editor }
    }

    /// An editor counts as a UI, and a shared server is taken to have one.
    pub fn has_ui(self, agent: &Agent, message: &Object) -> bool {
        let process = || Process::of(self.process?.pid);
        if self.is_in_editor {
            return process().is_some_and(|process| (agent.editor_asks)(&process.args()));
        }
        agent.protocol.has_ui(message).unwrap_or_else(|| {
            let process = process().filter(|process| self.is_served || process.reads_keys());
            (agent.has_ui)(process.map(|process| process.args()).as_deref())
        })
    }

    /// Whether its process is known, and no editor drives it.
    pub fn is_unattended(self) -> bool {
        !self.is_in_editor && self.process.is_some_and(ProcessId::is_alive)
    }
}
