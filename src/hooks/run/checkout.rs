//! Git replaces a file by removing it and writing it anew. In between, a live tree lacks that gate
//! or has an empty one, so an event that passed during a checkout is looked at again.

use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use super::{Payload, Plan, Runner};
use crate::hooks::tree::Tree;
use crate::hooks::tree::script::Script;
use crate::hooks::tree::trust::LONGEST_CHECKOUT;
use crate::os::files;

/// Longer than a file's time can lag behind the clock.
const LAG: Duration = Duration::from_millis(50);

/// Each gate, with what tells a change to it if it runs from its own folder.
pub type Stamps = Vec<(PathBuf, Option<u64>)>;

pub fn stamps(plan: &Plan) -> Stamps {
    let own = |gate: &Script| (gate.tree == gate.source).then(|| gate.stamp()).flatten();
    plan.gates.iter().map(|gate| (gate.path.clone(), own(gate))).collect()
}

fn git_dirs(trees: &[Tree]) -> Vec<PathBuf> {
    trees.iter().flat_map(Tree::after_the_main_worktrees).filter_map(Tree::git_dir).collect()
}

impl Runner<'_> {
    /// The plan as it is once git is done, if git was at work since `plan` was made and changed its
    /// gates.
    pub fn after_a_checkout(&self, plan: &Plan, payload: &Payload) -> Option<Plan> {
        let folders = git_dirs(&self.trees);
        let is_locked = || {
            let mut locks =
                folders.iter().filter_map(|git| files::modified(&git.join("index.lock")));
            locks.any(|time| time.elapsed().unwrap_or_default() < LONGEST_CHECKOUT)
        };
        // Taking the lock and giving it up both change git's folder.
        let last_change = || folders.iter().filter_map(|git| files::modified(git)).max();
        let began = plan.made.unwrap_or(SystemTime::UNIX_EPOCH);
        if !is_locked() && last_change().is_none_or(|time| time + LAG < began) {
            return None;
        }
        let start = Instant::now();
        loop {
            let (before, was_locked) = (last_change(), is_locked());
            let trees: Vec<Tree> = self.trees.iter().map(Tree::unseen).collect();
            let now = self.plan_in(&trees, payload);
            // No checkout touches an approved copy.
            let is_steady = git_dirs(&trees).is_empty()
                || (!was_locked && !is_locked() && before == last_change());
            if is_steady || start.elapsed() > LONGEST_CHECKOUT {
                return (now.stamps != plan.stamps).then_some(now);
            }
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}
