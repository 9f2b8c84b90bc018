//! Adds a command's files to the line, as paths from the folder that it runs in.

use std::path::{Path, PathBuf};

use super::Walker;
use crate::facts::line::programs::{Found, Naming, Usage};
use crate::facts::line::variables::{Kind, Value};
use crate::facts::line::word::Word;
use crate::facts::line::{Effect, FRESH, Invocation, Target, limits, resolve};

/// Where `find` and `xargs` put a file's name.
pub const PLACEHOLDER: &str = "{}";

/// To write there changes no file.
pub fn is_stream(path: &Path) -> bool {
    ["/dev/null", "/dev/stdout", "/dev/stderr", "/dev/stdin", "/dev/tty", "/dev/fd"]
        .iter()
        .any(|stream| path.starts_with(stream))
}

impl Walker {
    /// Notes one form of the command for each value that a followed variable can have.
    pub(super) fn note_invocations(&mut self, argv: &[Word], usage: &Usage) -> Option<()> {
        let is_known =
            (self.folder.certain || self.folder.path.starts_with(FRESH)) && !self.is_elsewhere;
        let folder = is_known.then(|| Self::entered(&self.folder.path, usage));
        let folder = folder.filter(|_| usage.folders.iter().all(|word| word.values.is_some()));
        let forms = argv
            .iter()
            .filter_map(|word| word.values.as_ref())
            .map(Vec::len)
            .max()
            .unwrap_or(1)
            .max(1);
        for form in 0..forms {
            let value =
                |word: &Word| Some(word.values.as_ref()?.iter().cycle().nth(form)?.text.clone());
            let words: Vec<String> =
                argv.iter().map(|word| value(word).unwrap_or_else(|| word.text.clone())).collect();
            self.spend(if form == 0 { 0 } else { words.iter().map(String::len).sum() })?;
            self.line.invocations.push(Invocation {
                words,
                folder: folder.clone(),
                lead: usage.lead,
            });
        }
        Some(())
    }

    fn entered(cwd: &Path, usage: &Usage) -> PathBuf {
        let texts = usage.folders.iter().filter_map(|word| word.values.as_ref()?.first());
        texts.fold(cwd.to_owned(), |folder, value| resolve(&folder, &value.text))
    }

    /// `fed` are the files whose names the command is given by `find`.
    pub(super) fn note_files(&mut self, usage: Usage, fed: Option<&Found>) {
        let folder = Self::entered(&self.folder.path, &usage);
        for (effect, naming) in usage.files {
            let naming = match (naming, fed) {
                (Naming::File(word) | Naming::IfItExists(word), Some(found))
                    if word.text == PLACEHOLDER =>
                {
                    Naming::Found(found.clone())
                }
                (Naming::File(word), None) if word.text == PLACEHOLDER => continue,
                (naming, _) => naming,
            };
            self.note_naming(effect, &naming, &folder);
        }
    }

    pub(super) fn note_naming(&mut self, effect: Effect, naming: &Naming, folder: &Path) {
        let paths = |word: &Word| -> Vec<(PathBuf, Kind)> {
            let values = word.values.iter().flatten().filter(|value| {
                !value.text.is_empty() && value.text.len() <= super::MAX_PATH_BYTES
            });
            let paths = values.map(|Value { text, kind }| (resolve(folder, text), *kind));
            paths.filter(|(path, _)| !path.starts_with(FRESH) && !is_stream(path)).collect()
        };
        let file =
            |(path, kind)| if kind == Kind::Glob { Target::Glob(path) } else { Target::File(path) };
        let patch = |text| Target::Patch { folder: folder.to_owned(), text };
        let targets: Vec<Target> = match naming {
            Naming::File(word) => paths(word).into_iter().map(file).collect(),
            Naming::IfItExists(word) => {
                let maybe = |(path, kind)| {
                    if kind == Kind::Glob { Target::Glob(path) } else { Target::IfItExists(path) }
                };
                paths(word).into_iter().map(maybe).collect()
            }
            Naming::Found(Found { folders, globs }) => folders
                .iter()
                .flat_map(paths)
                .map(|(folder, _)| Target::Below { folder, globs: globs.clone() })
                .collect(),
            Naming::InRepository(inside) => {
                vec![Target::InRepository { folder: folder.to_owned(), path: inside.clone() }]
            }
            Naming::Copy(from, to, destination) => {
                let sources = paths(from).into_iter().map(|source| Some(Box::new(file(source))));
                let mut sources: Vec<_> = sources.collect();
                sources.extend(sources.is_empty().then_some(None));
                let pairs = itertools::iproduct!(sources, paths(to));
                pairs
                    .map(|(from, (to, _))| Target::Copy { from, to, destination: *destination })
                    .collect()
            }
            Naming::PatchText(text) => vec![patch(Ok(text.clone()))],
            Naming::Patch(file) => {
                match (file.as_ref().or(self.stdin.file.as_ref()), &self.stdin.text) {
                    (Some(file), _) => {
                        paths(file).into_iter().map(|(path, _)| patch(Err(path))).collect()
                    }
                    (None, Some(text)) => vec![patch(Ok(text.clone()))],
                    (None, None) => {
                        return self.mark_unsure("it applies a patch that another command prints");
                    }
                }
            }
        };
        self.line.only_reads &= effect == Effect::Read
            || targets.is_empty()
                && matches!(naming, Naming::File(word) if !word.unknown && is_stream(&resolve(folder, &word.text)));
        if self.line.touched.len() >= limits::MAX_MENTIONS {
            return self.mark_unsure("it has too many words that may be files");
        }
        self.line.touched.extend(
            targets.into_iter().filter(|_| !self.is_elsewhere).map(|target| (effect, target)),
        );
        // After a link, `..` leads elsewhere than its text says.
        if let Naming::File(word) | Naming::IfItExists(word) = naming
            && word.text.split('/').skip_while(|part| *part == "..").any(|part| part == "..")
        {
            self.line.touched.push((effect, Target::Climbing(folder.join(&word.text))));
        }
    }
}
