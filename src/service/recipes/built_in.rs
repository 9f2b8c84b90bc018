//! The recipes that ship with Tenter: each folder of `recipes/`.

use std::path::Path;
use std::sync::LazyLock;

use include_dir::{Dir, include_dir};

use super::{Recipe, script_name};
use crate::hooks::tree::trust::{Snapshot, is_leftover};
use crate::problem::Problem;
use crate::text;

static FOLDER: Dir = include_dir!("$CARGO_MANIFEST_DIR/recipes");

pub static ALL: LazyLock<Vec<Recipe>> = LazyLock::new(|| FOLDER.dirs().map(read).collect());

fn read(root: &Dir) -> Recipe {
    let (mut files, mut folders) = (Snapshot::default(), vec![root]);
    while let Some(folder) = folders.pop() {
        folders.extend(folder.dirs());
        for file in folder.files() {
            if is_leftover(&file.path().file_name().unwrap_or_default().to_string_lossy()) {
                continue;
            }
            let inside = file.path().strip_prefix(root.path()).unwrap_or(file.path());
            files.insert(inside, file.contents().to_vec(), file.contents().starts_with(b"#!"));
        }
    }
    Recipe { name: root.path().display().to_string(), files, mark: None }
}

/// The lines of `released.txt`: a release, a recipe, a path and a hash.
pub(super) fn released() -> impl Iterator<Item = [&'static str; 4]> {
    let list = FOLDER.get_file("released.txt").and_then(|file| file.contents_utf8());
    let rows = list.unwrap_or_default().lines().filter(|line| !line.starts_with('#'));
    rows.filter_map(|row| row.split(' ').collect::<Vec<_>>().try_into().ok())
}

pub fn find(name: &str) -> Result<Recipe, Problem> {
    ALL.iter().find(|recipe| recipe.name == name).cloned().ok_or_else(|| {
        let names = || ALL.iter().map(|recipe| recipe.name.as_str());
        let by_part = || names().find(|known| known.split('-').any(|part| part == name));
        let hint = match text::closest(name, names()).or_else(by_part) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => "`tenter recipe list` shows them all".to_owned(),
        };
        Problem::usage(format!("there is no recipe `{}`", text::one_line(name, 80)), hint)
    })
}

/// Any recipe's script, by its own name or its path in a tree.
pub fn script(name: &str) -> Option<&'static [u8]> {
    let mut scripts = ALL.iter().flat_map(|recipe| recipe.files.files());
    let found = scripts.find(|(path, ..)| script_name(path) == name || *path == Path::new(name));
    found.map(|(_, script, _)| script)
}
