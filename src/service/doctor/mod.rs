mod agents;
mod own;
mod status;

use anyhow::Result;
use serde::Serialize;

pub use self::agents::obstacle;
use super::scripts::{self, Survey};
use crate::config::Env;
use crate::hooks::tree::inventory::Item;
use crate::problem::Problem;
use crate::text;

#[derive(Default, Serialize)]
pub struct Check {
    pub name: String,
    pub summary: String,
    #[serde(flatten)]
    facts: serde_json::Value,
    pub problems: Vec<Problem>,
    pub notes: Vec<Problem>,
}

impl Check {
    fn new(name: impl Into<String>, summary: impl Into<String>) -> Self {
        Self { name: name.into(), summary: summary.into(), ..Self::default() }
    }

    pub fn awaits_a_proof(&self) -> bool {
        self.facts["proof"] == "untried"
    }

    fn with(mut self, problems: impl IntoIterator<Item = Problem>) -> Self {
        self.problems.extend(problems);
        self
    }
}

pub fn check(env: &Env) -> Result<[(&'static str, Vec<Check>); 4]> {
    Ok([
        ("Agents", agents::check(env)?),
        ("Hooks", trees(env)),
        ("Status", status::check(env)),
        ("Tenter", own::check(env)),
    ])
}

fn trees(env: &Env) -> Vec<Check> {
    let check = |Survey { tree, problems, items }| {
        let on = text::count(items.iter().filter(|item| item.enabled).count(), "script");
        let check =
            Check::new(env.relative(&tree.dir), format!("{}, {on}", tree.access().as_ref()));
        check.with(problems).with(items.iter().flat_map(Item::named_problems))
    };
    match scripts::trees(env) {
        Ok(trees) if trees.is_empty() => {
            let check =
                Check::new("none here", "add some with `tenter rule` or `tenter recipe add`");
            vec![check.with(scripts::homeless(env))]
        }
        Ok(trees) => trees.into_iter().map(check).collect(),
        Err(error) => {
            vec![Check::new("this folder", "cannot be read").with([Problem::of(&error, "")])]
        }
    }
}
