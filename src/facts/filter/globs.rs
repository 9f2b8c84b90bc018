//! The globs of `match` and of the filters.

use std::path::{Path, PathBuf};

use glob::MatchOptions;
use itertools::Itertools;

use crate::facts::places::Places;
use crate::facts::work::Record;
use crate::os::real_paths::ignores_case;
use crate::os::{files, paths};
use crate::text;

const BY_COMPONENT: MatchOptions = MatchOptions {
    case_sensitive: true,
    require_literal_separator: true,
    require_literal_leading_dot: false,
};
const MAX_GLOBS: usize = 256;

#[derive(Debug, Clone)]
pub struct Pattern {
    base: Base,
    /// The folders before the first wildcard, and the glob for the rest.
    folder: String,
    glob: glob::Pattern,
    /// Text that every path which matches holds.
    fixed: String,
    /// The paths that it leaves out.
    unless: Option<fn(&Path) -> bool>,
}

/// What a glob is held against.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Base {
    /// A tool's name or a file's.
    Name,
    Workdir,
    Home,
    Root,
}

/// Where globs start.
pub struct Place<'a> {
    pub workdir: &'a Path,
    /// The call's own folder.
    pub cwd: &'a Path,
    pub places: &'a Places<'a>,
    pub record: &'a dyn Record,
    /// Those that the session knows of.
    pub secret_files: &'a [PathBuf],
}

/// The texts that one with choices in braces stands for. `None` if they are too many.
pub fn expand_braces(text: &str) -> Option<Vec<String>> {
    let (mut pending, mut done) = (vec![text.to_owned()], Vec::new());
    while let Some(text) = pending.pop() {
        match text.split_once('}').and_then(|(head, after)| Some((head.rsplit_once('{')?, after))) {
            Some(((before, choices), after)) => {
                pending.extend(choices.split(',').map(|choice| format!("{before}{choice}{after}")));
            }
            None => done.push(text),
        }
        (pending.len() + done.len() <= MAX_GLOBS).then_some(())?;
    }
    Some(done)
}

impl Pattern {
    /// Reads a list such as `*.{c,h},docs/,mcp__*`.
    pub fn parse_list(list: &str) -> Result<Vec<Self>, String> {
        Self::parse_list_after("", list)
    }

    /// With `prefix` before each glob. No character in it has a meaning.
    pub fn parse_list_after(prefix: &str, list: &str) -> Result<Vec<Self>, String> {
        let prefix = glob::Pattern::escape(prefix);
        // People also write `Edit|Write`, as in Claude Code's matchers.
        let (list, mut patterns) = (paths::text(list.as_ref()), Vec::new());
        for item in text::split_outside_braces(&list, |c| matches!(c, ',' | '|')) {
            let all = expand_braces(item)
                .ok_or_else(|| format!("it stands for over {MAX_GLOBS} globs"))?;
            for text in all.iter().map(|text| text.trim()).filter(|text| !text.is_empty()) {
                if text.contains(['{', '}']) {
                    return Err("a brace is not paired".to_owned());
                }
                patterns.push(Self::parse(&format!("{prefix}{text}"))?);
            }
        }
        if patterns.is_empty() { Err("it names nothing".to_owned()) } else { Ok(patterns) }
    }

    fn parse(text: &str) -> Result<Self, String> {
        let text = &*paths::text(&paths::read(text));
        let (base, glob) = match text.strip_prefix("~/") {
            Some(rest) => (Base::Home, rest),
            None if Path::new(text).has_root() || text.starts_with("**/") => (Base::Root, text),
            None if text.contains('/') => (Base::Workdir, text.trim_start_matches("./")),
            None => (Base::Name, text),
        };
        let fixed = fixed_part(glob).to_owned();
        let whole = format!("{glob}{}", if text.ends_with('/') { "**" } else { "" });
        let plain = whole.split(['*', '?', '[']).next().unwrap_or_default();
        let (folder, rest) = whole.split_at(plain.rfind('/').map_or(0, |slash| slash + 1));
        let glob = glob::Pattern::new(rest).map_err(|error| error.msg.to_owned())?;
        Ok(Self { base, folder: folder.to_owned(), glob, fixed, unless: None })
    }

