//! How one agent looks in its terminal, as data: its `rules.toml`, and the user's additions.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use itertools::Itertools;
use regex_lite::{Regex, RegexBuilder};
use serde::Deserialize;

use super::dialogs::Keys;
use super::view::HintStyle;
use crate::config::{Env, parse_toml};
use crate::event::Look;
use crate::os::files;
use crate::problem::Problem;

/// What decides is at the bottom of a screen, and matching costs by the line.
const SCREEN_LINES: usize = 40;
/// A longer run of one character, such as a rule across the screen, is cut to this.
const LONGEST_RUN: usize = 48;

/// Pieces of patterns, by name.
type Parts = BTreeMap<String, String>;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct RuleFile {
    /// The names of its processes, if not just the agent's name.
    programs: Vec<String>,
    /// Drops the built-in rules, which otherwise follow the user's.
    replace: bool,
    parts: Parts,
    #[serde(rename = "file")]
    status_file: Option<StatusFile>,
    title: Vec<Rule>,
    screen: Vec<Rule>,
    /// Screens on which the input box is empty, so that a prompt may be typed.
    empty_input: Vec<Rule>,
    /// How a hint in the input box looks, if not just faint.
    hint_styles: Option<Vec<HintStyle>>,
    /// Screens that no turn can show, whatever the title or the last hook says.
    no_turn: Vec<Rule>,
    keys: Option<Keys>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct StatusFile {
    folder: StatusFolder,
    /// With the agent's `{pid}`, or its `{session}` id.
    name: String,
    /// It is appended to, and not rewritten.
    #[serde(default)]
    log: bool,
    /// The JSON field that names its session.
    session: Option<String>,
    rules: Vec<Rule>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct StatusFolder {
    variable: String,
    /// Under the home folder.
    default: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Rule {
    /// Absent in the rules that only say yes or no.
    look: Option<Look>,
    matches: String,
    unless: Option<String>,
    /// Compiled on first use, since most agents are not running.
    #[serde(skip)]
    compiled: OnceCell<Result<(Regex, Option<Regex>), String>>,
}

pub(super) fn compile(pattern: &str) -> Result<Regex, String> {
    let regex = RegexBuilder::new(pattern).multi_line(true).build();
    regex.map_err(|error| format!("{error} in `{pattern}`"))
}

impl Rule {
    fn compiled(&self) -> &Result<(Regex, Option<Regex>), String> {
        self.compiled.get_or_init(|| {
            Ok((compile(&self.matches)?, self.unless.as_deref().map(compile).transpose()?))
        })
    }

    fn apply(&self, text: &str) -> Option<Sighting> {
        let (matches, unless) = self.compiled().as_ref().ok()?;
        if !matches.is_match(text) || unless.as_ref().is_some_and(|unless| unless.is_match(text)) {
            return None;
        }
        let detail = (matches.captures_len() > 1)
            .then(|| Some(matches.captures(text)?.name("detail")?.as_str().trim().to_owned()));
        Some((self.look.unwrap_or(Look::Idle), detail.flatten().unwrap_or_default()))
    }
}

impl RuleFile {
    fn parse(path: &Path, bytes: &[u8], inherited: &Parts) -> Result<Self, Problem> {
        let mut file: Self = parse_toml(path, bytes)?;
        let mut parts = inherited.clone();
        parts.extend(file.parts.clone());
        for rule in file.rules() {
            for pattern in std::iter::once(&mut rule.matches).chain(&mut rule.unless) {
                // Twice, as a part may use another.
                for (name, part) in parts.iter().chain(&parts) {
                    *pattern = pattern.replace(&format!("{{{name}}}"), &format!("(?:{part})"));
                }
            }
        }
        Ok(file)
    }

    fn rules(&mut self) -> impl Iterator<Item = &mut Rule> {
        let of_file = self.status_file.iter_mut().map(|file| &mut file.rules);
        let lists = [&mut self.title, &mut self.screen, &mut self.empty_input, &mut self.no_turn];
        lists.into_iter().chain(of_file).flatten()
    }
}

/// A look, and the words that go with it.
pub type Sighting = (Look, String);

#[derive(Debug)]
pub struct Rules {
    pub agent: String,
    /// The further names of its processes that its adapter knows.
    pub processes: Vec<&'static str>,
    file: RuleFile,
}

fn first_match(rules: &[Rule], text: &str) -> Option<Sighting> {
    rules.iter().find_map(|rule| rule.apply(text))
}

impl Rules {
    pub fn built_in(agent: &str, text: &str) -> Result<Self, Problem> {
        let file = RuleFile::parse(Path::new(agent), text.as_bytes(), &Parts::new())?;
        Ok(Self { agent: agent.to_owned(), processes: Vec::new(), file })
    }

    /// Puts the rules of the user's file before these. With a mistake in it, nothing changes.
    pub fn add(&mut self, path: &Path) -> Result<(), Problem> {
        let ignored = |cause: &dyn std::fmt::Display| {
            let cause = format!("{}: {cause}", path.display());
            Problem::new(cause, "correct it; until then the file is ignored")
        };
        let bytes = files::read_regular(path, 1 << 20).map_err(|error| ignored(&error))?;
        let mut own = RuleFile::parse(path, &bytes, &self.file.parts)?;
        let file_rules = own.status_file.iter().flat_map(|file| &file.rules);
        let mut need_a_look = own.title.iter().chain(&own.screen).chain(file_rules);
        if let Some(rule) = need_a_look.find(|rule| rule.look.is_none()) {
            return Err(ignored(&format_args!("the rule for `{}` has no `look`", rule.matches)));
        }
        let of_rules = own.rules().find_map(|rule| rule.compiled().clone().err());
        let of_keys = own.keys.iter().flat_map(Keys::patterns).find_map(|it| compile(it).err());
        if let Some(error) = of_rules.or(of_keys) {
            return Err(ignored(&error));
        }
        let built_in = std::mem::take(&mut self.file);
        if !own.replace {
            own.title.extend(built_in.title);
            own.screen.extend(built_in.screen);
            own.empty_input.extend(built_in.empty_input);
            own.no_turn.extend(built_in.no_turn);
            own.status_file = own.status_file.or(built_in.status_file);
            own.hint_styles = own.hint_styles.or(built_in.hint_styles);
            own.keys = own.keys.or(built_in.keys);
        }
        self.file = own;
        Ok(())
    }

    pub fn is_for_program(&self, name: &String) -> bool {
        *name == self.agent
            || self.processes.contains(&name.as_str())
            || self.file.programs.contains(name)
    }

    /// The variable that says where its status files are.
    pub fn variable(&self) -> Option<&str> {
        Some(&self.file.status_file.as_ref()?.folder.variable)
    }

    pub fn keys(&self) -> &Keys {
        static NONE: LazyLock<Keys> = LazyLock::new(Keys::default);
        self.file.keys.as_ref().unwrap_or(&NONE)
    }

    pub fn read_title(&self, title: &str) -> Option<Sighting> {
        first_match(&self.file.title, title.trim_end())
    }

    pub fn read_screen(&self, screen: &str) -> Option<Sighting> {
        first_match(&self.file.screen, &tidy(screen))
    }

    pub fn shows_no_turn(&self, screen: &str) -> bool {
        !self.file.no_turn.is_empty() && first_match(&self.file.no_turn, &tidy(screen)).is_some()
    }

    pub fn hint_styles(&self) -> &[HintStyle] {
        self.file.hint_styles.as_deref().unwrap_or(&[HintStyle::Faint])
    }

    /// `None` if there is no rule that could tell.
    pub fn has_empty_input(&self, screen: &str) -> Option<bool> {
        let rules = &self.file.empty_input;
        (!rules.is_empty()).then(|| first_match(rules, &tidy(screen)).is_some())
    }

    /// Where the agent's process `pid` keeps the status of `session`, if it does.
    pub fn status_file(&self, env: &Env, pid: u32, session: Option<&str>) -> Option<PathBuf> {
        let StatusFile { folder, name, .. } = self.file.status_file.as_ref()?;
        let name = name.replace("{pid}", &pid.to_string());
        let name =
            if name.contains("{session}") { name.replace("{session}", session?) } else { name };
        Some(env.folder(&folder.variable, &folder.default).ok()?.join(name))
    }

    pub fn status_file_is_a_log(&self) -> bool {
        self.file.status_file.as_ref().is_some_and(|file| file.log)
    }

    /// The session that a status file says it is about.
    pub fn session_in_file(&self, text: &str) -> Option<String> {
        let field = self.file.status_file.as_ref()?.session.as_ref()?;
        Some(serde_json::from_str::<serde_json::Value>(text).ok()?.get(field)?.as_str()?.to_owned())
    }

    pub fn read_file(&self, text: &str) -> Option<Sighting> {
        first_match(&self.file.status_file.as_ref()?.rules, text)
    }
}

/// The text that screen rules see: the last lines that are not blank, without trailing spaces.
pub fn tidy(screen: &str) -> String {
    let lines = screen.lines().map(str::trim_end).filter(|line| !line.is_empty());
    let (mut text, mut last, mut run) = (String::from("\n"), '\n', 0);
    for c in
        lines.tail(SCREEN_LINES).join("\n").chars().map(|c| if c == '\u{a0}' { ' ' } else { c })
    {
        run = if c == last { run + 1 } else { 1 };
        last = c;
        if run <= LONGEST_RUN {
            text.push(c);
        }
    }
    text
}
