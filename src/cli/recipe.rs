use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::out::{self, BOLD, DIM, GOOD, PLAIN, paint};
use crate::config::Env;
use crate::hooks::tree::edit;
use crate::hooks::tree::recipes::{self, Recipe};
use crate::service::{connections, scripts};

/// Ready-made hooks: list them, read one, or copy it into your tree
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter recipe add guard-commands protect-secrets")]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the recipes, and mark those that apply here
    #[command(after_help = "Example:\n  tenter recipe list")]
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print a recipe's script
    #[command(after_help = "Example:\n  tenter recipe show tests")]
    Show { name: String },
    /// Copy recipes into the tree, where they are yours to edit
    #[command(after_help = "Example:\n  tenter recipe add guard-commands --user")]
    Add {
        #[arg(required = true, value_name = "NAME")]
        names: Vec<String>,
        /// Into your own tree, for every project
        #[arg(long)]
        user: bool,
        /// Replace a copy that was edited
        #[arg(long)]
        force: bool,
    },
}

pub fn run(env: &Env, args: Args) -> Result<()> {
    match args.action.unwrap_or(Action::List { json: false }) {
        Action::List { json } => list(env, json),
        Action::Show { name } => {
            out::raw(recipes::find(&name)?.script.as_bytes());
            Ok(())
        }
        Action::Add { names, user, force } => add(env, &names, user, force),
    }
}

fn list(env: &Env, as_json: bool) -> Result<()> {
    let trees = edit::trees(env)?;
    let is_added = |recipe: &Recipe| trees.iter().any(|tree| tree.dir.join(&recipe.files()[0]).exists());
    if as_json {
        let describe = |recipe: &Recipe| json!({"name": recipe.name, "summary": recipe.summary(), "files": recipe.files(), "added": is_added(recipe)});
        out::json(&recipes::ALL.iter().map(describe).collect::<Vec<_>>());
        return Ok(());
    }
    let row = |recipe: &Recipe| {
        let mark = if is_added(recipe) { "added" } else { "" };
        vec![(BOLD, recipe.name.to_owned()), (GOOD, mark.to_owned()), (PLAIN, recipe.summary().to_owned())]
    };
    out::table("", recipes::ALL.iter().map(row));
    say!("\n{}", paint(DIM, "`tenter recipe show NAME` prints one; `tenter recipe add NAME` copies it."));
    Ok(())
}

fn add(env: &Env, names: &[String], user: bool, force: bool) -> Result<()> {
    let chosen = names.iter().map(|name| recipes::find(name)).collect::<Result<Vec<_>, _>>()?;
    let scripts: Vec<(&Recipe, String)> = chosen
        .iter()
        .flat_map(|recipe| recipe.files().into_iter().map(move |file| (*recipe, file)))
        .collect();
    let tree = edit::destination(env, user)?;
    for (recipe, file) in &scripts {
        edit::check_script(&tree, Path::new(file), recipe.script.as_bytes(), force)?;
    }
    let mut added = Vec::new();
    for (recipe, file) in &scripts {
        // Anew each time, since adding a script changes what is approved.
        let tree = edit::destination(env, user)?;
        let path = edit::add_script(&tree, Path::new(file), recipe.script.as_bytes(), force, 0o755)?;
        say!("Added {}", paint(BOLD, env.relative(&path)));
        added.push(path);
    }
    out::findings(scripts::problems_of(env, &added)?);
    for step in chosen.iter().filter_map(|recipe| recipe.next_step()) {
        say!("{}", paint(PLAIN, step));
    }
    if connections::connected_agents(env)?.is_empty() {
        say!("No agent is connected yet: run `tenter connect`.");
    }
    Ok(())
}
