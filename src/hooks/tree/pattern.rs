//! The globs of the `match` option.

use std::path::Path;

use glob::MatchOptions;

use crate::text;

const BY_COMPONENT: MatchOptions = MatchOptions {
    case_sensitive: true,
    require_literal_separator: true,
    require_literal_leading_dot: false,
};
const MAX_GLOBS: usize = 256;

#[derive(Debug, Clone)]
pub struct Pattern {
    glob: glob::Pattern,
    base: Base,
    /// Text that every path which matches holds.
    fixed: String,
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

impl Pattern {
    /// Reads a list such as `*.{c,h},docs/,mcp__*`.
    pub fn parse_list(list: &str) -> Result<Vec<Self>, String> {
        // People also write `Edit|Write`, as in Claude Code's matchers.
        let mut pending = text::split_outside_braces(list, |c| matches!(c, ',' | '|'))
            .map(str::to_owned)
            .collect::<Vec<_>>();
        let mut patterns = Vec::new();
        while let Some(text) = pending.pop() {
            match text.split_once('}').and_then(|(head, after)| Some((head.rsplit_once('{')?, after))) {
                Some(((before, choices), after)) => {
                    pending.extend(choices.split(',').map(|choice| format!("{before}{choice}{after}")));
                }
                None if text.contains(['{', '}']) => return Err("a brace is not paired".to_owned()),
                None if text.is_empty() => {}
                None => patterns.push(Self::parse(&text)?),
            }
            if pending.len() + patterns.len() > MAX_GLOBS {
                return Err(format!("it stands for over {MAX_GLOBS} globs"));
            }
        }
        if patterns.is_empty() { Err("it names nothing".to_owned()) } else { Ok(patterns) }
    }

    fn parse(text: &str) -> Result<Self, String> {
        let (base, glob) = match text.strip_prefix("~/") {
            Some(rest) => (Base::Home, rest),
            None if text.starts_with('/') || text.starts_with("**/") => (Base::Root, text),
            None if text.contains('/') => (Base::Workdir, text.trim_start_matches("./")),
            None => (Base::Name, text),
        };
        let fixed = fixed_part(glob).to_owned();
        let inside = if text.ends_with('/') { "**" } else { "" };
        let glob = glob::Pattern::new(&format!("{glob}{inside}")).map_err(|error| error.msg.to_owned())?;
        Ok(Self { glob, base, fixed })
    }

    /// Whether a call with this text could name a match in a way that Tenter cannot follow.
    pub fn may_hide_in(&self, text: &str) -> bool {
        text.contains(&self.fixed)
    }

    pub fn matches_name(&self, name: &str) -> bool {
        self.base == Base::Name && self.glob.matches(name)
    }

    pub fn matches_path(&self, path: &Path, workdir: &Path, home: Option<&Path>) -> bool {
        let part = match self.base {
            Base::Name => path.file_name().map(Path::new),
            Base::Workdir => path.strip_prefix(workdir).ok(),
            Base::Home => home.and_then(|home| path.strip_prefix(home).ok()),
            Base::Root => Some(path),
        };
        part.is_some_and(|part| self.glob.matches_path_with(part, BY_COMPONENT))
    }
}

/// The longest plain text in the last part of a glob that has any: folders before it may go unsaid.
fn fixed_part(glob: &str) -> &str {
    let longest = |part| {
        let outside_classes =
            str::split(part, '[').map(|piece| piece.split_once(']').map_or(piece, |(_, rest)| rest));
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
            ("src/", "/p/other/src/a.rs", false),
            ("**/src/", "/p/other/src/a.rs", true),
            ("~/.ssh/", "/home/me/.ssh/key", true),
            ("/etc/*", "/etc/hosts", true),
        ];
        for (list, path, expected) in table {
            let matches = |pattern: &Pattern| {
                pattern.matches_path(Path::new(path), Path::new("/p"), Some(Path::new("/home/me")))
            };
            assert_eq!(Pattern::parse_list(list).unwrap().iter().any(matches), expected, "{list} {path}");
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
}
