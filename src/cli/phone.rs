use anyhow::{Context, Result};

use super::input;
use super::out::{self, BOLD, PLAIN, paint};
use crate::config::Env;
use crate::hooks::tree::edit;
use crate::problem::Problem;
use crate::service::recipes::{Change, built_in};
use crate::service::requests::phone::Topic;
use crate::service::scripts::secrets;
use crate::{json, text};

/// Get alerts on your phone, and answer requests there
///
/// It makes a topic on an ntfy server, adds the recipe `phone` to your own tree, and sends a first
/// message. Run it again to see the topic.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter phone https://ntfy.example.com")]
pub struct Args {
    /// The ntfy server [default: the one in use, else `https://ntfy.sh`]
    server: Option<String>,
    /// Make a new topic, so that the old address can no longer answer requests
    #[arg(long)]
    renew: bool,
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
    /// For the recipe: send the `alert` on stdin, and wait for the answer to its request
    #[arg(long, exclusive = true)]
    pub send: bool,
}

const WHAT_LEAVES: [&str; 2] = [
    "each alert: the project's name, the agent, and the start of its last words or its error",
    "for a request: the whole command or diff, up to 1,000 bytes, or the question",
];
const WHO_READS_IT: &str = "Secrets that Tenter knows are hidden first. The server can read all of \
    it. Whoever knows the topic's address can read it too, and can approve your agents' calls.";

pub fn run(env: &Env, args: &Args) -> Result<()> {
    if args.send {
        let mut topic = Topic::load(env)?.ok_or_else(|| {
            Problem::new("nothing was sent, as there is no topic", "run `tenter phone`")
        })?;
        let alert = serde_json::from_str(&text::decode(&input::read(2 * json::MAX_BYTES)?));
        topic.secrets = secrets::of_script(env);
        return topic.send(env, &alert.context("stdin is not the payload of an `alert`")?);
    }
    let topic = Topic::choose(env, args.server.as_deref(), args.renew)?;
    say!("This will leave the machine, for {}:", paint(BOLD, &topic.server));
    for what in WHAT_LEAVES {
        out::wrapped((PLAIN, "  - "), PLAIN, what);
    }
    out::styled(PLAIN, WHO_READS_IT);
    input::require_yes(args.yes, "Go on?", "nothing was set up")?;
    topic.publish("Tenter", "Your agents' alerts will arrive here.", &[])?;
    topic.save(env)?;
    let (tree, recipe) = (edit::destination(env, true)?, built_in::find("phone")?);
    if !recipe.is_in(&tree) {
        for path in Change::adding(&tree, &recipe, false)?.write(env)? {
            say!("Added {}", paint(PLAIN, env.pretty(&path)));
        }
    }
    say!("\nIn the ntfy app, subscribe to {}", paint(BOLD, topic.address()));
    say!("On an iPhone, only the newest notification has buttons. The app has them all.");
    say!("`tenter disable alert phone.sh --user` stops it.");
    Ok(())
}
