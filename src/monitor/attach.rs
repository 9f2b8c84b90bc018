//! Decides which session a terminal shows. A pane is attached only where that is verified.

use std::path::Path;
use std::time::Duration;

use itertools::Itertools;

use super::{AgentPane, Monitor};
use crate::event::Time;
use crate::facts::secrets::MARK;
use crate::os::process::{Process, ProcessId};
use crate::store::{Cache, Pane, Record};

/// An agent that has ended its session is about to exit, or to start the next one.
const BETWEEN_SESSIONS: Duration = Duration::from_secs(5);
/// How soon after a prompt a terminal must show it, when other terminals cannot be compared.
const ECHO_WINDOW: Duration = Duration::from_secs(3);
/// How many processes may stand between a terminal's agent and the one that runs its session.
const MAX_DEPTH: usize = 12;

/// The processes from `process` up to the terminal's agent, if it is a part of that agent: one of
/// its helpers, or what a wrapper has started. An agent that a tool starts has no terminal, or one
/// that the agent above it keeps to itself.
fn path_to_lead(terminal: &AgentPane, process: Process) -> Option<Vec<Process>> {
    let lead = &terminal.lead;
    let lineage = process.lineage().take(MAX_DEPTH);
    let path: Vec<Process> = lineage.take_while_inclusive(|step| step.id != lead.id).collect();
    let (own, top) = (path.first()?, path.last().filter(|top| top.id == lead.id)?);
    let is_part = own.id == top.id
        || (own.is_in_front() && (own.keyboard() == top.keyboard() || top.is_shell(&top.args())));
    is_part.then_some(path)
}

fn is_in(record: &Record, terminal: &AgentPane) -> bool {
    record.pane.as_ref().is_some_and(|pane| {
        pane.is(&terminal.pane) && pane.lead.is_none_or(|lead| lead == terminal.lead.id)
    })
}

/// Whether the terminal shows this session of a shared server: by its id, else by its last prompt.
fn shows(terminal: &AgentPane, record: &Record) -> bool {
    const ID_IN_TITLE: usize = 24;
    let id = record.session_id.as_ref().and_then(|id| id.get(..ID_IN_TITLE));
    let by_id = id.is_some_and(|id| terminal.title.contains(id));
    let by_prompt = |(prompt, _): &(String, Time)| {
        // Its start must do where it was cut, or has a secret that the screen shows.
        let start = prompt.split(MARK).next().unwrap_or_default().trim_end_matches('…');
        let is_echo = |line: &str| {
            let words = line.split_whitespace().join(" ");
            let after_mark =
                words.split_once(' ').filter(|(mark, _)| !mark.contains(char::is_alphanumeric));
            after_mark.is_some_and(|(_, said)| {
                said == prompt || (start != prompt && !start.is_empty() && said.starts_with(start))
            })
        };
        terminal.screen.lines().any(is_echo)
            && terminal.lead.cwd() == Some(crate::os::files::resolve(Path::new(&record.cwd)))
    };
    record.agent.as_ref() == Some(&terminal.agent)
        && (by_id || record.prompt.as_ref().is_some_and(by_prompt))
}

