//! Adds a command and its files to the line, with paths from the folder that it runs in.

use std::path::{Path, PathBuf};

use super::Walker;
use crate::event::{Effect, Invocation};
use crate::facts::line::variables::{Kind, Value};
use crate::facts::line::{FRESH, Mention, PLACEHOLDER, Target, Touch, Word, limits, resolve};
use crate::facts::made;
use crate::facts::options::Arguments;
use crate::facts::usage::{Found, Naming, Usage};

/// No system takes a longer path.
const MAX_PATH_BYTES: usize = 4096;

/// To write there changes no file.
pub fn is_stream(path: &Path) -> bool {
    ["/dev/null", "/dev/stdout", "/dev/stderr", "/dev/stdin", "/dev/tty", "/dev/fd"]
        .iter()
        .any(|stream| path.starts_with(stream))
}

/// Whether a word names what a tool can make again, in whatever folder it is.
fn is_no_work(word: &Word) -> bool {
    let last = word.text.trim_end_matches(['/', '*']).rsplit('/').next().unwrap_or_default();
    (word.text.starts_with("/tmp/") && !word.text.contains("..")) || made::is_usually_made(last)
}

/// As much as can be told of files whose names are known only at run time.
fn unknown_targets(effect: Effect, naming: &Naming, place: (&Path, bool)) -> Vec<Target> {
    let ((folder, is_known), mut end, mut is_below) = (place, "", false);
    let starts = match naming {
        Naming::Among(folders) if is_known => {
            let all: Option<Vec<_>> = folders.iter().map(Word::texts).collect();
            is_below = all.is_some();
            all.unwrap_or_default().concat()
        }
        // An empty variable turns a tree's name into that of a larger one.
        Naming::File(word) | Naming::Copy(_, word, ..)
            if effect != Effect::DeleteTree && !word.text.contains("..") =>
        {
            end = word.end.rsplit(['/', '*', '?', ']']).next().unwrap_or_default();
            end = if end == "." { "" } else { end };
            let folder_of =
                |it: &Value| it.text[..it.text.rfind('/').map_or(0, |at| at + 1)].into();
            word.starts.iter().map(folder_of).collect()
        }
        _ => Vec::new(),
    };
    let below = |start: &str| {
        let (fixed, _) = start.split_once(['*', '?', '[', ':']).unwrap_or((start, ""));
        let folder = resolve(folder, fixed);
        // The text before a wildcard may end in the middle of a name.
        let whole = folder.ancestors().find(|it| fixed == start || it.exists());
        Target::Unknown { folder: whole.unwrap_or(&folder).to_owned(), is_below, end: end.into() }
    };
    starts.iter().map(String::as_str).chain(starts.is_empty().then_some("")).map(below).collect()
}

impl Walker {
    /// After a `cd` that cannot be told, the last known folder is the best guess, and a safe one:
    /// an argument counts only if the file exists.
    pub(super) fn mention(&mut self, word: &Word) {
        if self.is_elsewhere {
            return;
        }
        let may_be_a_file =
            |value: &&Value| value.kind != Kind::Fresh && value.text.len() <= MAX_PATH_BYTES;
        for Value { text, kind } in word.values.iter().flatten().filter(may_be_a_file) {
            if self.line.mentions.len() >= limits::MAX_MENTIONS {
                return self.mark_unsure("it has too many words that may be files");
            }
            // As in `if=FILE`, `--config=FILE` and curl's `@FILE`.
            let value = text.split_once('=').map(|(_, value)| value);
            let upload = value.unwrap_or(text).strip_prefix('@');
            for text in
                [Some(text.as_str()), value, upload].into_iter().flatten().filter(|t| !t.is_empty())
            {
                let path = resolve(&self.folder.path, text);
                self.line.mentions.push(if *kind == Kind::Glob {
                    Mention::Glob(path)
                } else {
                    Mention::Argument(path)
                });
                if text.split('/').any(|part| part == "..") {
                    self.line.mentions.push(Mention::Climbing(self.folder.path.join(text)));
                }
            }
        }
    }

