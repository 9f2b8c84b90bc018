use std::ffi::OsString;
use std::io::{self, IsTerminal, Read, Write};
use std::process::ExitCode;

use crate::adapter::{Agent, WAKE};
use crate::config::Env;
use crate::dispatch::hook::{CRASHED, Via, respond};
use crate::dispatch::wake;
use crate::hooks::run::command_line::escape_in_strings;
use crate::json::{MAX_BYTES, MAX_OUTLINE_BYTES, Object};
use crate::os::crash;
use crate::service::requests::holding;
use crate::store::Record;
use crate::{agents, text};

/// Take one message from an agent and answer it. `connect` makes agents call this
///
/// The message comes on stdin and the answer goes to stdout, both in the agent's own JSON. The exit
/// code is always 0, unless `--wake` is given.
#[derive(Default, clap::Args)]
#[command(after_help = "Example:\n  tenter hook claude < message.json")]
pub struct Args {
    /// The agent that sends it
    agent: String,
    /// Say which entry is calling, for an agent that has several
    #[arg(long, value_name = "ENTRY")]
    via: Option<String>,
    /// The message, for an agent's notification program, which gets no stdin
    #[arg(long, value_name = "JSON")]
    message: Option<String>,
    /// Wait until a callback is due, print it and exit 2. This is for a session without a pane
    #[arg(long)]
    wake: bool,
    #[arg(skip)]
    has_crashed: bool,
}

/// The option with which a hook that has crashed starts anew.
const AFTER_A_CRASH: &str = "--after-a-crash";

fn complain(text: &str) {
    let _ = writeln!(io::stderr(), "tenter: {}", text::printable(text));
}

/// `None` if the words ask for help, which is left to clap.
pub fn serve(env: &Env, words: impl Iterator<Item = OsString>) -> Option<ExitCode> {
    let mut args = Args::default();
    let mut words = words.map(|word| word.to_string_lossy().into_owned());
    while let Some(word) = words.next() {
        match word.as_str() {
            "-h" | "--help" => return None,
            "--via" => args.via = words.next(),
            "--message" => args.message = words.next(),
            WAKE => args.wake = true,
            AFTER_A_CRASH => args.has_crashed = true,
            // Anything more may be from a newer Tenter's entry.
            _ if !args.agent.is_empty() => {}
            _ => args.agent = word,
        }
    }
    match agents::find(&args.agent) {
        Ok(agent) if args.wake => {
            let message = wake::await_callback(env, agent, &text::decode(&read_stdin().0));
            if message.is_some_and(|message| write!(io::stdout(), "{message}").is_ok()) {
                return Some(ExitCode::from(2));
            }
        }
        Ok(agent) => answer(env, agent, args),
        Err(problem) => complain(&problem.sentence()),
    }
    Some(ExitCode::SUCCESS)
}

fn answer(env: &Env, agent: &Agent, args: Args) {
    let entry = args.via.as_deref().unwrap_or("user");
    let via = if args.message.is_some() { Via::Notification } else { Via::Hook(entry) };
    let guards = via != Via::Notification && !args.has_crashed;
    if guards {
        crash::catch(&["hook", agent.name, "--via", entry, AFTER_A_CRASH]);
    }
    let (mut bytes, mut damage) =
        args.message.map_or_else(read_stdin, |text| (text.into_bytes(), None));
    // The outline tells the event. As a damaged message it runs no script, and is blocked if there
    // was a gate to ask.
    let outline = |bytes: &[u8]| Object::salvage(&text::decode(bytes)).0.outline().into_bytes();
    if args.has_crashed {
        (bytes, damage) = (outline(&bytes), Some(CRASHED.to_owned()));
    } else if guards && bytes.len() <= MAX_OUTLINE_BYTES {
        crash::hand_over(bytes.clone());
    } else if guards {
        // Finding the outline takes memory too.
        crash::hand_over(bytes[..MAX_OUTLINE_BYTES].to_vec());
        crash::hand_over(outline(&bytes));
    }
    let on_wait = |record: &Record, held: Option<&str>| {
        Box::new(holding::begin(env, agent, record, held)) as _
    };
    let response = respond(env, agent, &text::decode(&bytes), via, damage.as_deref(), &on_wait);
    if let Some(answer) = response.answer {
        // PowerShell passes it on in the console's code page.
        let answer =
            if cfg!(windows) { escape_in_strings(&answer, |c| !c.is_ascii()) } else { answer };
        let _ = io::stdout().write_all((answer + "\n").as_bytes());
    }
    crash::finish();
    response.complaints.iter().for_each(|text| complain(text));
    if response.wants_daemon {
        crate::daemon::ensure(env);
    }
}

fn read_stdin() -> (Vec<u8>, Option<String>) {
    let mut bytes = Vec::with_capacity(16 << 10);
    let stdin = io::stdin();
    let read = if stdin.is_terminal() {
        Ok(0)
    } else {
        stdin.lock().take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)
    };
    let damage = match read {
        Err(error) => format!("the agent's message cannot be read: {error}"),
        Ok(length) if length > MAX_BYTES => {
            format!("the agent's message is over the limit of {} MiB", MAX_BYTES >> 20)
        }
        Ok(length) => {
            if length > MAX_OUTLINE_BYTES {
                bytes.shrink_to_fit();
            }
            return (bytes, None);
        }
    };
    // Its start is enough to tell which event it is.
    bytes.truncate(1 << 20);
    bytes.shrink_to_fit();
    // An agent that meets a broken pipe takes the hook for failed, and ignores its block.
    let _ = io::copy(&mut stdin.lock().take(1 << 30), &mut io::sink());
    (bytes, Some(damage))
}
