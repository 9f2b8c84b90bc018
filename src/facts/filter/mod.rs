//! A script's filters, such as `runs` and `writes`, and how they are held against a call's facts.

mod commands;
mod globs;
mod matching;
mod suggest;

use std::path::Path;
use std::sync::OnceLock;

use regex_lite::Regex;

pub use commands::CommandPattern;
use globs::holds;
pub use globs::{Pattern, Place, expand_braces};
pub use matching::{Cover, Matched, VARIABLES, text_of};
pub use suggest::approving_patterns;

use super::{secrets, work};
use crate::config::{Env, USER_ONLY};
use crate::os::paths;
use crate::text::{self, Names};

pub const NAMES: Names =
    "runs reads writes deletes loses adds removes only-reads has-secret except except-runs";
/// Tenter's own part of `@hook-config`.
const OWN_FILES: Names = "**/.tenter/ **/.scorpiox/hooks/ ~/.config/tenter/ ~/.local/state/tenter/ \
    $XDG_CONFIG_HOME/tenter/ $XDG_STATE_HOME/tenter/ $APPDATA/tenter/ $LOCALAPPDATA/tenter/";

#[derive(Debug, Clone, Default)]
pub struct Filters {
    pub runs: Vec<CommandPattern>,
    pub reads: Globs,
    pub writes: Globs,
    pub deletes: Globs,
    pub loses: Globs,
    pub adds: Vec<Expression>,
    pub removes: Vec<Expression>,
    pub only_reads: bool,
    pub has_secret: bool,
    pub except: Globs,
    pub except_runs: Vec<CommandPattern>,
}

/// A word that stands for many files.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
enum List {
    /// It takes in the agents' credentials.
    #[strum(serialize = "@secrets")]
    Secrets,
    #[strum(serialize = "@credentials")]
    Credentials,
    #[strum(serialize = "@hook-config")]
    HookConfig,
    #[strum(serialize = "@project")]
    Project,
    #[strum(serialize = "@scratch")]
    Scratch,
    #[strum(serialize = "@own")]
    Own,
}

#[derive(Debug, Clone, Default)]
pub struct Globs {
    patterns: Vec<Pattern>,
    lists: Vec<List>,
    listed: OnceLock<Vec<Listed>>,
}

/// One glob of a list. A list has many, so each is parsed only for a path that holds its `sign`.
#[derive(Debug, Clone)]
struct Listed {
    folder: String,
    glob: &'static str,
    sign: &'static str,
    is_secret: bool,
    patterns: OnceLock<Vec<Pattern>>,
}

impl Listed {
    fn new(glob: &'static str, is_secret: bool, env: &Env) -> Option<Self> {
        let (folder, glob) = match glob.strip_prefix('$').and_then(|it| it.split_once('/')) {
            Some((name, rest)) => (format!("{}/", env.var(name)?.trim_end_matches('/')), rest),
            None => (String::new(), glob),
        };
        // A link may stand for any folder before the first wildcard.
        let is_anywhere = glob.starts_with("**/") || (folder.is_empty() && !glob.contains('/'));
        let ends = [glob.split('{').next(), glob.rsplit('}').next()].into_iter().flatten();
        let plain = ends.flat_map(|part| part.split(['*', '/']));
        let sign = plain.filter(|_| is_anywhere).max_by_key(|part| part.len()).unwrap_or_default();
        Some(Self { folder, glob, sign, is_secret, patterns: OnceLock::new() })
    }

    fn patterns(&self) -> &[Pattern] {
        self.patterns.get_or_init(|| {
            let all = Pattern::parse_list_after(&self.folder, self.glob);
            let unless = self.is_secret.then_some(secrets::is_harmless as _);
            all.expect("a built-in glob is sound").into_iter().map(|it| it.unless(unless)).collect()
        })
    }
}

/// A regular expression. It is compiled only for a call that it could match.
#[derive(Debug, Clone)]
pub struct Expression(String, OnceLock<Result<Regex, String>>);

impl Expression {
    pub fn compiled(&self) -> Result<&Regex, &String> {
        let why =
            |error| format!("`{}` is no regular expression: {error}", text::one_line(&self.0, 60));
        self.1.get_or_init(|| Regex::new(&self.0).map_err(why)).as_ref()
    }
}

fn items(list: &str) -> impl Iterator<Item = &str> {
    text::split_outside_braces(list, |c| c == ',').map(str::trim).filter(|item| !item.is_empty())
}

