//! The step of `connect` that adds the usual guards.

use std::time::Duration;

use anyhow::Result;

use super::out::{self, BAD, BOLD, DIM, GOOD, PLAIN, WARN, paint};
use super::{input, progress};
use crate::config::Env;
use crate::event::Time;
use crate::hooks::tree::Tree;
use crate::service::recipes::{Change, Recipe, built_in};
use crate::service::replay::{Replay, replay};
use crate::text::{self, count};

const USUAL: [(&str, &str); 3] = [
    ("guard-commands", "asks before work is lost, and blocks what wrecks a machine"),
    ("guard-services", "asks before a deployment or a database is destroyed"),
    ("protect-secrets", "keeps secrets from the model"),
];
const PAST: Duration = Duration::from_hours(30 * 24);
const CALLS_SHOWN: usize = 5;

/// Those that the user's own tree lacks.
fn missing(tree: &Tree) -> Vec<Recipe> {
    let all = USUAL.iter().flat_map(|(name, _)| built_in::find(name));
    all.filter(|recipe| !recipe.was_added_to(tree)).collect()
}

pub fn is_wanted(env: &Env) -> Result<bool> {
    let names: Vec<_> =
        missing(&Tree::user(env, &env.cwd()?)?).into_iter().map(|recipe| recipe.name).collect();
    if names.is_empty() {
        return Ok(false);
    }
    say!("\nThese guards suit most people:");
    let offered = USUAL.iter().filter(|(name, _)| names.iter().any(|it| it == name));
    out::table("  ", offered.map(|&(name, does)| vec![(BOLD, name.into()), (PLAIN, does.into())]));
    let since = Time(Time::now().0.saturating_sub_unsigned(PAST.as_secs() * 1000));
    progress::begin("Trying them on your past calls");
    // The past only helps with the choice.
    if let Ok(past) = replay(env, &names, Some(since), true) {
        print_past(&past);
    }
    input::offer("Add them for all your projects?")
}

fn print_past(Replay { calls, differences, .. }: &Replay) {
    if *calls == 0 {
        return out::styled(DIM, "This project has no past calls to try them on.");
    }
    let stopped: Vec<_> =
        differences.iter().filter(|it| matches!(it.verdict, "block" | "ask")).collect();
    let (calls, number) = (count(*calls, "call"), stopped.len());
    say!("Of {calls} in this project's last 30 days, they would have stopped {number}.");
    let rows = stopped.iter().rev().take(CALLS_SHOWN).map(|it| {
        let style = if it.verdict == "block" { BAD } else { WARN };
        vec![(style, it.verdict.to_owned()), (PLAIN, text::fit(&it.tool.summary(), 68))]
    });
    out::table("  ", rows);
}

pub fn add(env: &Env, dry_run: bool) -> Result<()> {
    let tree = Tree::user(env, &env.cwd()?)?;
    let (recipes, place) = (missing(&tree), paint(PLAIN, env.pretty(&tree.dir)));
    if recipes.is_empty() {
        say!("{}: {}", paint(BOLD, "Guards"), paint(GOOD, "already added"));
    }
    for recipe in recipes {
        let change = Change::adding(&tree, &recipe, false)?;
        if !dry_run {
            change.write(env)?;
        }
        let done = if dry_run { "would be added" } else { "added" };
        say!("{}: {} to {place}", paint(BOLD, &recipe.name), paint(GOOD, done));
    }
    Ok(())
}
