//! Works out how the copies of recipes would change, keeping the user's edits.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::origin::{Mark, Origin};
use super::{Bundle, built_in};
use crate::config::Env;
use crate::hooks::tree::recipes;
use crate::hooks::tree::trust::Snapshot;
use crate::hooks::tree::{Access, Tree, edit};
use crate::problem::Problem;
use crate::text;

/// One recipe in one tree.
pub struct Update {
    pub tree: Tree,
    /// The files that change.
    pub bundle: Bundle,
    /// The files that stay as they are, each with the reason.
    pub left: Vec<Problem>,
    /// How those of them that cannot be merged differ from the new version.
    pub differences: String,
    /// Unedited scripts that the recipe no longer has, by their path in the tree.
    pub dropped: Vec<PathBuf>,
}

impl Update {
    pub(super) fn new(tree: &Tree, bundle: Bundle) -> Self {
        Self {
            tree: tree.clone(),
            bundle,
            left: Vec::new(),
            differences: String::new(),
            dropped: Vec::new(),
        }
    }

    /// Switches the dropped scripts off, and returns their paths.
    pub fn retire(&self, env: &Env) -> Result<Vec<PathBuf>> {
        let retire = |inside: &PathBuf| {
            edit::switch(&self.tree.anew(env)?, &self.tree.dir.join(inside), false)
        };
        self.dropped.iter().map(retire).collect()
    }
}

/// Those of the recipes here that go by `name`, or of all.
pub fn updates(env: &Env, name: Option<&str>) -> Result<Vec<Result<Update>>> {
    let mut updates = Vec::new();
    for tree in edit::trees(env)? {
        let copies = Snapshot::read(&tree.dir)
            .with_context(|| format!("cannot read {}", tree.dir.display()))?;
        let bases = built_in::kept_bases(env, &tree);
        let named =
            recipes::ALL.iter().filter(|recipe| name.is_none_or(|name| name == recipe.name));
        let mut found: Vec<_> = named
            .filter_map(|recipe| built_in::update(&tree, &copies, &bases, recipe))
            .map(Ok)
            .collect();
        let mut marks: BTreeMap<String, Vec<(&Path, Mark)>> = BTreeMap::new();
        for (path, mark) in
            copies.files().filter_map(|(path, copy, _)| Some((path, Mark::split(copy)?.0)))
        {
            marks.entry(mark.origin.clone()).or_default().push((path, mark));
        }
        marks.retain(|origin, marked| name.is_none_or(|name| is_called(env, origin, marked, name)));
        found.extend(marks.values().map(|marked| from_elsewhere(env, &tree, &copies, marked)));
        // What is merged gets approved, and so must hold nothing that awaits approval.
        match tree
            .obstacle(env)
            .filter(|_| !found.is_empty() && !matches!(tree.access(), Access::Own | Access::Live))
        {
            Some(problem) => updates.push(Err(problem.into())),
            None => updates.append(&mut found),
        }
    }
    if let Some(name) = name.filter(|_| updates.is_empty()) {
        bail!(Problem::new(
            format!("no recipe here is called {name:?}"),
            "name a recipe, its origin or one of its scripts, or none for all"
        ));
    }
    Ok(updates)
}

fn is_called(env: &Env, origin: &str, marked: &[(&Path, Mark)], name: &str) -> bool {
    let bare = |path: &Path| {
        path.file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .trim_start_matches("sync-")
            .to_owned()
    };
    let names = |path: &Path| path.ends_with(name) || bare(path) == bare(Path::new(name));
    Origin::named(env, name).is_ok_and(|named| named.is_some_and(|named| named.public() == origin))
        || names(Path::new(
            origin
                .rsplit_once('@')
                .filter(|(url, _)| url.contains('/'))
                .map_or(origin, |(url, _)| url),
        ))
        || marked.iter().any(|(path, _)| names(path))
}

pub(super) fn switched_off(path: &Path) -> PathBuf {
    path.with_file_name(format!("_{}", path.file_name().unwrap_or_default().to_string_lossy()))
}

/// The copy of the file at `path`, which may be switched off.
pub(super) fn copy_of<'a>(copies: &'a Snapshot, path: &Path) -> Option<(PathBuf, &'a [u8])> {
    [path.to_owned(), switched_off(path)]
        .into_iter()
        .find_map(|path| copies.get(&path).map(|copy| (path, copy)))
}

/// A script's text, without what editors and git change as they save it.
pub(super) fn clean(script: &[u8]) -> String {
    text::decode_script(script).replace("\r\n", "\n").trim_end().to_owned() + "\n"
}

/// `None` for a conflict.
pub(super) fn merge(base: Option<&[u8]>, ours: &[u8], theirs: &[u8]) -> Option<Vec<u8>> {
    match base.map(clean) {
        _ if clean(ours) == clean(theirs) => Some(ours.to_vec()),
        Some(base) if base == clean(theirs) => Some(ours.to_vec()),
        Some(base) if base == clean(ours) => Some(theirs.to_vec()),
        base => diffy::merge(
            &base.filter(|_| str::from_utf8(theirs).is_ok())?,
            &clean(ours),
            &clean(theirs),
        )
        .ok()
        .map(String::into_bytes),
    }
}

pub(super) fn conflict(tree: &Tree, path: &Path, source: &str) -> Problem {
    let cause = format!(
        "your edits to {} conflict with the new version, so it stays as it was",
        tree.dir.join(path).display()
    );
    Problem::new(
        cause,
        format!(
            "keep it, or save your edits and run `tenter recipe add --force {}`",
            text::shell_word(source)
        ),
    )
}

fn from_elsewhere(
    env: &Env,
    tree: &Tree,
    copies: &Snapshot,
    marked: &[(&Path, Mark)],
) -> Result<Update> {
    let name = marked[0].1.origin.clone();
    let origin =
        Origin::named(env, &name)?.with_context(|| format!("{name:?} is no folder or git URL"))?;
    let (fetched, mut originals) = (origin.fetch(None)?, BTreeMap::new());
    for (_, mark) in marked {
        originals.entry(mark.content.clone()).or_insert_with(|| mark.original(env, &origin));
    }
    let (mut files, mut left) = (Vec::new(), Vec::new());
    for (path, theirs, is_executable) in fetched.snapshot.files() {
        let bases = || originals.values().flatten().filter_map(|original| original.get(path));
        let Some((inside, copy)) = copy_of(copies, path) else {
            // One that the user has removed stays away.
            files.extend(
                bases().next().is_none().then(|| fetched.marked(path, theirs, is_executable)),
            );
            continue;
        };
        let (mark, ours) = Mark::split(copy)
            .map_or_else(|| (None, copy.to_vec()), |(mark, ours)| (Some(mark), ours));
        let base = mark.map_or_else(
            || bases().next(),
            |mark| originals.get(&mark.content)?.as_ref()?.get(path),
        );
        match merge(base, &ours, theirs) {
            Some(merged) if merged == ours && base.is_none_or(|base| base == theirs) => {}
            Some(merged) => files.push(fetched.marked(&inside, &merged, is_executable)),
            None => left.push(conflict(tree, &inside, &name)),
        }
    }
    for (path, _) in marked.iter().filter(|(path, _)| {
        !fetched
            .snapshot
            .files()
            .any(|(theirs, ..)| theirs == *path || switched_off(theirs) == *path)
    }) {
        left.push(Problem::new(
            format!("{name} no longer has {}", path.display()),
            "remove your copy, or its last line to make it your own",
        ));
    }
    let bundle = Bundle { files, fetched: Some(fetched), ..Bundle::named(&name) };
    Ok(Update { left, ..Update::new(tree, bundle) })
}