    /// Notes one form of the command for each value that a followed variable can have.
    pub(super) fn note_invocations(
        &mut self,
        argv: &[Word],
        arguments: &Arguments,
        usage: &Usage,
    ) -> Option<()> {
        let folder = self.is_in_a_known_folder(usage).then(|| self.entered(usage));
        let is_fixed = argv.iter().all(|word| !word.unknown && !word.glob);
        let lead = if arguments.name.starts_with("git ") { arguments.lead } else { 0 };
        let forms = argv.iter().filter_map(|word| word.values.as_ref()).map(Vec::len).max();
        for form in 0..forms.unwrap_or(1).max(1) {
            let value =
                |word: &Word| Some(word.values.as_ref()?.iter().cycle().nth(form)?.text.clone());
            let words: Vec<String> =
                argv.iter().map(|word| value(word).unwrap_or_else(|| word.text.clone())).collect();
            self.spend(if form == 0 { 0 } else { words.iter().map(String::len).sum() })?;
            let spelling = if argv.iter().any(|word| word.unknown) {
                let argv: Vec<Word> = words.iter().map(|word| Word::literal(word)).collect();
                Arguments::read(&self.programs, &argv).spelling
            } else {
                arguments.spelling.clone()
            };
            let only_reads = usage.only_reads
                && folder.is_some()
                && usage.files.iter().all(|(effect, _)| !effect.writes());
            let folder = folder.clone();
            self.line.invocations.push(Invocation {
                words,
                folder,
                lead,
                spelling,
                only_reads,
                reach: usage.reach.clone(),
                searches_here: usage.searches_here,
                is_fixed,
            });
        }
        Some(())
    }

    fn is_in_a_known_folder(&self, usage: &Usage) -> bool {
        self.knows_its_folder()
            && !usage.has_other_folder
            && usage.folders.iter().all(|word| word.values.as_ref().is_some_and(|it| it.len() == 1))
    }

    pub(super) fn entered(&self, usage: &Usage) -> PathBuf {
        let texts = usage.folders.iter().filter_map(|word| word.values.as_ref()?.first());
        texts.fold(self.folder.path.clone(), |folder, value| resolve(&folder, &value.text))
    }

    /// `fed` are the files whose names the command is given by `find` or `xargs`.
    pub(super) fn note_files(&mut self, usage: &mut Usage, fed: Option<&Naming>) {
        // As in a loop over repositories.
        let (folders, is_known) = match &usage.folders[..] {
            [word] if let Some(all) = word.texts().filter(|all| all.len() > 1) => {
                let all = all.iter().map(|text| resolve(&self.folder.path, text)).collect();
                (all, self.knows_its_folder() && !usage.has_other_folder && !word.glob)
            }
            _ => (vec![self.entered(usage)], self.is_in_a_known_folder(usage)),
        };
        let command = self.line.invocations.len().checked_sub(1);
        for (effect, naming) in std::mem::take(&mut usage.files) {
            let naming = match (&naming, fed) {
                (Naming::File(word) | Naming::IfItExists(word), Some(fed))
                    if word.text == PLACEHOLDER =>
                {
                    fed
                }
                _ => &naming,
            };
            for folder in &folders {
                self.note_naming(effect, naming, (folder, is_known), command);
            }
        }
    }

    /// `is_known` says whether `folder` is certain, or only the last one that could be told.
    pub(super) fn note_naming(
        &mut self,
        effect: Effect,
        naming: &Naming,
        (folder, is_known): (&Path, bool),
        command: Option<usize>,
    ) {
        let is_told = |word: &Word| {
            word.texts().is_some()
                && (is_known || (word.text.starts_with('/') && !self.is_elsewhere))
        };
        let is_unknown = match naming {
            Naming::File(word) | Naming::Copy(_, word, ..) => {
                !is_told(word) && !is_no_work(word) && !is_stream(word.text.as_ref())
            }
            Naming::Found(Found { folders, globs, .. }) => {
                !folders.iter().all(is_told)
                    && !globs.iter().all(|glob| made::is_usually_made(glob))
            }
            Naming::Git(_) => !is_known,
            Naming::Patch(None) => self.stdin.text.is_none() && self.stdin.file.is_none(),
            _ => matches!(naming, Naming::Among(_) | Naming::Unknown),
        };
        let mut touched: Vec<(Effect, Target)> = Vec::new();
        if !self.is_elsewhere {
            touched.extend(self.targets(effect, naming, folder).into_iter().map(|it| (effect, it)));
        }
        let effect = match naming {
            Naming::Git(step) if step.destroys() => Effect::Overwrite,
            _ => effect,
        };
        // What goes on another machine is worth a word only if it is a whole tree.
        if is_unknown && effect.writes() && (!self.is_elsewhere || effect == Effect::DeleteTree) {
            let targets = unknown_targets(effect, naming, (folder, is_known));
            touched.extend(targets.into_iter().map(|target| (effect, target)));
        }
        if self.line.touched.len() >= limits::MAX_MENTIONS {
            return self.mark_unsure("it has too many words that may be files");
        }
        let touched = touched.into_iter().map(|(effect, target)| Touch { effect, target, command });
        self.line.touched.extend(touched);
    }

