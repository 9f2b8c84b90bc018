//! Turns a terminal's title, screen and reports into evidence, and gives it to the session.

use std::time::Duration;

use super::{AgentPane, Monitor};
use crate::config::Env;
use crate::event::{Evidence, Look, Route, Source, State, Time};
use crate::os::files;
use crate::os::process::Namespace;
use crate::session::weigh;
use crate::store::{Cache, Record};
use crate::terminal::dialogs::Dialog;
use crate::terminal::rules::{Rules, Sighting};
use crate::{agents, text};

/// The rules see this many bytes at the end of a status file.
const FILE_END: u64 = 128 << 10;

/// What was last read of one agent. The rules run again only when their text has changed.
#[derive(Debug, Default)]
pub struct Reading {
    /// For the file, the title and the screen: the text's fingerprint, and what it matched.
    pub matched: [Option<(u64, Option<Sighting>)>; 3],
    evidence: Option<Evidence>,
    drawn: Time,
    /// Since the last sweep.
    pub used: bool,
}

impl Reading {
    fn read(
        &mut self,
        rules: &Rules,
        terminal: Option<&AgentPane>,
        file: Option<&(String, Time)>,
        reports: bool,
        is_at_work: bool,
    ) -> Option<Evidence> {
        let texts = [
            file.map(|(text, _)| text),
            terminal.map(|terminal| &terminal.title),
            terminal.map(|terminal| &terminal.screen),
        ];
        let readers = [Rules::read_file, Rules::read_title, Rules::read_screen];
        for ((matched, text), reader) in self.matched.iter_mut().zip(texts).zip(readers) {
            let print = text::fingerprint(&text);
            if matched.as_ref().is_none_or(|(before, _)| *before != print) {
                *matched = Some((print, text.and_then(|text| reader(rules, text))));
            }
        }
        let changed =
            terminal.map(|terminal| terminal.drawn).max(file.map(|(_, written)| *written));
        self.drawn = self.drawn.max(changed.unwrap_or_default());
        let (now, drawn) = (Time::now(), self.drawn);
        let report = terminal.and_then(|terminal| terminal.report.clone()).filter(|_| reports);
        let matches = self.matched.iter().map(|matched| matched.as_ref()?.1.clone());
        let sightings = matches.chain([report]);
        let sources = [Source::File, Source::Title, Source::Screen, Source::Osc];
        let all = sightings.zip(sources).filter_map(|(sighting, source)| {
            let (look, detail) = sighting?;
            Some(Evidence { look, source, detail, since: now, drawn, no_turn: false })
        });
        let mut all: Vec<Evidence> = all.collect();
        let says_working = |source| {
            all.iter().position(|seen| seen.source == source && seen.look == Look::Working)
        };
        let spinner = says_working(Source::Title);
        let no_turn = (is_at_work || spinner.is_some())
            && says_working(Source::Screen).is_none()
            && terminal.is_some_and(|own| rules.shows_no_turn(&own.screen));
        if let Some(spinner) = spinner.filter(|_| no_turn) {
            all.remove(spinner);
        }
        let mut weighed = weigh(all);
        if let Some(evidence) = &mut weighed {
            evidence.no_turn = no_turn && spinner.is_none();
            // What has not changed since before the first look has lasted all that time.
            evidence.since = match &self.evidence {
                None => drawn.min(now),
                Some(before) if before.look == evidence.look => before.since,
                Some(_) => now,
            };
        }
        self.evidence.clone_from(&weighed);
        self.used = true;
        weighed
    }
}

/// The text of the file in which a session's agent keeps its status, and when it was written.
pub fn status_file(env: &Env, rules: &Rules, record: &Record) -> Option<(String, Time)> {
    let process = record.own_process().filter(|_| !record.served).or(record.lead())?;
    let path = rules.status_file(env, process.pid, record.session_id.as_deref())?;
    let age = files::modified(&path)?.duration_since(std::time::UNIX_EPOCH).ok()?;
    let written = Time::default().plus(age);
    // A log tells what has happened, not how things stand, so any later news outdates it.
    if rules.status_file_is_a_log() && written <= record.session.heard().max(record.session.since())
    {
        return None;
    }
    let end = files::read_tail(&path, FILE_END).ok()?;
    let text = String::from_utf8_lossy(&end).into_owned();
    // Agents in two sandboxes may have the same pid, and so the same file.
    let may_be_shared =
        record.inside.is_some() || record.namespace.is_some_and(|own| own != Namespace::FIRST);
    let named = may_be_shared.then(|| rules.session_in_file(&text)).flatten();
    let is_anothers =
        named.zip(record.session_id.as_ref()).is_some_and(|(named, own)| named != *own);
    (!is_anothers).then_some((text, written))
}

impl Monitor<'_> {
    pub(super) fn evidence(
        &mut self,
        record: &Record,
        terminal: Option<&AgentPane>,
    ) -> Option<Evidence> {
        let agent = terminal.map(|terminal| &terminal.agent).or(record.agent.as_ref())?;
        let (rules, reports) = (self.rules.of(agent)?, self.settings.reports);
        let file = reports.then(|| status_file(self.env, rules, record)).flatten();
        let key = terminal.map(|terminal| terminal.lead.id).or(record.process)?.pid;
        (terminal.is_some() || file.is_some()).then(|| {
            let reading = self.readings.entry(key).or_default();
            reading.read(rules, terminal, file.as_ref(), reports, record.state() == State::Working)
        })?
    }

    /// Gives `evidence` to a session once it has lasted long enough, or notes when that will be.
    pub(super) fn present(&mut self, cache: &mut Cache, record: &Record, evidence: &Evidence) {
        match record.session.wait_for(evidence, Time::now()) {
            None => {}
            Some(Duration::ZERO) => {
                let agent = record.agent.as_deref().and_then(|name| agents::find(name).ok());
                let omitted = agent.map(|agent| agent.abilities.derived).unwrap_or_default();
                let observe = |stored: &mut Record| {
                    // A hook that came while the terminal was read is the newer word.
                    if stored.session.heard() == record.session.heard() {
                        stored.session.observe(evidence, omitted, Time::now());
                    }
                };
                let _ = cache.upsert(record.clone(), observe);
            }
            Some(wait) => self.due = Some(self.due.map_or(wait, |due| due.min(wait))),
        }
    }

    /// Of several open requests, puts first the one that the terminal shows.
    pub(super) fn follow_dialog(&self, cache: &mut Cache, record: &Record, terminal: &AgentPane) {
        let by_keys = || record.session.requests().filter(|request| request.route != Route::Plugin);
        let rules = by_keys().nth(1).and(self.rules.of(&terminal.agent));
        let dialog = rules.and_then(|rules| Dialog::on(rules, &terminal.screen));
        let shown = dialog.and_then(|dialog| dialog.request_among(by_keys()));
        if let Some(shown) = shown.filter(|shown| by_keys().next() != Some(shown)) {
            cache.update(&record.id, |stored| {
                stored.session.bring_to_front(&shown.call_id, Time::now());
            });
        }
    }

    /// For the sessions that are in no terminal that can be read.
    pub(super) fn read_status_files(&mut self, cache: &mut Cache) {
        let is_unseen = |it: &&Record| !it.served && it.lead().is_none() && it.process.is_some();
        for record in self.local(cache).filter(is_unseen).cloned().collect::<Vec<_>>() {
            if let Some(evidence) = self.evidence(&record, None) {
                self.present(cache, &record, &evidence);
            }
        }
    }
}
