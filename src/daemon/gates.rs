//! Remembers each folder's count of gates until a file changes, for those who ask again and again.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use itertools::Itertools;

use crate::agents;
use crate::config::Env;
use crate::hooks::tree::Gates;
use crate::os::changes::Changes;
use crate::store::Row;

/// Nothing tells of what another machine changes on a shared disk.
const MAX_AGE: Duration = Duration::from_mins(1);
/// The caller counts the same folders now, and needs the cores for it.
const CALLERS_TURN: Duration = Duration::from_millis(100);
/// The key of the user's own tree. The others are folders.
const OWN: &str = "";

#[derive(Clone)]
pub struct Counts {
    env: Arc<Env>,
    known: Arc<Mutex<Known>>,
}

#[derive(Default)]
struct Known {
    changes: Changes,
    /// When they were counted, and how many each agent has. `None` if that may change unseen.
    counts: HashMap<String, (Instant, Option<Vec<usize>>)>,
}

impl Counts {
    pub fn new(env: &Env) -> Self {
        Self { env: env.clone().into(), known: Arc::default() }
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives the rows the counts that are known, and works out the others for the next time.
    pub fn fill(&self, rows: &mut [Row], config: &Path) {
        if !self.env.config_dir().is_ok_and(|own| own == config) {
            return;
        }
        let (Known { changes, counts }, now) = (&mut *self.known(), Instant::now());
        match changes.take() {
            Some(changed) => changed.iter().for_each(|key| _ = counts.remove(key)),
            None => counts.clear(),
        }
        counts.retain(|_, (counted, _)| now - *counted < MAX_AGE);
        for row in rows.iter_mut().filter(|row| row.gates.is_none()) {
            let agent = agents::ALL.iter().position(|it| row.agent.as_deref() == Some(it.name));
            let of = |key: &str| Some(counts.get(key)?.1.as_ref()?[agent?]);
            row.gates = of(OWN).zip(of(&row.cwd)).map(|(own, here)| own + here);
        }
        let keys = [OWN].into_iter().chain(rows.iter().map(|row| row.cwd.as_str()));
        let missing = keys.filter(|key| !counts.contains_key(*key)).unique();
        let (missing, this) = (missing.map(str::to_owned).collect_vec(), self.clone());
        if !missing.is_empty() && cfg!(target_os = "linux") {
            std::thread::spawn(move || {
                std::thread::sleep(CALLERS_TURN);
                for key in missing {
                    this.count(key);
                }
            });
        }
    }

    fn count(&self, key: String) {
        let Known { changes, counts } = &mut *self.known();
        counts.entry(key).or_insert_with_key(|key| {
            let folder = Some(Path::new(key)).filter(|_| key != OWN);
            let gates = Gates::followed(&self.env, folder, key, changes);
            let each =
                |gates: Gates| agents::ALL.iter().map(|it| gates.count(it, &it.events())).collect();
            (Instant::now(), gates.map(each))
        });
    }
}
