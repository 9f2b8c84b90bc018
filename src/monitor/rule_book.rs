//! The screen rules of all agents: those that are built in, and the user's.

use std::path::PathBuf;

use crate::agents;
use crate::config::Env;
use crate::os::files;
use crate::os::process::Process;
use crate::problem::Problem;
use crate::store::Record;
use crate::terminal::rules::Rules;

#[derive(Debug, Default)]
pub struct RuleBook {
    pub all: Vec<Rules>,
    /// The user's files that are ignored, and why.
    pub problems: Vec<Problem>,
}

impl RuleBook {
    pub fn user_files(env: &Env) -> Vec<PathBuf> {
        let Ok(folder) = env.config_dir() else { return Vec::new() };
        let all = files::newest_first(&folder.join("agents")).into_iter().map(|(_, path)| path);
        all.filter(|path| files::has_extension(path, "toml")).collect()
    }

    pub fn built_in() -> Self {
        let mut book = Self::default();
        for agent in agents::ALL {
            match Rules::built_in(agent.name, agent.rules) {
                Ok(mut rules) => {
                    rules.processes = agent.processes.split_whitespace().collect();
                    rules.processes.push(agent.program);
                    book.all.push(rules);
                }
                Err(problem) => book.problems.push(problem),
            }
        }
        book
    }

    pub fn load(env: &Env) -> Self {
        let mut book = Self::built_in();
        for path in Self::user_files(env) {
            let agent = path.file_stem().unwrap_or_default().to_string_lossy();
            let added = match book.all.iter_mut().find(|known| known.agent == agent) {
                Some(known) => known.add(&path),
                None => Rules::built_in(&agent, "")
                    .and_then(|mut new| new.add(&path).map(|()| book.all.push(new))),
            };
            book.problems.extend(added.err());
        }
        book
    }

    pub fn of(&self, agent: &str) -> Option<&Rules> {
        self.all.iter().find(|rules| rules.agent == agent)
    }

    pub fn of_record(&self, record: &Record) -> Option<&Rules> {
        self.of(record.agent.as_deref()?)
    }

    /// The agent that runs in `process`.
    pub fn recognise(&self, process: &Process) -> Option<&Rules> {
        let names = process.program_names(&process.args());
        self.all.iter().find(|rules| names.iter().any(|name| rules.is_for_program(name)))
    }
}
