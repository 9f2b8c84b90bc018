//! Which scripts a linked worktree has or once had. Those of the main worktree that it never had
//! run there too.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::git::Git;
use super::live::Site;
use super::{Snapshot, Trust, snapshot};
use crate::os::files;
use crate::stored;

const PREFIX: &str = "had-";

#[derive(Default, Serialize, Deserialize)]
pub struct Names {
    v: u32,
    /// Git is asked only once, so that no later commit switches a gate off.
    has_history: bool,
    paths: BTreeSet<String>,
}

/// The same whether the script is on or off.
fn name(path: &Path) -> String {
    path.iter().map(|part| part.to_string_lossy().trim_start_matches('_').to_owned()).join("/")
}

impl Names {
    pub fn has(&self, path: &Path) -> bool {
        self.paths.contains(&name(path))
    }
}

impl Trust {
    /// A worktree that takes the path of a removed one starts anew.
    fn stored_names(&self, dir: &Path) -> Names {
        let file = self.file_about(dir, PREFIX);
        let made = dir.ancestors().find_map(|folder| files::modified(&folder.join(".git")));
        stored::read(&file)
            .filter(|_| files::modified(&file) >= made)
            .unwrap_or(Names { v: stored::VERSION, ..Names::default() })
    }

    /// `running` contains the version that runs at `site`.
    pub fn names_at(&self, site: Site, running: &Path) -> Names {
        let mut had = self.stored_names(site.dir);
        if !had.has_history {
            had.paths
                .extend(Git::of(site).iter().flat_map(Git::paths_ever).map(|path| name(&path)));
            had.has_history = true;
            // Without the note, git is asked again.
            let _ = self.keep_names(site.dir, &had);
        }
        // A script that is missed here runs twice rather than not at all.
        let _ = snapshot::walk_all(running, |path, _| {
            had.paths.insert(name(path));
            Ok(())
        });
        had
    }

    pub(super) fn note_names(&self, dir: &Path, running: &Snapshot) -> Result<()> {
        if dir == self.identity {
            return Ok(());
        }
        let mut had = self.stored_names(dir);
        had.paths.extend(running.files().map(|(path, ..)| name(path)));
        self.keep_names(dir, &had)
    }

    fn keep_names(&self, dir: &Path, had: &Names) -> Result<()> {
        files::write_private(&self.file_about(dir, PREFIX), &serde_json::to_vec(had)?)
    }
}
