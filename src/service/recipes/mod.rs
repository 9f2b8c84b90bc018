//! Copies recipes into a tree, and brings the copies up to date.

mod built_in;
mod origin;
mod update;

use std::path::PathBuf;

use anyhow::Result;

use crate::config::Env;
use crate::hooks::tree::{Tree, edit, recipes};
pub use origin::Mark;
use origin::{Fetched, Origin};

pub use update::{Update, updates};

/// A file that is about to be written into a tree.
pub struct NewFile {
    pub inside: PathBuf,
    pub content: Vec<u8>,
    pub is_executable: bool,
}

/// What one word of `recipe add` names.
pub struct Bundle {
    pub name: String,
    pub files: Vec<NewFile>,
    pub next_step: Option<&'static str>,
    fetched: Option<Fetched>,
    /// The built-in scripts that the copies stem from, once the files are written.
    bases: Vec<(&'static str, &'static str)>,
}

impl Bundle {
    fn named(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            files: Vec::new(),
            next_step: None,
            fetched: None,
            bases: Vec::new(),
        }
    }

    /// A built-in recipe, else a folder or a git URL.
    pub fn find(env: &Env, word: &str) -> Result<Self> {
        let origin = match (recipes::find(word), Origin::named(env, word)?) {
            (Ok(recipe), _) => {
                let file = |(path, script): &(&str, &str)| NewFile {
                    inside: path.into(),
                    content: (*script).into(),
                    is_executable: true,
                };
                let (files, next_step) =
                    (recipe.scripts.iter().map(file).collect(), recipe.next_step());
                return Ok(Self {
                    files,
                    next_step,
                    bases: recipe.scripts.to_vec(),
                    ..Self::named(word)
                });
            }
            (Err(_), Some(origin)) => origin,
            (Err(problem), None) => return Err(problem.into()),
        };
        let fetched = origin.fetch(None)?;
        let files = fetched
            .snapshot
            .files()
            .map(|(path, content, is_executable)| fetched.marked(path, content, is_executable));
        Ok(Self { files: files.collect(), fetched: Some(fetched), ..Self::named(&origin.public()) })
    }

    pub fn is_from_elsewhere(&self) -> bool {
        self.fetched.is_some()
    }

    pub fn check(&self, tree: &Tree, overwrite: bool) -> Result<()> {
        self.files.iter().try_for_each(|file| {
            edit::check_script(tree, &file.inside, &file.content, overwrite).map(drop)
        })
    }

    /// Returns the paths of the copies.
    pub fn write(&self, env: &Env, tree: &Tree, overwrite: bool) -> Result<Vec<PathBuf>> {
        self.fetched.iter().try_for_each(|fetched| fetched.remember(env))?;
        let write = |NewFile { inside, content, is_executable }: &NewFile| {
            edit::add_script(
                &tree.anew(env)?,
                inside,
                content,
                overwrite,
                if *is_executable { 0o755 } else { 0o644 },
            )
        };
        let written = self.files.iter().map(write).collect::<Result<_>>()?;
        // Without its base, an edited copy is only compared, and not merged.
        let _ = built_in::remember(env, tree, &self.bases);
        Ok(written)
    }
}
