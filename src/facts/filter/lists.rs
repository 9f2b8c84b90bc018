//! A filter's globs, with the words that stand for many. Most calls need none of them, so each is
//! parsed only for a path that it could match.

use std::borrow::Cow;
use std::path::Path;
use std::sync::OnceLock;

use super::globs::{Pattern, Place, holds, is_surely_sound};
use crate::config::Env;
use crate::facts::{secrets, work};
use crate::os::paths;
use crate::text::{self, Names};

/// Tenter's own part of `@hook-config`.
const OWN_FILES: Names = "**/.tenter/ **/.scorpiox/hooks/ ~/.config/tenter/ ~/.local/state/tenter/ \
    $XDG_CONFIG_HOME/tenter/ $XDG_STATE_HOME/tenter/ $APPDATA/tenter/ $LOCALAPPDATA/tenter/";

/// A word that stands for many files.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(prefix = "@", serialize_all = "kebab-case")]
enum List {
    /// It takes in the agents' credentials.
    Secrets,
    Credentials,
    HookConfig,
    Project,
    Contents,
    Scratch,
    Own,
}

#[derive(Debug, Clone, Default)]
pub struct Globs {
    own: Vec<Glob>,
    lists: Vec<List>,
    listed: OnceLock<Vec<Glob>>,
}

#[derive(Debug, Clone, Default)]
struct Glob {
    /// The value of the variable that it starts with.
    folder: String,
    text: Cow<'static, str>,
    /// Every path that it matches holds this.
    sign: &'static str,
    is_secret: bool,
    patterns: OnceLock<Vec<Pattern>>,
}

impl Glob {
    fn listed(glob: &'static str, is_secret: bool, env: &Env) -> Option<Self> {
        let (folder, glob) = match glob.strip_prefix('$').and_then(|it| it.split_once('/')) {
            Some((name, rest)) => (format!("{}/", env.var(name)?.trim_end_matches('/')), rest),
            None => (String::new(), glob),
        };
        // A link may stand for any folder before the first wildcard.
        let is_anywhere = glob.starts_with("**/") || (folder.is_empty() && !glob.contains('/'));
        let ends = [glob.split('{').next(), glob.rsplit('}').next()].into_iter().flatten();
        let plain = ends.filter(|_| is_anywhere).flat_map(|part| part.split(['*', '/']));
        let sign = plain.max_by_key(|part| part.len()).unwrap_or_default();
        Some(Self { folder, text: glob.into(), sign, is_secret, ..Self::default() })
    }

    fn patterns(&self) -> &[Pattern] {
        self.patterns.get_or_init(|| {
            let all = Pattern::parse_list_after(&self.folder, &self.text);
            let unless = self.is_secret.then_some(secrets::is_harmless as _);
            all.expect("it is built in or checked")
                .into_iter()
                .map(|it| it.unless(unless))
                .collect()
        })
    }
}

impl Globs {
    pub fn is_empty(&self) -> bool {
        self.own.is_empty() && self.lists.is_empty()
    }

    pub(super) fn add(&mut self, value: &str) -> Result<(), String> {
        let (mut own, mut lists) = (Vec::new(), Vec::new());
        for item in super::items(&paths::text(value.as_ref())) {
            let names = <List as strum::VariantNames>::VARIANTS.iter().copied();
            if let Some(Ok(list)) = item.strip_prefix('@').map(str::parse) {
                lists.push(list);
            } else if let Some(list) =
                item.starts_with('@').then(|| text::closest(item, names)).flatten()
            {
                return Err(format!("did you mean `{list}`?"));
            } else if item.starts_with(['$', '!']) {
                return Err(format!("a glob cannot start with `{}`", &item[..1]));
            } else {
                if !is_surely_sound(item) {
                    Pattern::parse_list(item)?;
                }
                own.push(Glob { text: item.to_owned().into(), ..Glob::default() });
            }
        }
        self.own.append(&mut own);
        self.lists.append(&mut lists);
        Ok(())
    }

    pub(super) fn matches(&self, path: &Path, place: &Place) -> bool {
        let is_in = |list: &List| match list {
            List::Project => place.places.is_in_the_project(path),
            List::Contents => place.places.is_among_the_contents(path),
            List::Scratch => place.places.is_scratch(path),
            List::Own => work::is_own(place.record, path),
            _ => false,
        };
        let globs = self.all(place).filter(|glob| holds(path, glob.sign));
        globs.flat_map(Glob::patterns).any(|it| it.matches_path(path, place))
            || self.lists.iter().any(is_in)
    }

    /// For the name of a branch or a stash.
    pub(super) fn matches_name(&self, name: &str) -> bool {
        self.own.iter().flat_map(Glob::patterns).any(|pattern| pattern.matches_name(name))
    }

    pub(super) fn patterns(&self, place: &Place) -> impl Iterator<Item = &Pattern> {
        self.all(place).flat_map(Glob::patterns)
    }

    fn all(&self, Place { places, .. }: &Place) -> impl Iterator<Item = &Glob> {
        let of_list = |list: &List| {
            let agents = |side: usize| places.agents.iter().map(move |globs| (globs[side], false));
            match list {
                List::Secrets => agents(0).chain(secrets::GLOBS.map(|it| (it, true))).collect(),
                List::Credentials => agents(0).collect(),
                List::HookConfig => agents(1).chain([(OWN_FILES, false)]).collect(),
                List::Project | List::Contents | List::Scratch | List::Own => Vec::new(),
            }
        };
        let each = |(globs, is_secret): (Names, bool)| {
            let globs = globs.split_ascii_whitespace();
            globs.filter_map(move |glob| Glob::listed(glob, is_secret, places.env))
        };
        let listed = || self.lists.iter().flat_map(of_list).flat_map(each).collect();
        self.own.iter().chain(self.listed.get_or_init(listed))
    }
}