    pub fn unless(self, unless: Option<fn(&Path) -> bool>) -> Self {
        Self { unless, ..self }
    }

    /// Whether a call with this text could name a match in a way that Tenter cannot follow.
    pub fn may_hide_in(&self, text: &str) -> bool {
        let ignores_case = cfg!(any(windows, target_os = "macos"));
        text.contains(&self.fixed)
            || (ignores_case && text.to_lowercase().contains(&self.fixed.to_lowercase()))
    }

    pub fn matches_name(&self, name: &str) -> bool {
        self.base == Base::Name && self.glob.matches(name)
    }

    /// The folder that holds all matches.
    pub fn folder(&self, place: &Place) -> Option<PathBuf> {
        let base = match self.base {
            Base::Workdir => place.workdir,
            Base::Home => place.places.env.home().ok()?,
            Base::Name | Base::Root => Path::new("/"),
        };
        Some(files::normalise(&base.join(&self.folder)))
    }

    /// As the file system would compare them. A glob such as `docs/` also matches that folder
    /// itself.
    pub fn matches_path(&self, path: &Path, place: &Place) -> bool {
        // Most are settled by their plain text, which costs no system call.
        let is_in_the_glob = || self.glob.as_str().contains(&self.fixed) && self.fixed.is_ascii();
        (holds(path, &self.fixed) || !is_in_the_glob())
            && self.fits_path(path, place)
            && !self.unless.is_some_and(|is_left_out| is_left_out(path))
    }

    fn fits_path(&self, path: &Path, place: &Place) -> bool {
        let lower = |path: &Path| PathBuf::from(path.to_string_lossy().to_lowercase());
        let fits = |part: &Path, case_sensitive| {
            let options = MatchOptions { case_sensitive, ..BY_COMPONENT };
            let is_its_folder = || {
                self.glob.as_str().ends_with("**")
                    && self.glob.matches_path_with(&part.join("_"), options)
            };
            (self.glob.matches_path_with(part, options) && part != Path::new("")) || is_its_folder()
        };
        if self.base == Base::Name {
            let name = Path::new(path.file_name().unwrap_or_default());
            return fits(name, false) && (fits(name, true) || ignores_case(path));
        }
        let Some(mut folder) = self.folder(place) else { return false };
        if let Some(drive) = path.ancestors().last().filter(|_| cfg!(windows)) {
            folder = drive.join(folder);
        }
        let lower_path = lower(path);
        [place.places.real.of(&folder), folder].iter().dedup().any(|folder| {
            lower_path.strip_prefix(lower(folder)).is_ok_and(|part| fits(part, false))
                && (path.strip_prefix(folder).is_ok_and(|part| fits(part, true))
                    || ignores_case(path))
        })
    }
}

/// A quick look, which passes most globs and none that [`Pattern::parse_list`] would refuse.
pub fn is_surely_sound(glob: &str) -> bool {
    let (mut choices, mut all, mut stars) = (None, 1_usize, 0);
    let is_fine = |byte: u8| {
        match (byte, choices) {
            (b'{', None) => choices = Some(1),
            (b',', Some(count)) => choices = Some(count + 1),
            (b'}', Some(count)) => (all, choices) = (all.saturating_mul(count), None),
            // Two stars may meet across a choice.
            (b'*', _) => stars += 1,
            (b'{' | b'}' | b',' | b'[' | b'|' | b'\\', _) => return false,
            (_, None) => stars = 0,
            _ => {}
        }
        stars < 2
    };
    let rest = glob.strip_prefix("**/").unwrap_or(glob);
    !glob.starts_with('{') && rest.bytes().all(is_fine) && choices.is_none() && all <= MAX_GLOBS
}

