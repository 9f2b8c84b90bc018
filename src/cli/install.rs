use std::ffi::OsString;
use std::path::{Path, PathBuf, is_separator};

use anyhow::Result;

use super::out::{self, BOLD, paint};
use crate::config::Env;
use crate::event;
use crate::hooks::tree::edit;
use crate::hooks::tree::script::is_off_name;
use crate::os::files;
use crate::problem::Problem;
use crate::service::scripts::{self, Survey};

/// Copy a script into an event's folder
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter install tool_use/shell guard.sh --sync")]
pub struct Args {
    /// The event, or a sub-folder of it such as `tool_use/shell`
    event: String,
    file: PathBuf,
    /// Make it a gate, by putting `sync-` before its name
    #[arg(long)]
    sync: bool,
    /// Into your own tree instead of the project's
    #[arg(long)]
    user: bool,
    /// Replace a script of the same name
    #[arg(long)]
    force: bool,
}

pub fn run(env: &Env, args: &Args) -> Result<()> {
    let folder = args.event.trim_end_matches(is_separator);
    for (depth, name) in folder.split(is_separator).enumerate() {
        if depth > 0 || name != "all" {
            event::check_name(name)?;
        }
    }
    let content = files::read_regular(&args.file, u64::MAX).map_err(|error| {
        Problem::new(format!("cannot read {}: {error}", args.file.display()), "name a script file")
    })?;
    let given = args.file.file_name().unwrap_or_default();
    let mut name =
        OsString::from(if args.sync && !given.as_encoded_bytes().starts_with(b"sync-") {
            "sync-"
        } else {
            ""
        });
    name.push(given);

    let tree = edit::destination(env, args.user)?;
    let path =
        edit::add_script(&tree, &Path::new(folder).join(&name), &content, args.force, 0o755)?;
    let kind = if name.as_encoded_bytes().starts_with(b"sync-") { "a gate" } else { "async" };
    say!("Installed {} ({kind}).", paint(BOLD, env.relative(&path)));
    for Survey { tree, items, .. } in
        scripts::trees(env)?.iter().filter(|other| other.tree.dir == tree.dir)
    {
        let own = items.iter().find(|item| item.script.path == path);
        let no_hook = (own.is_none() || is_off_name(&name))
            .then(|| Problem::new("a file of this name is no hook, so it never runs", "rename it"));
        let problems = own.into_iter().flat_map(|item| item.problems.clone());
        out::findings(problems.chain(no_hook).chain(tree.obstacle(env)));
    }
    Ok(())
}
