//! A session's turns: taking their checkpoints, showing what they changed, and undoing it.

pub mod diff;
pub mod record;
mod refusals;
pub mod undo;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::checkpoint::{Changes, Checkpoints, Turn};
use crate::config::Env;
use crate::os::files;
use crate::problem::Problem;
use crate::store::{Record, Store};
use crate::text::count;

/// One session, with the checkpoints of its project.
struct SessionTurns {
    id: String,

    checkpoints: Checkpoints,
}

fn folder_of(record: &Record) -> Option<PathBuf> {
    record.changes.as_ref().map(|changes| files::respell(Path::new(&changes.folder)))
}

fn no_checkpoint(whose: &str) -> Problem {
    let mend = "`tenter recipe add checkpoint` has one taken at each prompt and each end of a turn";
    Problem::new(format!("{whose} has no snapshot"), mend)
}

impl SessionTurns {
    /// Without a name, it is the session of this project that last worked, or was last undone.
    fn find(env: &Env, name: Option<&str>) -> Result<Self> {
        let store = Store::open(env)?;
        let named = name.map(|name| store.find(name));
        let root = named.as_ref().and_then(|record| folder_of(record.as_ref().ok()?)).or_else(|| {
            let cwd = files::resolve(&env.cwd().ok()?);
            cwd.ancestors().find(|folder| Checkpoints::exist(&store, folder)).map(Path::to_owned)
        });
        let checkpoints = root.map(|root| Checkpoints::open(env, &root)).transpose()?;
        let turns = checkpoints.iter().flat_map(|checkpoints| &checkpoints.turns);
        let id = match named {
            Some(Ok(record)) => record.id,
            // Turns can outlast their session's record.
            Some(Err(problem)) => {
                turns.map(|turn| &turn.session).find(|id| Some(id.as_str()) == name).ok_or(problem)?.clone()
            }
            None => {
                let latest = turns.max_by_key(|turn| {
                    (turn.is_partial, turn.began.max(turn.ended.max(turn.undone).unwrap_or_default()))
                });
                latest.ok_or_else(|| no_checkpoint("this project"))?.session.clone()
            }
        };
        let checkpoints =
            checkpoints.filter(|checkpoints| checkpoints.turns.iter().any(|turn| turn.session == id));
        let checkpoints = checkpoints.ok_or_else(|| no_checkpoint(&format!("session {id}")))?;
        Ok(Self { id, checkpoints })
    }

    /// Oldest first.
    fn turns(&self) -> impl DoubleEndedIterator<Item = &Turn> {
        self.checkpoints.turns.iter().filter(|turn| turn.session == self.id)
    }

    /// The last `number` that have not been undone, oldest first.
    fn last(&self, number: usize) -> Result<Vec<Turn>> {
        let standing: Vec<&Turn> =
            self.turns().filter(|turn| turn.undone.is_none() || turn.is_partial).collect();
        match standing.len() {
            0 => bail!(Problem::new(
                format!("each turn of session {} that has snapshots is undone", self.id),
                "`tenter undo --redo` brings the last one back"
            )),
            all if all < number => bail!(Problem::new(
                format!("session {} has snapshots of only {}", self.id, count(all, "turn")),
                format!("use --turns {all}")
            )),
            all => Ok(standing[all - number..].iter().copied().cloned().collect()),
        }
    }

    fn changes(&self, turn: &Turn) -> Result<Changes, Problem> {
        let missing = |what: &str, mend: &str| {
            Problem::new(
                format!("the snapshot {what} the turn of {} is missing", turn.began.local_text()),
                mend,
            )
        };
        let (before, after) = match (&turn.before, &turn.after) {
            (Some(before), Some(after)) => (before, after),
            (None, _) => return Err(missing("before", "`tenter logs` shows whether `checkpoint` ran")),
            (_, None) => return Err(missing("after", "`tenter logs` shows whether `checkpoint` ran")),
        };
        self.checkpoints.changes(before, after).map_err(|error| missing("of", &format!("{error:#}")))
    }
}
