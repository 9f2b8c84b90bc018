use std::io::IsTerminal;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, bail};
use serde_json::json;

use super::out::{self, BOLD, DIM, GOOD, PLAIN, paint};
use super::{input, progress};
use crate::config::Env;
use crate::hooks::tree::{Tree, edit};
use crate::problem::Problem;
use crate::service::recipes::{Change, Recipe, built_in, script_name, updates};
use crate::service::scripts;
use crate::service::setup::connections;

/// Ready-made hooks: list them, read one, copy it into your tree, or update your copies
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
        /// A recipe's name, a folder, or `GIT_URL[@REF]`
        #[arg(required = true, value_name = "NAME")]
        names: Vec<String>,
        /// Use your own tree, which applies in every project
        #[arg(long)]
        user: bool,
        /// Replace a copy that was edited
        #[arg(long)]
        force: bool,
        /// Do not ask about scripts from elsewhere
        #[arg(short, long)]
        yes: bool,
    },
    /// Bring your copies up to date, keeping your edits
    #[command(after_help = "Example:\n  tenter recipe update guard-commands")]
    Update {
        /// A recipe, its origin or one of its scripts [default: all that apply here]
        name: Option<String>,
        /// Do not ask
        #[arg(short, long)]
        yes: bool,
    },
}

pub fn run(env: &Env, args: Args) -> Result<ExitCode> {
    match args.action.unwrap_or(Action::List { json: false }) {
        Action::List { json } => list(env, json)?,
        Action::Show { name } => show(&name)?,
        Action::Add { names, user, force, yes } => {
            add(env, &names, &edit::destination(env, user)?, force, yes)?;
        }
        Action::Update { name, yes } => return update(env, name.as_deref(), yes),
    }
    Ok(ExitCode::SUCCESS)
}

fn show(name: &str) -> Result<()> {
    let recipe = match built_in::find(name) {
        Ok(recipe) => recipe,
        Err(unknown) => return Ok(built_in::script(name).map(out::raw).ok_or(unknown)?),
    };
    let main = recipe.main().map(|(_, script)| script);
    out::raw(main.unwrap_or_default());
    for path in recipe.paths().iter().filter(|path| recipe.files.get(Path::new(path)) != main) {
        let part = Some(script_name(Path::new(path))).filter(|part| *part != name).unwrap_or(path);
        out::aside(paint(DIM, format!("It comes with {path}: `tenter recipe show {part}`")));
    }
    Ok(())
}

fn list(env: &Env, as_json: bool) -> Result<()> {
    let trees = edit::trees(env)?;
    let is_added = |recipe: &Recipe| trees.iter().any(|tree| recipe.is_in(tree));
    if as_json {
        let describe = |recipe: &Recipe| {
            json!({
                "name": recipe.name,
                "summary": recipe.summary(),
                "files": recipe.paths(),
                "added": is_added(recipe),
            })
        };
        out::json(&built_in::ALL.iter().map(describe).collect::<Vec<_>>());
        return Ok(());
    }
    let row = |recipe: &Recipe| {
        let (style, mark) = if is_added(recipe) { (GOOD, "added") } else { (BOLD, "") };
        ((style, format!("{:15}  {mark}", recipe.name)), recipe.summary().to_owned())
    };
    out::descriptions("", built_in::ALL.iter().map(row).collect());
    say!(
        "\n{}",
        paint(DIM, "`tenter recipe show NAME` prints one; `tenter recipe add NAME` copies it.")
    );
    Ok(())
}

fn add(env: &Env, names: &[String], tree: &Tree, force: bool, yes: bool) -> Result<()> {
    if names.iter().any(|name| name == "checkpoint") {
        say!("Checkpoints are built in, so they need no recipe.");
    }
    progress::announce("Fetching");
    let changes = (names.iter().filter(|name| *name != "checkpoint"))
        .map(|name| Change::adding(tree, &Recipe::find(env, name)?, force))
        .collect::<Result<Vec<_>>>()?;
    for change in changes.iter().filter(|change| change.recipe.mark.is_some()) {
        review(change, yes)?;
    }
    let mut added = Vec::new();
    for change in &changes {
        // An earlier one may have brought a file of the same name.
        added.extend(Change::adding(tree, &change.recipe, force)?.write(env)?);
    }
    for path in &added {
        say!("Added {}", paint(BOLD, env.relative(path)));
    }
    out::findings(scripts::problems_of(env, &added)?);
    for step in changes.iter().filter_map(|change| change.recipe.next_step()) {
        out::styled(PLAIN, step);
    }
    if connections::connected_agents(env)?.is_empty() {
        say!("No agent is connected yet: run `tenter connect`.");
    }
    Ok(())
}

fn update(env: &Env, name: Option<&str>, yes: bool) -> Result<ExitCode> {
    progress::announce("Fetching");
    let (updates, mut all_fine) = (updates(env, name)?, true);
    if updates.is_empty() {
        say!("No recipe was added here.");
    }
    for update in updates {
        let applied = update.and_then(|update| apply(env, update, yes));
        for problem in applied.unwrap_or_else(|error| vec![Problem::of(&error, "")]) {
            out::error(&problem);
            all_fine = false;
        }
    }
    Ok(super::exit_code(all_fine))
}

/// Returns why some files stay as they were.
fn apply(env: &Env, change: Change, yes: bool) -> Result<Vec<Problem>> {
    let name = paint(BOLD, &change.recipe.name);
    for inside in &change.dropped {
        say!("{name} no longer has {}.", paint(PLAIN, inside.to_string_lossy()));
    }
    if !change.is_empty() {
        review(&change, yes)?;
    } else if change.left.is_empty() {
        say!("{name} is up to date in {}.", paint(PLAIN, env.relative(&change.tree.dir)));
    }
    for path in change.write(env)? {
        say!("Updated {}", paint(BOLD, env.relative(&path)));
    }
    for path in change.retire(env)? {
        say!("Switched off {}, which you can delete", paint(BOLD, env.relative(&path)));
    }
    out::diff(&change.differences);
    Ok(change.left)
}

/// Shows what would change, and asks.
fn review(change: &Change, yes: bool) -> Result<()> {
    out::diff(&change.diff());
    let name = paint(BOLD, &change.recipe.name);
    if !yes && change.recipe.mark.is_some() && !std::io::stdin().is_terminal() {
        bail!(Problem::new(
            format!(
                "{} was not copied, since its scripts would run with your rights and you have not \
                 approved them",
                change.recipe.name
            ),
            "read the scripts above, then add --yes"
        ));
    }
    let question = format!("Let these scripts from {name} run with your rights?");
    input::require_yes(yes, &question, &format!("{} was not copied", change.recipe.name))
}
