//! The options `runs`, `reads`, `writes`, `deletes` and `except`.

use std::sync::OnceLock;

use super::pattern::Pattern;
use crate::agents;
use crate::config::Env;
use crate::facts::line::CommandPattern;
use crate::facts::secrets;
use crate::os::paths;
use crate::text::{self, Names};

/// It takes in the agents' credentials.
const SECRETS: &str = "@secrets";
/// These stand for the files that the adapters list.
const CREDENTIALS: &str = "@credentials";
const HOOK_CONFIG: &str = "@hook-config";
/// Tenter's own part of the latter.
const OWN_FILES: Names = "**/.tenter/ **/.scorpiox/hooks/ ~/.config/tenter/ ~/.local/state/tenter/ \
    $XDG_CONFIG_HOME/tenter/ $XDG_STATE_HOME/tenter/ $APPDATA/tenter/ $LOCALAPPDATA/tenter/";

#[derive(Debug, Clone, Default)]
pub struct Filters {
    pub runs: Vec<CommandPattern>,
    pub reads: Globs,
    pub writes: Globs,
    pub deletes: Globs,
    pub except: Globs,
}

#[derive(Debug, Clone, Default)]
pub struct Globs {
    patterns: Vec<Pattern>,
    lists: Vec<&'static str>,
    /// Both together.
    all: OnceLock<Vec<Pattern>>,
}

fn items(list: &str) -> impl Iterator<Item = &str> {
    text::split_outside_braces(list, |c| c == ',').map(str::trim).filter(|item| !item.is_empty())
}

impl Filters {
    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
            && [&self.reads, &self.writes, &self.deletes].iter().all(|globs| globs.is_empty())
    }

    /// Fails with the reason why `value` cannot be read, and then adds none of it.
    pub fn add(&mut self, name: &str, value: &str) -> Result<(), String> {
        if items(value).next().is_none() {
            return Err("it names nothing".to_owned());
        }
        match name {
            "runs" => {
                self.runs.extend(
                    items(value).map(CommandPattern::parse).collect::<Result<Vec<_>, _>>()?,
                );
            }
            "reads" => self.reads.add(value)?,
            "writes" => self.writes.add(value)?,
            "deletes" => self.deletes.add(value)?,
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
        let mut all = self.clone();
        for item in items(&paths::text(value.as_ref())) {
            match text::closest(item, [SECRETS, CREDENTIALS, HOOK_CONFIG])
                .filter(|_| item.starts_with('@'))
            {
                Some(list) if list == item => all.lists.push(list),
                Some(list) => return Err(format!("did you mean `{list}`?")),
                None if item.starts_with(['$', '!']) => {
                    return Err(format!("a glob cannot start with `{}`", &item[..1]));
                }
                None => all.patterns.extend(Pattern::parse_list(item)?),
            }
        }
        *self = all;
        Ok(())
    }

    /// With those that the lists stand for.
    pub fn patterns(&self, env: &Env) -> &[Pattern] {
        if self.lists.is_empty() {
            &self.patterns
        } else {
            self.all.get_or_init(|| self.with_lists(env))
        }
    }

    fn with_lists(&self, env: &Env) -> Vec<Pattern> {
        let of_list = |list: &&str| -> Vec<Names> {
            match *list {
                SECRETS | CREDENTIALS => {
                    agents::ALL.iter().map(|agent| agent.credentials).collect()
                }
                _ => agents::ALL.iter().map(|agent| agent.hook_config).chain([OWN_FILES]).collect(),
            }
        };
        let parse = |glob: &str| {
            let (folder, rest) = match glob.strip_prefix('$').and_then(|rest| rest.split_once('/'))
            {
                Some((name, rest)) => (format!("{}/", env.var(name)?.trim_end_matches('/')), rest),
                None => (String::new(), glob),
            };
            Some(Pattern::parse_list_after(&folder, rest).expect("a built-in glob is sound"))
        };
        let globs = self.lists.iter().flat_map(of_list).flat_map(str::split_ascii_whitespace);
        let secret = self.lists.contains(&SECRETS).then(secrets::globs).into_iter().flatten();
        let secret = secret
            .filter_map(|glob| parse(&glob))
            .flatten()
            .map(|glob| glob.unless(secrets::is_exempt));
        self.patterns
            .iter()
            .cloned()
            .chain(secret)
            .chain(globs.filter_map(parse).flatten())
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_glob_is_sound() {
        let lists = agents::ALL.iter().flat_map(|agent| [agent.credentials, agent.hook_config]);
        for glob in lists.chain([OWN_FILES]).flat_map(str::split_ascii_whitespace) {
            assert!(Pattern::parse_list(glob).is_ok(), "{glob}");
        }
    }
}
