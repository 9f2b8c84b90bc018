//! Reads the logs of the trees that apply here.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;

use anyhow::Result;

use super::log;
use crate::config::Env;
use crate::hooks::tree::edit;
use crate::os::files;

pub fn paths(env: &Env, session: Option<&str>) -> Result<Vec<PathBuf>> {
    let projects = edit::project_trees(env)?
        .into_iter()
        .filter_map(|tree| tree.dir.parent().map(PathBuf::from));
    let bases = env.state_dir().map(PathBuf::from).into_iter().chain(projects);
    Ok(bases.flat_map(|base| log::find(&base, session)).collect())
}

#[derive(Default)]
pub struct LogReader {
    /// By each file's identity, which a rotation does not change.
    positions: HashMap<(u64, u64), u64>,
    /// How much of a log that is new to this reader is read.
    pub look_back: u64,
}

impl LogReader {
    /// The new whole lines of all logs, by time.
    pub fn read(&mut self, paths: &[PathBuf]) -> Vec<String> {
        let mut lines = Vec::new();
        for mut file in paths.iter().filter_map(|path| File::open(path).ok()) {
            let (Ok(metadata), Ok(identity)) = (file.metadata(), files::identity(&file)) else {
                continue;
            };
            let known = self.positions.get(&identity).copied();
            let known = known.filter(|position| *position <= metadata.len());
            let start = known.unwrap_or(metadata.len().saturating_sub(self.look_back));
            let mut bytes = Vec::new();
            let _ = file.seek(SeekFrom::Start(start)).and_then(|_| file.read_to_end(&mut bytes));
            bytes.truncate(bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1));
            self.positions.insert(identity, start + bytes.len() as u64);
            let cut_lines = usize::from(known.is_none() && start > 0);
            lines
                .extend(String::from_utf8_lossy(&bytes).lines().skip(cut_lines).map(str::to_owned));
        }
        lines.sort_by(|a, b| a.split(' ').next().cmp(&b.split(' ').next()));
        lines
    }
}

/// One line of a log: `TIME EVENT sync|async SCRIPT[PID] start|out|err|end: TEXT`.
#[derive(Debug, serde::Serialize)]
pub struct LogLine<'a> {
    pub time: &'a str,
    pub event: &'a str,
    pub mode: &'a str,
    pub script: &'a str,
    pub pid: Option<u32>,
    pub kind: &'a str,
    pub text: &'a str,
}

impl<'a> LogLine<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let mut words = line.splitn(4, ' ');
        let (time, event, mode, rest) =
            (words.next()?, words.next()?, words.next()?, words.next()?);
        let marks = ["start", "out", "err", "end"]
            .into_iter()
            .filter_map(|kind| Some((rest.find(&format!(" {kind}: "))?, kind)));
        let (at, kind) = marks.min()?;
        let numbered = rest[..at].strip_suffix(']').and_then(|who| who.rsplit_once('['));
        let (script, pid) =
            numbered.map_or((&rest[..at], None), |(script, pid)| (script, pid.parse().ok()));
        Some(Self { time, event, mode, script, pid, kind, text: &rest[at + kind.len() + 3..] })
    }
}