fn commands(list: &str) -> Result<Vec<CommandPattern>, &'static str> {
    let each = items(list).flat_map(|item| match item {
        "@user-only" => USER_ONLY.map(|(pattern, _)| pattern).to_vec(),
        _ => vec![item],
    });
    each.map(CommandPattern::parse).collect()
}

impl Filters {
    pub fn is_empty(&self) -> bool {
        !self.has_secret && !self.needs_a_tool()
    }

    pub fn needs_a_tool(&self) -> bool {
        !self.runs.is_empty() || self.takes_files()
    }

    /// Whether it has a filter that `except` can take files out of.
    pub fn takes_files(&self) -> bool {
        let globs = [&self.reads, &self.writes, &self.deletes, &self.loses];
        self.only_reads
            || self.expressions().next().is_some()
            || globs.iter().any(|it| !it.is_empty())
    }

    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        self.adds.iter().chain(&self.removes)
    }

    /// Fails with the reason why `value` cannot be read, and then adds none of it.
    pub fn add(&mut self, name: &str, value: &str) -> Result<(), String> {
        let expression = || Expression(value.to_owned(), OnceLock::new());
        match name {
            "only-reads" | "has-secret" if !value.is_empty() => {
                return Err("it takes no value".into());
            }
            "only-reads" => self.only_reads = true,
            "has-secret" => self.has_secret = true,
            "adds" if !value.is_empty() => self.adds.push(expression()),
            "removes" if !value.is_empty() => self.removes.push(expression()),
            _ if items(value).next().is_none() => return Err("it names nothing".to_owned()),
            "runs" => self.runs.extend(commands(value)?),
            "except-runs" => self.except_runs.extend(commands(value)?),
            "reads" => self.reads.add(value)?,
            "writes" => self.writes.add(value)?,
            "deletes" => self.deletes.add(value)?,
            "loses" => self.loses.add(value)?,
            _ => self.except.add(value)?,
        }
        Ok(())
    }
}

impl Globs {
    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty() && self.lists.is_empty()
    }

    fn add(&mut self, value: &str) -> Result<(), String> {
        let (mut patterns, mut lists) = (Vec::new(), Vec::new());
        for item in items(&paths::text(value.as_ref())) {
            let names = <List as strum::VariantNames>::VARIANTS.iter().copied();
            if let Ok(list) = item.parse() {
                lists.push(list);
            } else if let Some(list) =
                item.starts_with('@').then(|| text::closest(item, names)).flatten()
            {
                return Err(format!("did you mean `{list}`?"));
            } else if item.starts_with(['$', '!']) {
                return Err(format!("a glob cannot start with `{}`", &item[..1]));
            } else {
                patterns.extend(Pattern::parse_list(item)?);
            }
        }
        self.patterns.append(&mut patterns);
        self.lists.append(&mut lists);
        Ok(())
    }

    fn matches(&self, path: &Path, place: &Place) -> bool {
        let is_in = |list: &List| match list {
            List::Project => place.places.is_in_the_project(path),
            List::Scratch => place.places.is_scratch(path),
            List::Own => work::is_own(place.record, path),
            _ => false,
        };
        let listed = self.listed(place).iter().filter(|listed| holds(path, listed.sign));
        self.patterns
            .iter()
            .chain(listed.flat_map(Listed::patterns))
            .any(|it| it.matches_path(path, place))
            || self.lists.iter().any(is_in)
    }

    /// With those that the lists stand for.
    fn patterns(&self, place: &Place) -> impl Iterator<Item = &Pattern> {
        self.patterns.iter().chain(self.listed(place).iter().flat_map(Listed::patterns))
    }

    fn listed(&self, Place { places, .. }: &Place) -> &[Listed] {
        let of_list = |list: &List| {
            let agents = |side: usize| places.agents.iter().map(move |globs| (globs[side], false));
            match list {
                List::Secrets => agents(0).chain(secrets::GLOBS.map(|it| (it, true))).collect(),
                List::Credentials => agents(0).collect(),
                List::HookConfig => agents(1).chain([(OWN_FILES, false)]).collect(),
                List::Project | List::Scratch | List::Own => Vec::new(),
            }
        };
        let each = |(globs, is_secret): (Names, bool)| {
            globs
                .split_ascii_whitespace()
                .filter_map(move |it| Listed::new(it, is_secret, places.env))
        };
        self.listed.get_or_init(|| self.lists.iter().flat_map(of_list).flat_map(each).collect())
    }
}