/// Whether `path` has this text, in either case.
pub fn holds(path: &Path, text: &str) -> bool {
    let (path, text) = (path.as_os_str().as_encoded_bytes(), text.as_bytes());
    let is_at = |at| path[at..].get(..text.len()).is_some_and(|it| it.eq_ignore_ascii_case(text));
    text.first().is_none_or(|first| {
        memchr::memchr2_iter(first.to_ascii_lowercase(), first.to_ascii_uppercase(), path)
            .any(is_at)
    })
}

/// The longest plain text in the last part of a glob that has any: folders before it may go unsaid.
fn fixed_part(glob: &str) -> &str {
    let longest = |part| {
        let outside_classes = str::split(part, '[')
            .map(|piece| piece.split_once(']').map_or(piece, |(_, rest)| rest));
        outside_classes.flat_map(|piece| piece.split(['*', '?'])).max_by_key(|text| text.len())
    };
    glob.rsplit('/').filter_map(longest).find(|text| !text.is_empty()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glob_with_a_slash_is_anchored_and_one_without_is_not() {
        let table = [
            ("*.rs", "/p/src/a.rs", true),
            ("*.rs", "/p/a.rs/b", false),
            ("*env", "/elsewhere/.env", true),
            ("a,*.{c,h}", "/p/x.h", true),
            ("src/*.rs", "/p/src/a.rs", true),
            ("src/*.rs", "/p/src/deep/a.rs", false),
            ("./src/**/*.rs", "/p/src/deep/a.rs", true),
            ("src/", "/p/src/deep/a.rs", true),
            ("src/", "/p/src", true),
            ("src/*", "/p/src", false),
            ("../q/", "/q/a", true),
            ("src/", "/p/other/src/a.rs", false),
            ("**/src/", "/p/other/src/a.rs", true),
            ("~/.ssh/", "~/.ssh/key", true),
            ("/etc/*", "/etc/hosts", true),
        ];
        for (list, path, expected) in table {
            let matches = |pattern: &Pattern| {
                let (env, workdir) = (crate::config::Env::read(), Path::new("/p"));
                let path = Path::new(path)
                    .strip_prefix("~")
                    .map_or(path.into(), |it| env.home().unwrap().join(it));
                pattern.matches_path(
                    &path,
                    &Place {
                        workdir,
                        cwd: workdir,
                        record: &(),
                        secret_files: &[],
                        places: &Places::new(&env, workdir.into(), Vec::new()),
                    },
                )
            };
            assert_eq!(
                Pattern::parse_list(list).unwrap().iter().any(matches),
                expected,
                "{list} {path}"
            );
        }
    }

    #[test]
    fn the_fixed_part_is_what_a_call_would_have_to_spell() {
        let table = [
            (".env", ".env"),
            ("*.pem", ".pem"),
            ("src/**/*.rs", ".rs"),
            ("etc/*", "etc"),
            ("docs/", "docs"),
            ("id_[der]*", "id_"),
            ("**/*", ""),
        ];
        for (glob, fixed) in table {
            assert_eq!(fixed_part(glob), fixed);
        }
    }

    #[test]
    fn a_list_that_cannot_be_read_is_refused() {
        for list in ["", ",", "[a", "*.{c,h", &"{a,b}".repeat(40)] {
            assert!(Pattern::parse_list(list).is_err(), "{list}");
        }
    }

    #[test]
    fn a_glob_that_looks_sound_can_be_read() {
        let all = (1..=6).flat_map(|length| {
            vec!["a*/{,}[|".chars(); length].into_iter().multi_cartesian_product()
        });
        let sound = all.map(String::from_iter).filter(|glob| is_surely_sound(glob)).collect_vec();
        assert!(sound.contains(&"a{*,/}".to_owned()));
        assert_eq!(sound.iter().find(|glob| Pattern::parse_list(glob).is_err()), None);
    }
}