    fn targets(&mut self, effect: Effect, naming: &Naming, folder: &Path) -> Vec<Target> {
        let paths = |word: &Word| -> Vec<(PathBuf, Kind)> {
            let values = word.values.iter().flatten().filter(|Value { text, .. }| {
                !text.is_empty() && text.len() <= MAX_PATH_BYTES && !text.contains(PLACEHOLDER)
            });
            let paths = values.map(|Value { text, kind }| (resolve(folder, text), *kind));
            paths.filter(|(path, _)| !path.starts_with(FRESH) && !is_stream(path)).collect()
        };
        let files = |word: &Word, plain: fn(PathBuf) -> Target| {
            let file =
                |(path, kind)| if kind == Kind::Glob { Target::Glob(path) } else { plain(path) };
            let mut targets: Vec<Target> = paths(word).into_iter().map(file).collect();
            // After a link, `..` leads elsewhere than its text says.
            if word.text.split('/').skip_while(|part| *part == "..").any(|part| part == "..") {
                targets.push(Target::Climbing(folder.join(&word.text)));
            }
            targets
        };
        let (folder, of_patch) =
            (folder.to_owned(), |text| Target::Patch { folder: folder.to_owned(), text });
        match naming {
            Naming::File(word) => files(word, Target::File),
            Naming::IfItExists(word) => files(word, Target::IfItExists),
            Naming::Found(Found { folders, globs, is_shallow }) => {
                let below = |(folder, _)| Target::Below {
                    folder,
                    globs: globs.clone(),
                    is_shallow: *is_shallow,
                };
                folders.iter().flat_map(paths).map(below).collect()
            }
            Naming::Among(folders) if !effect.writes() => {
                folders.iter().flat_map(|word| files(word, Target::IfItExists)).collect()
            }
            Naming::Among(_) | Naming::Unknown => Vec::new(),
            Naming::Listed(list) => {
                let listed = |(list, _)| Target::Listed { folder: folder.clone(), list };
                paths(list).into_iter().map(listed).collect()
            }
            Naming::InRepository(path) => vec![Target::InRepository { folder, path: path.clone() }],
            Naming::Copy(from, to, destination, copying) => {
                let mut sources: Vec<_> =
                    files(from, Target::File).into_iter().map(Box::new).map(Some).collect();
                sources.extend(sources.is_empty().then_some(None));
                let (destination, copying) = (*destination, *copying);
                let pairs = itertools::iproduct!(sources, paths(to));
                pairs
                    .map(|(from, (to, _))| Target::Copy { from, to, destination, copying })
                    .collect()
            }
            Naming::PatchText(text) => vec![of_patch(Ok(text.clone()))],
            Naming::Patch(file) => {
                match (file.as_ref().or(self.stdin.file.as_ref()), &self.stdin.text) {
                    (Some(file), _) => {
                        paths(file).into_iter().map(|(path, _)| of_patch(Err(path))).collect()
                    }
                    (None, Some(text)) => vec![of_patch(Ok(text.clone()))],
                    (None, None) => {
                        self.mark_unsure("it applies a patch that another command prints");
                        Vec::new()
                    }
                }
            }
            Naming::Git(_) if folder.starts_with(FRESH) => Vec::new(),
            Naming::Git(step) => vec![Target::Git { folder, step: step.clone() }],
        }
    }
}