impl Monitor<'_> {
    /// `alone` is set if there may be other terminals, which cannot be seen from here.
    pub(super) fn update_from(&mut self, cache: &mut Cache, terminals: &[AgentPane], alone: bool) {
        self.adopt(cache, terminals, alone);
        self.attach_own(cache, terminals);
        self.attach_served(cache, terminals, alone);
        self.merge_bound(cache);
        for terminal in terminals {
            let Some(record) = self.record_in(cache, terminal) else { continue };
            if let Some(evidence) = self.evidence(&record, Some(terminal)) {
                self.present(cache, &record, &evidence);
            }
            self.follow_dialog(cache, &record, terminal);
        }
    }

    /// Sessions that run in the terminal's own processes.
    fn attach_own(&self, cache: &mut Cache, terminals: &[AgentPane]) {
        let recent = cache.records().filter(|record| {
            record.is_live() || Time::now().since(record.session.since()) < BETWEEN_SESSIONS
        });
        let loose = recent.filter(|record| {
            record.is_local(&self.host)
                && !record.served
                && !record.nested
                && record.lead().is_none()
        });
        let mut found = Vec::new();
        for (record, process) in loose.filter_map(|record| Some((record, record.find_agent()?))) {
            let mut fitting =
                terminals.iter().filter(|terminal| record.agent.as_ref() == Some(&terminal.agent));
            let with_path = |terminal| Some((terminal, path_to_lead(terminal, process.clone())?));
            let Some((terminal, path)) = fitting.find_map(with_path) else { continue };
            let is_above = |other: &Record| {
                !other.is_stand_in() && path[1..].iter().any(|step| other.process == Some(step.id))
            };
            if !self.local(cache).any(is_above) {
                found.push((record.id.clone(), terminal.pane.clone()));
            }
        }
        self.attach(cache, found);
    }

    fn attach(&self, cache: &mut Cache, found: Vec<(String, Pane)>) {
        for (id, pane) in found {
            // A watcher outside this sandbox may have taken the session over meanwhile.
            cache.update(&id, |record| {
                if record.is_local(&self.host) {
                    record.pane = Some(pane);
                }
            });
        }
    }

    /// Sessions of a shared server, whose variables and ancestry lead to whoever started it.
    fn attach_served(&self, cache: &mut Cache, terminals: &[AgentPane], alone: bool) {
        let loose: Vec<&Record> =
            self.local(cache).filter(|record| record.served && record.pane.is_none()).collect();
        let fits = |terminal: &AgentPane, record: &Record| {
            let prompted = record.prompt.as_ref().map_or(record.touched, |(_, at)| *at);
            let is_taken = |other: &Record| {
                is_in(other, terminal)
                    && !other.is_stand_in()
                    && (!other.served || shows(terminal, other))
            };
            terminal.drawn.plus(ECHO_WINDOW) >= prompted
                && !(alone && Time::now().since(prompted) > ECHO_WINDOW)
                && shows(terminal, record)
                && !self.local(cache).any(is_taken)
        };
        let mut found = Vec::new();
        for record in &loose {
            if let Ok(terminal) = terminals.iter().filter(|it| fits(it, record)).exactly_one()
                && loose.iter().filter(|rival| fits(terminal, rival)).count() == 1
            {
                found.push((record.id.clone(), terminal.pane.clone()));
            }
        }
        self.attach(cache, found);
    }

    /// A pane that `notify` bound to a session before any of that session's hooks came.
    fn merge_bound(&self, cache: &mut Cache) {
        let bound =
            self.local(cache).filter(|record| record.is_stand_in() && record.session_id.is_some());
        let pairs = bound.filter_map(|pane| {
            let is_real =
                |real: &&Record| !real.is_stand_in() && real.session_id == pane.session_id;
            Some((pane.clone(), self.local(cache).find(is_real)?.id.clone()))
        });
        for (stand_in, id) in pairs.collect::<Vec<_>>() {
            cache.update(&id, |record| record.pane = record.pane.take().or(stand_in.pane));
            cache.replace(&stand_in.id, &id);
        }
    }

    /// The record that the terminal speaks for. A new one is stored only once something is known of
    /// it.
    fn record_in(&self, cache: &mut Cache, terminal: &AgentPane) -> Option<Record> {
        let mut inside: Vec<Record> =
            self.local(cache).filter(|record| is_in(record, terminal)).cloned().collect();
        inside.sort_by_key(|record| record.touched);
        let now = Time::now();
        let is_unplaced =
            |record: &Record| record.served && record.pane.is_none() && shows(terminal, record);
        let has_just_ended = |record: &Record| {
            !record.is_live()
                && record.pane.as_ref() == Some(&terminal.pane)
                && now.since(record.session.since()) < BETWEEN_SESSIONS
        };
        let is_watched_elsewhere = |record: &Record| {
            let is_lead = record.runs_in(terminal.lead.id) || is_in(record, terminal);
            record.is_live()
                && is_lead
                && !record.is_local(&self.host)
                && record.process.is_some_and(ProcessId::is_of_this_boot)
        };
        // The session in this terminal has a record, so a second one would count it twice.
        let counts = |it: &&Record| (it.is_live() && is_unplaced(it)) || has_just_ended(it);
        let counted = cache.records().find(counts).map(|record| record.id.clone());
        let (current, others) = match (inside.pop(), counted) {
            (Some(current), Some(real)) if current.is_stand_in() => {
                cache.replace(&current.id, &real);
                return None;
            }
            (Some(current), _) => (current, inside),
            (None, Some(_)) => return None,
            (None, None) if cache.records().any(is_watched_elsewhere) => return None,
            (None, None) => return Some(self.stand_in(terminal)),
        };
        for other in others {
            if other.is_stand_in() {
                if !current.has_status() {
                    cache.update(&current.id, |record| {
                        record.session.inherit_status(&other.session);
                        record.alerted = other.alerted;
                    });
                }
                cache.replace(&other.id, &current.id);
            } else if other.served {
                cache.update(&other.id, |record| (record.pane, record.prompt) = (None, None));
            } else if other.state().is_idle() || !self.settings.reports {
                cache.update(&other.id, |record| record.session.supersede(now));
            }
        }
        if current.pane.as_ref() != Some(&terminal.pane) {
            cache.update(&current.id, |record| {
                if record.is_local(&self.host) {
                    record.pane = Some(terminal.pane.clone());
                    record.agent.get_or_insert_with(|| terminal.agent.clone());
                    record.process.get_or_insert(terminal.lead.id);
                    record.namespace = Some(self.host.namespace);
                }
            });
        }
        cache.get(&current.id).cloned()
    }

    fn stand_in(&self, terminal: &AgentPane) -> Record {
        let lead = terminal.lead.id;
        let key = format!("{} {} {} {}", self.host.name, lead.boot, lead.pid, lead.started);
        Record {
            agent: Some(terminal.agent.clone()),
            cwd: terminal.lead.cwd().unwrap_or_default().to_string_lossy().into_owned(),
            process: Some(lead),
            pane: Some(terminal.pane.clone()),
            ..Record::on(&Record::id_of("process", &key), &self.host)
        }
    }
}
