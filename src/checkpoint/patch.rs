//! What turns have changed, as a patch and in numbers.

use std::collections::BTreeMap;
use std::io::Write;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use itertools::Itertools;
use similar::{Algorithm, DiffTag};

use super::entry::{Entry, are_alike};
use super::owner::{Account, Owner};
use super::wishes::{self, Left, Wishes};
use super::{Checkpoints, Name, Step, copy};
use crate::store::TurnChanges;
use crate::text;

/// Each file at most once.
pub type Layer = BTreeMap<Name, Step>;

/// It has no parent, and leaves no ref.
const COMMIT: &[u8] =
    b"reset refs/draft\ncommit refs/draft\nmark :1\ncommitter Tenter <> 0 +0000\ndata 0\n";

impl Account {
    /// The session's changes, or anyone's at and below `paths`. A file that something else
    /// changed in between has its later changes in the next layer.
    pub fn layers(accounts: &[Self], paths: Option<&[Name]>) -> Vec<Layer> {
        let mut layers: Vec<Layer> = Vec::new();
        for (name, chain) in wishes::chains(accounts) {
            let is_meant = |owner: &Owner| {
                paths.map_or(!matches!(owner, Owner::Other(_)), |paths| {
                    paths.iter().any(|path| name.within(path).is_some())
                })
            };
            let meant = chain.iter().filter(|(_, owner)| is_meant(owner));
            let steps = meant.map(|(change, _)| Step::new(change.from, change.to));
            let mut runs: Vec<Step> = Vec::new();
            for step in steps {
                match runs.last_mut().filter(|run| are_alike(run.to, step.from)) {
                    Some(run) => run.to = step.to,
                    None => runs.push(step),
                }
            }
            runs.retain(|run| !are_alike(run.from, run.to));
            for (place, run) in runs.into_iter().enumerate() {
                layers.resize_with(layers.len().max(place + 1), Layer::new);
                layers[place].insert(name.clone(), run);
            }
        }
        layers
    }

    /// The files that the session has changed.
    pub fn names(accounts: &[Self]) -> Vec<Name> {
        let layers = Self::layers(accounts, None);
        let files = layers.iter().flatten().filter(|(_, step)| step.is_of_a_stored_file());
        files.map(|(name, _)| name.clone()).unique().collect()
    }

    /// What an undo would leave.
    pub fn left(accounts: &[Self]) -> BTreeMap<Name, Left> {
        Wishes::of(accounts).left
    }
}

impl Step {
    /// Whether a checkpoint has both sides.
    pub fn is_stored(&self) -> bool {
        self.gap().is_none()
    }

    fn is_of_a_stored_file(&self) -> bool {
        self.is_stored() && self.has_file().contains(&true)
    }

    /// Why a side is not stored.
    pub fn gap(&self) -> Option<&'static str> {
        [self.from, self.to].iter().flatten().find_map(|entry| Some(entry.gap()?.words()))
    }
}

impl Checkpoints<'_> {
    /// A patch that `git apply` takes, or its summary. `folder` stands before each name.
    pub fn patch(&self, layer: &Layer, folder: &Name, is_summary: bool) -> Result<Vec<u8>> {
        // No patch can have such a name.
        let is_gits = |name: &Name| {
            name.0.split(|byte| *byte == b'/').any(|part| part.eq_ignore_ascii_case(b".git"))
        };
        let is_shown = |(name, step): &(&Name, &Step)| step.is_of_a_stored_file() && !is_gits(name);
        let files = layer.iter().filter(is_shown).collect_vec();
        if files.is_empty() {
            return Ok(Vec::new());
        }
        let mut import = self.git.import()?;
        let written = [false, true].into_iter().try_for_each(|is_after| {
            import.stream.write_all(COMMIT)?;
            for (name, step) in &files {
                let side = if is_after { step.to } else { step.from };
                if let Some(entry @ Entry { blob: Some(blob), .. }) = side {
                    let start = format!("M {} {blob} ", entry.git_mode());
                    let name = folder.join(&name.0).quoted();
                    import.stream.write_all(&[start.as_bytes(), &name, b"\n"].concat())?;
                }
            }
            import.stream.write_all(b"\nget-mark :1\nreset refs/draft\n\n")
        });
        let commits =
            import.finish(written).map_err(|error| super::missing(&format!("{error:#}")))?;
        let (before, after) = commits.iter().collect_tuple().context("git named no commits")?;
        let form = if is_summary { "--stat" } else { "--binary" };
        self.git.run(&["diff-tree", "-r", form, "--find-renames", before, after], b"")
    }

    /// Adds the session's changes to `counts`. `on_much` is called before long work.
    pub fn count(
        &self,
        accounts: &[Account],
        counts: &mut TurnChanges,
        on_much: &dyn Fn(),
    ) -> Result<()> {
        const NAMED: usize = 8;
        let names = Account::names(accounts);
        counts.files += names.len();
        let first = names.iter().take(NAMED.saturating_sub(counts.names.len()));
        counts.names.extend(first.map(|name| text::one_line(&name.to_string(), 120)));
        let steps = Account::layers(accounts, None).into_iter().flat_map(Layer::into_values);
        let sides = steps.filter(Step::is_stored).flat_map(|step| [step.from, step.to]);
        let sides = sides.map(|side| side.filter(|entry| !entry.is_folder())).collect_vec();
        let bytes = sides.iter().flatten().map(|entry| entry.stat.size).sum();
        if copy::is_much(sides.len() / 2, bytes) {
            on_much();
        }
        let (places, blobs): (Vec<_>, Vec<_>) =
            (0..sides.len()).filter_map(|place| Some((place, sides[place]?.blob?))).unzip();
        let mut before = Vec::new();
        let counted = self.git.read(&blobs, |place, content| {
            let (place, mut bytes) = (places[place], Vec::new());
            content.read_to_end(&mut bytes)?;
            match place % 2 {
                0 if sides[place + 1].is_some() => before = bytes,
                0 => add_lines(counts, &bytes, b""),
                _ => add_lines(counts, &std::mem::take(&mut before), &bytes),
            }
            Ok(())
        });
        counted.inspect_err(|_| self.forget_listing())
    }
}

/// A binary file has no lines.
fn add_lines(counts: &mut TurnChanges, before: &[u8], after: &[u8]) {
    if [before, after].iter().any(|bytes| bytes.contains(&0)) {
        return;
    }
    let [before, after] =
        [before, after].map(|bytes| bytes.split_inclusive(|byte| *byte == b'\n').collect_vec());
    let deadline = Some(Instant::now() + Duration::from_millis(50));
    let steps = similar::capture_diff_slices_deadline(Algorithm::Myers, &before, &after, deadline);
    for step in steps.iter().filter(|step| step.tag() != DiffTag::Equal) {
        counts.removed += step.old_range().len();
        counts.added += step.new_range().len();
    }
}
