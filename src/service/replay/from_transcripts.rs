//! A project's past calls, as the agents' own session files have them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::time::SystemTime;

use ignore::WalkBuilder;

use super::{Past, Then};
use crate::adapter::Agent;
use crate::adapter::transcripts::{Cursor, Transcripts, WrittenCall};
use crate::config::{Env, Repository};
use crate::dispatch::replay::PastCall;
use crate::event::Time;
use crate::json::Object;
use crate::os::files;
use crate::problem::Problem;
use crate::service::history::Project;
use crate::{agents, text};

struct Reader<'a> {
    env: &'a Env,
    root: &'a Path,
    project: Project<'a>,
    since: Time,
    calls: Vec<PastCall>,
    /// A forked session's file repeats the calls before the fork.
    seen: HashSet<(String, String, u64)>,
    /// By the cause: how many lines or files, and the first of them.
    unread: BTreeMap<(&'static str, String), (usize, String)>,
}

/// `history` tells what became of the calls that it has too.
pub(super) fn read(env: &Env, root: &Path, since: Time, history: &Past) -> Past {
    let (calls, seen, unread) = Default::default();
    let mut reader =
        Reader { env, root, project: Project::at(env, root), since, calls, seen, unread };
    for agent in agents::ALL {
        let Some(format) = &agent.transcripts else { continue };
        for folder in (format.folders)(env).into_iter().filter(|folder| folder.exists()) {
            let mut walk = WalkBuilder::new(&folder);
            for entry in walk.standard_filters(false).sort_by_file_name(Ord::cmp).build() {
                let path = entry.as_ref().map_or(&*folder, ignore::DirEntry::path).to_owned();
                let result = entry.map_err(io::Error::other);
                let result = result.and_then(|_| reader.read_file(agent, format, &path));
                if let Err(error) = result {
                    reader.note(("file", error.to_string()), || env.pretty(&path));
                }
            }
        }
    }
    let known = history
        .calls
        .iter()
        .filter_map(|(call, then)| Some(((call.agent.name, call.tool.id.clone()?), then)));
    let known: HashMap<_, &Then> = known.collect();
    let with_verdict = |call: PastCall| {
        let then = call.tool.id.clone().and_then(|id| known.get(&(call.agent.name, id)));
        (call, then.map_or_else(Then::default, |then| (*then).clone()))
    };
    let problem = |((noun, why), (number, first)): ((&str, String), (usize, String))| {
        Problem::new(
            format!("{} could not be read, such as {first}: {why}", text::count(number, noun)),
            "",
        )
    };
    reader.calls.sort_by_key(|call| call.time);
    Past {
        calls: reader.calls.into_iter().map(with_verdict).collect(),
        left_out: reader.unread.into_iter().map(problem).collect(),
    }
}

impl Reader<'_> {
    fn note(&mut self, cause: (&'static str, String), place: impl FnOnce() -> String) {
        self.unread.entry(cause).or_insert_with(|| (0, place())).0 += 1;
    }

    fn read_file(
        &mut self,
        agent: &'static Agent,
        format: &Transcripts,
        path: &Path,
    ) -> io::Result<()> {
        let name = path.to_string_lossy();
        if !name.contains(".jsonl") || !path.is_file() {
            return Ok(());
        }
        let changed = Time(0).plus(
            path.metadata()?.modified()?.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default(),
        );
        match path.extension().and_then(|ending| ending.to_str()) {
            _ if changed < self.since => return Ok(()),
            Some("jsonl") => {}
            Some("zst") => {
                return Err(io::Error::other("it is compressed; unpack it with `zstd -d`"));
            }
            _ => return Ok(()),
        }
        let (mut cursor, mut unread, mut has_started) = (Cursor::default(), Vec::new(), false);
        for (bytes, number) in BufReader::new(File::open(path)?).split(b'\n').zip(1..) {
            let bytes = bytes?;
            let text = text::decode(&bytes);
            let (line, flaw) = Object::salvage(&text);
            let calls = match flaw {
                _ if text.trim().is_empty() => continue,
                Some(_) => Err("it is not valid JSON"),
                None => (format.read)(&line, &mut cursor),
            };
            // A session belongs to the project in which it started.
            if let Some(start) = cursor.origin.cwd.as_deref().filter(|_| !has_started) {
                if !self.project.contains(start) && !self.is_a_plain_subfolder(start) {
                    return Ok(());
                }
                has_started = true;
            }
            let time = Time::parse(&line.text("timestamp")).unwrap_or(changed);
            match calls {
                _ if time < self.since => {}
                Ok(calls) if has_started || calls.is_empty() => {
                    for call in calls {
                        self.take(agent, &cursor, time, call);
                    }
                }
                Ok(_) => unread.push((number, "no line before it names the session's folder")),
                Err(why) => unread.push((number, why)),
            }
        }
        for (number, why) in unread {
            let place = format!("{}:{number}", self.env.pretty(path));
            self.note(("line", why.to_owned()), || place);
        }
        Ok(())
    }

    /// Outside a repository, nothing but its path ties a folder to the project.
    fn is_a_plain_subfolder(&self, folder: &str) -> bool {
        let folder = files::resolve(Path::new(folder));
        folder.starts_with(self.root) && Repository::of_project(self.env, &folder).is_none()
    }

    fn take(
        &mut self,
        agent: &'static Agent,
        Cursor { origin, .. }: &Cursor,
        time: Time,
        call: WrittenCall,
    ) {
        let WrittenCall { id, name, input, folder, language } = call;
        if id.clone().is_some_and(|id| {
            !self.seen.insert((id, name.clone(), text::fingerprint(&input.get())))
        }) {
            return;
        }
        let cwd =
            files::normalise(&Path::new(origin.cwd.as_deref().unwrap_or_default()).join(folder));
        let mut tool = agent.tool(self.env, &cwd, (id, name), Some(&input));
        if let Some((language, code)) = language.zip(tool.command.clone()) {
            tool.set_code(code, language);
        }
        let (session, subagent, model) =
            (origin.session.clone(), origin.subagent.clone(), origin.model.clone());
        self.calls.push(PastCall { agent, session, subagent, model, time, cwd, tool: tool.into() });
    }
}
