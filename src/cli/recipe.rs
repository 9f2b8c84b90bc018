use crate::service::caller::require_user;
use std::io::IsTerminal;
use std::process::ExitCode;

use anyhow::{Result, bail};
use serde_json::json;

use super::input;
use super::out::{self, BOLD, DIM, GOOD, PLAIN, paint};
use crate::config::Env;
use crate::hooks::tree::recipes::{self, Recipe};
use crate::hooks::tree::trust::Snapshot;
use crate::hooks::tree::{Tree, edit};
use crate::problem::Problem;
use crate::service::recipes::{Bundle, NewFile, Update, updates};
use crate::service::{connections, scripts};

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
        /// Into your own tree, for every project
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
            require_user(env, "to add a script")?;
            add(env, &names, &edit::destination(env, user)?, force, yes)?;
        }
        Action::Update { name, yes } => return update(env, name.as_deref(), yes),
    }
    Ok(ExitCode::SUCCESS)
}

fn show(name: &str) -> Result<()> {
    let script = recipes::script(name)?;
    out::raw(script.as_bytes());
    for (path, _) in recipes::find(name)
        .iter()
        .flat_map(|recipe| recipe.scripts)
        .filter(|(_, other)| *other != script)
    {
        let part = path.rsplit("/sync-").next().unwrap_or(path).trim_end_matches(".sh");
        out::aside(paint(DIM, format!("It comes with {path}: `tenter recipe show {part}`")));
    }
    Ok(())
}

fn list(env: &Env, as_json: bool) -> Result<()> {
    let trees = edit::trees(env)?;
    let is_added =
        |recipe: &Recipe| trees.iter().any(|tree| tree.dir.join(recipe.files()[0]).exists());
    if as_json {
        let describe = |recipe: &Recipe| json!({"name": recipe.name, "summary": recipe.summary(), "files": recipe.files(), "added": is_added(recipe)});
        out::json(&recipes::ALL.iter().map(describe).collect::<Vec<_>>());
        return Ok(());
    }
    let row = |recipe: &Recipe| {
        let mark = if is_added(recipe) { "added" } else { "" };
        vec![
            (BOLD, recipe.name.to_owned()),
            (GOOD, mark.to_owned()),
            (PLAIN, recipe.summary().to_owned()),
        ]
    };
    out::table("", recipes::ALL.iter().map(row));
    say!(
        "\n{}",
        paint(DIM, "`tenter recipe show NAME` prints one; `tenter recipe add NAME` copies it.")
    );
    Ok(())
}

fn add(env: &Env, names: &[String], tree: &Tree, force: bool, yes: bool) -> Result<()> {
    let (built_in, names): (Vec<_>, Vec<_>) = names.iter().partition(|name| *name == "checkpoint");
    built_in.iter().take(1).for_each(|_| say!("Checkpoints are built in, so they need no recipe."));
    let bundles = names.iter().map(|name| Bundle::find(env, name)).collect::<Result<Vec<_>>>()?;
    bundles.iter().try_for_each(|bundle| bundle.check(tree, force))?;
    for bundle in bundles.iter().filter(|bundle| bundle.is_from_elsewhere()) {
        review(tree, bundle, yes)?;
    }
    let mut added = Vec::new();
    for bundle in &bundles {
        added.extend(bundle.write(env, tree, force)?);
    }
    for path in &added {
        say!("Added {}", paint(BOLD, env.relative(path)));
    }
    out::findings(scripts::problems_of(env, &added)?);
    for step in bundles.iter().filter_map(|bundle| bundle.next_step) {
        say!("{}", paint(PLAIN, step));
    }
    if connections::connected_agents(env)?.is_empty() {
        say!("No agent is connected yet: run `tenter connect`.");
    }
    Ok(())
}

fn update(env: &Env, name: Option<&str>, yes: bool) -> Result<ExitCode> {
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
fn apply(env: &Env, update: Update, yes: bool) -> Result<Vec<Problem>> {
    let Update { tree, bundle, left, differences, dropped } = &update;
    let changes_nothing = bundle.files.is_empty() && dropped.is_empty();
    for inside in dropped {
        say!(
            "{} no longer has {}.",
            paint(BOLD, &bundle.name),
            paint(PLAIN, inside.to_string_lossy())
        );
    }
    if !changes_nothing {
        require_user(env, "to update a script")?;
        review(tree, bundle, yes)?;
    } else if left.is_empty() {
        say!(
            "{} is up to date in {}.",
            paint(BOLD, &bundle.name),
            paint(PLAIN, env.relative(&tree.dir))
        );
    }
    for path in bundle.write(env, tree, true)? {
        say!("Updated {}", paint(BOLD, env.relative(&path)));
    }
    for path in update.retire(env)? {
        say!("Switched off {}, which you can delete", paint(BOLD, env.relative(&path)));
    }
    out::diff(differences);
    Ok(update.left)
}

/// Shows what would change, and asks.
fn review(tree: &Tree, bundle: &Bundle, yes: bool) -> Result<()> {
    let (mut old, mut new) = (Snapshot::default(), Snapshot::default());
    for NewFile { inside, content, is_executable } in &bundle.files {
        new.insert(inside, content.clone(), *is_executable);
        if let Ok(copy) = std::fs::read(tree.dir.join(inside)) {
            old.insert(inside, copy, *is_executable);
        }
    }
    out::diff(&new.diff_from(&old));
    let name = paint(BOLD, &bundle.name);
    if !yes && bundle.is_from_elsewhere() && !std::io::stdin().is_terminal() {
        bail!(Problem::new(
            format!("nothing of {} was copied, since it would run as you", bundle.name),
            "read the scripts above, then add --yes"
        ));
    }
    if !yes && !input::confirm(&format!("Let these scripts of {name} run as you?"))? {
        bail!(Problem::new(
            format!("nothing of {} was copied", bundle.name),
            "answer `y`, or add --yes"
        ));
    }
    Ok(())
}
