//! What Tenter makes of a line, in the words of a program's `[examples]`.

use std::path::Path;

use itertools::Itertools;

use super::Programs;
use crate::event::Effect;
use crate::facts::line::{self, Copying, Destination, Start, Target};
use crate::os::paths;
use crate::patch;

const FOLDER: &str = "/example";

fn near(path: &Path) -> String {
    let inside = paths::text(path.strip_prefix(FOLDER).unwrap_or(path));
    if inside.is_empty() { ".".to_owned() } else { inside }
}

fn words(target: &Target) -> Option<String> {
    Some(match target {
        Target::File(path) | Target::IfItExists(path) | Target::Glob(path) => near(path),
        Target::Below { folder, globs, .. } => {
            globs.iter().map(|glob| near(&folder.join("**").join(glob))).join(" ")
        }
        Target::InRepository { path, .. } => path.clone(),
        Target::Copy { from, to, copying, destination } if *copying != Copying::Surplus => {
            let from = from.as_deref().and_then(words).unwrap_or_default();
            let name = Path::new(&from).file_name().filter(|_| *destination == Destination::Folder);
            format!("{from}>{}", near(&name.map_or(to.clone(), |name| to.join(name))))
        }
        Target::Patch { text: Ok(text), .. } => patch::paths(text).join(" "),
        _ => return None,
    })
}

pub fn summary(programs: &Programs, line: &str) -> String {
    let start = Start { cwd: FOLDER.into(), programs: programs.clone(), ..Start::default() };
    let Some(line) = line::read(line, start) else { return "does not parse".to_owned() };
    let files = |verb: &str, effects: &[Effect]| {
        let touched = line.touched.iter().filter(|touch| effects.contains(&touch.effect));
        let names = touched.filter_map(|touch| words(&touch.target)).unique().join(" ");
        (!names.is_empty()).then(|| format!("{verb} {names}"))
    };
    let runs = line.invocations.iter().skip(1).map(|it| format!("runs {}", it.words.join(" ")));
    let others = [
        files("reads", &[Effect::Read]),
        files("writes", &[Effect::Write]),
        files("overwrites", &[Effect::Overwrite]),
        files("deletes", &[Effect::Delete, Effect::DeleteTree]),
        line.unsure.is_some().then(|| "unsure".to_owned()),
        line.only_reads().then(|| "only reads".to_owned()),
    ];
    let summary = runs.chain(others.into_iter().flatten()).join("; ");
    if summary.is_empty() { "nothing".to_owned() } else { summary }
}

#[cfg(test)]
mod tests {
    use super::super::format;
    use super::*;

    #[test]
    fn every_built_in_file_has_examples_that_hold() {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/src/facts/programs/*.toml");
        let mut wrong = Vec::new();
        for path in glob::glob(folder).unwrap().flatten() {
            let file = format::parse("any", &std::fs::read_to_string(&path).unwrap()).unwrap();
            assert!(!file.examples.is_empty(), "{}", path.display());
            for (line, expected) in file.examples {
                let got = summary(&Programs::default(), &line);
                wrong.extend(
                    (got != expected).then(|| format!("{line}\n  not {expected}\n  but {got}")),
                );
            }
        }
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    }
}
