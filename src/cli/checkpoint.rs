use std::path::PathBuf;

use anyhow::Result;

use super::out::{self, PLAIN, paint};
use crate::config::Env;
use crate::hooks::run::PAYLOAD_VARIABLE;
use crate::os::paths;
use crate::service::scripts::payload;
use crate::service::turns::by_hand::{self, Taken};

/// Take a checkpoint by hand, to come back to with `tenter undo`
///
/// Tenter takes one at each prompt, so inside a hook script this command takes no new one.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter checkpoint && ./migrate.sh")]
pub struct Args {
    /// Instead, write the project's files as they were before the last turn into this new folder,
    /// and print the path of the current folder in that copy
    #[arg(long, value_name = "FOLDER")]
    write_to: Option<PathBuf>,
}

pub fn run(env: &Env, args: &Args) -> Result<()> {
    let is_in_a_script = env.var_os(PAYLOAD_VARIABLE).is_some();
    if let Some(folder) = &args.write_to {
        let id = is_in_a_script.then(|| payload::session(env)).transpose()?;
        let place = by_hand::write_out(env, id.as_deref(), folder)?;
        out::raw(format!("{}\n", paths::text(&place)).as_bytes());
    } else if !is_in_a_script {
        let Taken { root, id, notices } = by_hand::take(env)?;
        for notice in &notices {
            out::warning(notice.trim_start_matches("Tenter: "));
        }
        let root = paint(PLAIN, env.pretty(&root));
        say!("Took a checkpoint of {root}. `tenter undo {id}` goes back to it.");
    }
    Ok(())
}
