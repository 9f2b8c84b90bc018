//! The checks of `tenter doctor`.

mod agents;
mod own;
mod status;

use anyhow::Result;
use serde::Serialize;

use super::scripts::{self, Survey};
use crate::config::Env;
use crate::hooks::tree::inventory::Item;
use crate::problem::Problem;
use crate::text;

/// One thing that was checked.
#[derive(Debug, Default, Serialize)]
pub struct Check {
    pub name: String,
    pub summary: String,
    #[serde(flatten)]
    pub facts: serde_json::Map<String, serde_json::Value>,
    pub problems: Vec<Problem>,
    pub notes: Vec<Problem>,
}

impl Check {
    fn new(name: impl Into<String>, summary: impl Into<String>) -> Self {
        Self { name: name.into(), summary: summary.into(), ..Self::default() }
    }
}

/// Each section with its title.
pub fn check(env: &Env) -> Result<[(&'static str, Vec<Check>); 4]> {
    Ok([
        ("Agents", agents::check(env)?),
        ("Hooks", trees(env)),
        ("Status", status::check(env)),
        ("Tenter", own::check(env)),
    ])
}

fn trees(env: &Env) -> Vec<Check> {
    let trees = match scripts::trees(env) {
        Ok(trees) if trees.is_empty() => {
            let problems = scripts::homeless(env).into_iter().collect();
            return vec![Check {
                problems,
                ..Check::new("none here", "`tenter init` makes a folder for them")
            }];
        }
        Ok(trees) => trees,
        Err(error) => {
            return vec![Check {
                problems: vec![Problem::of(&error, "")],
                ..Check::new("this folder", "cannot be read")
            }];
        }
    };
    let check = |Survey { tree, problems, items }| {
        let on = items.iter().filter(|item| item.enabled).count();
        let mut check = Check::new(
            env.relative(&tree.dir),
            format!("{}, {}", tree.access().as_ref(), text::count(on, "script")),
        );
        check.problems = problems;
        check.problems.extend(items.iter().flat_map(Item::named_problems));
        check
    };
    trees.into_iter().map(check).collect()
}
