use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::out::{self, BAD, DIM, GOOD, PLAIN, WARN, paint};
use super::project;
use crate::config::Env;
use crate::hooks::log;
use crate::store::Shelf;

const FOLLOW_PAUSE: Duration = Duration::from_millis(100);

/// Show what scripts printed and how they ended, for this project and your own tree
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter logs -f")]
pub struct Args {
    /// Keep printing new lines
    #[arg(short, long)]
    follow: bool,
    /// How many lines to start with
    #[arg(short = 'n', long, default_value_t = 50)]
    lines: usize,
    /// Only this session's lines
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Print each line as a JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(env: &Env, args: &Args) -> Result<()> {
    let known = args.session.as_deref().and_then(|name| Shelf::open(env).ok()?.find(name).ok()?.session);
    let session = known.as_deref().or(args.session.as_deref());
    let mut reader =
        Reader { positions: HashMap::new(), look_back: (args.lines as u64).saturating_mul(2000) };
    let lines = reader.read(&paths(env, session)?);
    lines[lines.len().saturating_sub(args.lines)..].iter().for_each(|line| print(line, args.json));
    if lines.is_empty() && !args.follow && !args.json {
        say!("No script has run here yet.");
    }
    reader.look_back = u64::MAX;
    if args.follow {
        loop {
            std::thread::sleep(FOLLOW_PAUSE);
            reader.read(&paths(env, session)?).iter().for_each(|line| print(line, args.json));
        }
    }
    Ok(())
}

fn paths(env: &Env, session: Option<&str>) -> Result<Vec<PathBuf>> {
    let projects =
        project::project_trees(env)?.into_iter().filter_map(|tree| tree.dir.parent().map(PathBuf::from));
    Ok(env
        .state_dir()
        .map(PathBuf::from)
        .into_iter()
        .chain(projects)
        .flat_map(|base| log::find(&base, session))
        .collect())
}

struct Reader {
    /// By inode, which a rotation does not change.
    positions: HashMap<u64, u64>,
    /// How much of a log that is new to this reader is read.
    look_back: u64,
}

impl Reader {
    /// The new whole lines of all logs, by time.
    fn read(&mut self, paths: &[PathBuf]) -> Vec<String> {
        let mut lines = Vec::new();
        for mut file in paths.iter().filter_map(|path| File::open(path).ok()) {
            let Ok(metadata) = file.metadata() else { continue };
            let known =
                self.positions.get(&metadata.ino()).copied().filter(|position| *position <= metadata.len());
            let start = known.unwrap_or(metadata.len().saturating_sub(self.look_back));
            let mut bytes = Vec::new();
            let _ = file.seek(SeekFrom::Start(start)).and_then(|_| file.read_to_end(&mut bytes));
            bytes.truncate(bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1));
            self.positions.insert(metadata.ino(), start + bytes.len() as u64);
            lines.extend(
                String::from_utf8_lossy(&bytes)
                    .lines()
                    .skip(usize::from(known.is_none() && start > 0))
                    .map(str::to_owned),
            );
        }
        lines.sort_by(|a, b| a.split(' ').next().cmp(&b.split(' ').next()));
        lines
    }
}

fn print(line: &str, as_json: bool) {
    let Some(entry) = log::Entry::parse(line) else {
        return if as_json {
            out::json_line(&json!({"text": line}));
        } else {
            say!("{}", paint(PLAIN, line));
        };
    };
    if as_json {
        return out::json_line(&entry);
    }
    let style = match entry.kind {
        "start" => DIM,
        "err" => WARN,
        "end" if entry.text.starts_with("exit 0") => GOOD,
        "end" => BAD,
        _ => PLAIN,
    };
    let who = &line[entry.time.len()..line.len() - entry.text.len()];
    say!("{}{}{}", paint(DIM, entry.time), paint(PLAIN, who), paint(style, entry.text));
}
