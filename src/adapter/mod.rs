//! What an agent's folder fills in, and what several agents share.

mod abilities;
pub mod census;
pub mod dialect;
pub mod limits;
pub mod paths;
pub mod plugin;
mod renewal;
pub mod subagents;
mod tools;
pub mod transcripts;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use crate::config::Env;
use crate::connect::{Launch, Setup, Site, Version};
use crate::event::{Accepts, Answer, CATALOG, Report, Tool};
use crate::json::Object;
use crate::problem::Problem;
use crate::text::{Names, lists};
use census::Census;
use transcripts::Transcripts;

pub use crate::event::IN_EDITOR;
pub use abilities::{Abilities, Support};
pub use tools::mcp_tool;

pub type Approve = fn(&Site, &Path, &mut Launch) -> Result<(), Problem>;

pub struct Agent {
    /// Its name in Tenter.
    pub name: &'static str,
    /// The command that starts it.
    pub program: &'static str,
    /// Further names that its processes go by.
    pub processes: Names,
    pub title: &'static str,
    /// The version that the tests run. Without one, its adapter rests on its documentation alone.
    pub tested: Option<Version>,
    pub abilities: Abilities,
    pub census: Census,

    pub protocol: &'static dyn Protocol,
    /// The other agents whose entries it runs too, and how to tell that such a message is its own.
    pub borrows: (Names, fn(&Object, &Env) -> bool),
    /// It reports the session after a clear like its first.
    pub hides_clears: bool,
    /// The folder where the session started, if a hook's surroundings tell it. It stands in for a
    /// lost record.
    pub start: fn(&Env) -> Option<PathBuf>,
    /// The version that runs, if a hook's surroundings tell it.
    pub running_version: fn(&Env) -> Option<Version>,
    /// How to attach the hooks to one launch with these arguments, if there is a way.
    pub launch: fn(&Site, &[OsString]) -> Result<Option<Launch>>,
    /// Why its hooks would not run in this folder, though it is connected.
    pub obstacles: fn(&Site, &Path) -> Vec<Problem>,
    /// For an agent that runs only hooks that the user has reviewed: approves Tenter's for one
    /// launch in this folder, or says why they would not run.
    pub approve: Option<Approve>,
    /// Whether hooks besides Tenter's run after a call in this project. They may format what it
    /// wrote.
    pub has_result_hooks: fn(&Env, &Path) -> bool,
    /// How long the call ran whose result this is, without the wait at its dialog.
    pub call_duration: fn(&Object) -> Option<Duration>,
    /// What else the user should know of a connection.
    pub remarks: fn(&Site) -> Vec<Problem>,

    /// Whether a process with these arguments serves several terminals.
    pub is_server: fn(&[String]) -> bool,
    /// Whether a user is at its UI, where its messages do not say. It gets the agent's arguments if
    /// that reads keys.
    pub has_ui: fn(Option<&[String]>) -> bool,
    /// Whether an editor drives a process with these arguments over a protocol.
    pub is_in_editor: fn(&[String]) -> bool,
    /// Whether an editor that has started it with these arguments shows its dialogs.
    pub editor_asks: fn(&[String]) -> bool,
    /// Whether the one that runs now can leave `tenter hook --wake` running beside it.
    pub takes_wake_ups: fn(&Env) -> bool,
    /// There it calls no hook for its tools.
    pub is_ungated_in_editors: bool,
    /// Variables, each as `NAME` or `NAME=value`, that together mark the model's shell commands.
    pub shell_variables: Names,
    /// Globs of its files, as in a filter, which may also start with a `$VARIABLE`.
    pub credentials: Names,
    pub hook_config: Names,
    /// Its `rules.toml`: how its title and screen look in each state.
    pub rules: &'static str,
    /// Its `proof.toml`: how to point it at the scripted model. Empty if there is no way.
    pub proof: &'static str,
    /// The arguments that resume a session, before its id.
    pub resume: &'static [&'static str],
    /// How to read its own session files, for `replay --transcripts`.
    pub transcripts: Option<Transcripts>,
    pub early_exit: Option<EarlyExit>,
}

/// For an agent that, without its UI, exits before its hooks have heard the end of the turn.
#[derive(Clone, Copy)]
pub struct EarlyExit {
    /// Whether these arguments start such a run.
    pub applies: fn(&[OsString]) -> bool,
    /// The messages that it has left out, with the turn's own end last. It gets the session's id
    /// and folder, and whether an answer could still send the agent back.
    pub ends: fn((&str, &str), &Memory, bool) -> Vec<String>,
    /// The arguments that resume the session of such a run, with a prompt on stdin.
    pub resume: fn(&[OsString], &str) -> Vec<OsString>,
}

/// How messages and answers travel: through command hooks, or a plugin.
pub trait Protocol: Setup {
    /// Whose message this is. `None` for one that is not this agent's.
    fn origin(&self, json: &Object) -> Option<Origin>;
    fn decode(&self, message: &Message, memory: &mut Memory) -> Decoded;
    /// The agent's JSON for an answer that is not empty.
    fn answer(&self, json: &Object, answer: &Answer) -> String;
    /// Notes what later messages need to know of a call that has not been blocked.
    fn admitted(&self, _json: &Object, _call: &Tool, _answer: &Answer, _memory: &mut Memory) {}
    /// The agent's hook events that Tenter listens to.
    fn events(&self) -> Vec<&'static str>;
    /// Whether a user is at the agent's UI, if the message says.
    fn has_ui(&self, _json: &Object) -> Option<bool> {
        None
    }
    /// Whether the message is from a plugin that an earlier release wrote.
    fn is_outdated(&self, _json: &Object) -> bool {
        false
    }
    /// Whether the agent runs a call when its hook is killed.
    fn fails_open(&self) -> bool {
        true
    }
}

#[derive(Debug, Default, Clone)]
pub struct Origin {
    /// The root session, also for a subagent's message. See [`subagents`] for an agent that does
    /// not tell it.
    pub session: Option<String>,
    pub subagent: Option<String>,
    pub cwd: Option<String>,
    /// The folder where the session started, if the message tells it.
    pub start: Option<String>,
    pub model: Option<String>,
}

/// One message from an agent.
#[derive(Clone, Copy)]
pub struct Message<'a> {
    pub json: &'a Object<'a>,
    pub census: &'a Census,
    /// Relative paths start here.
    pub cwd: &'a Path,
    pub home: Option<&'a Path>,
    /// Reads the hook's environment.
    pub variable: &'a dyn Fn(&str) -> Option<OsString>,
    /// The entry's `--via`, for agents that call every entry that they find.
    pub via: &'a str,
}

/// What an adapter remembers from one message of a session to the next.
pub type Memory = BTreeMap<String, String>;

/// The event of the messages that `tenter run` makes for an agent that is ungated in editors.
/// Their `call` is in ACP's form, and has an `output` once it is over.
pub const RELAYED_CALL: &str = "RelayedCall";
/// The option of the hook that carries callbacks where there is no pane.
pub const WAKE: &str = "--wake";
/// Claude Code's timer for a hook ends at 24 days.
pub const LONGEST_WAKE_UP: Duration = Duration::from_hours(20 * 24);

#[derive(Debug, Clone)]
pub struct Decoded {
    pub reports: Vec<Report>,
    pub accepts: Accepts,
    /// The subagent, where only the memory can tell.
    pub subagent: Option<String>,
    /// It is the prompt of a run with an [`EarlyExit`].
    pub exits_early: bool,
    /// The agent keeps nothing of this session. An editor has such ones of its own, as for a title.
    pub is_ephemeral: bool,
}

impl Decoded {
    pub const NOTHING: Self = Self {
        reports: Vec::new(),
        accepts: Accepts::NOTHING,
        subagent: None,
        exits_early: false,
        is_ephemeral: false,
    };

    pub fn new(accepts: Accepts, reports: impl IntoIterator<Item = Report>) -> Self {
        Self { reports: reports.into_iter().collect(), accepts, ..Self::NOTHING }
    }
}

/// Whether one of `args` is among `words`, or is such an option with its value.
pub fn has_words(args: &[String], words: Names) -> bool {
    let name = |arg| str::split_once(arg, '=').filter(|_| arg.starts_with('-')).map(|it| it.0);
    args.iter().any(|arg| lists(words, name(arg).unwrap_or(arg)))
}

impl Agent {
    /// An agent with every ability, that needs no special care. Its folder changes what differs.
    pub const fn new(name: &'static str, protocol: &'static dyn Protocol, census: Census) -> Self {
        Self {
            name,
            program: name,
            processes: "",
            title: name,
            tested: None,
            abilities: Abilities::ALL,
            census,
            protocol,
            borrows: ("", |_, _| false),
            hides_clears: false,
            start: |_| None,
            running_version: |_| None,
            launch: |_, _| Ok(None),
            obstacles: |_, _| Vec::new(),
            approve: None,
            has_result_hooks: |_, _| false,
            call_duration: |_| None,
            remarks: |_| Vec::new(),
            is_server: |_| false,
            has_ui: |_| false,
            is_in_editor: |_| false,
            editor_asks: |_| true,
            takes_wake_ups: |_| true,
            is_ungated_in_editors: false,
            shell_variables: "",
            credentials: "",
            hook_config: "",
            rules: "",
            proof: "",
            resume: &["--resume"],
            transcripts: None,
            early_exit: None,
        }
    }

    pub fn site<'a>(&self, env: &'a Env, binary: &'a Path, project: Option<&'a Path>) -> Site<'a> {
        let Self { name, program, title, protocol, .. } = *self;
        let installed = OnceCell::new();
        Site { env, name, program, title, setup: protocol, binary, project, installed }
    }

    /// The user's, and the project's.
    pub fn sites<'a>(&self, env: &'a Env, binary: &'a Path, project: &'a Path) -> [Site<'a>; 2] {
        [None, Some(project)].map(|project| self.site(env, binary, project))
    }

    /// The built-in events that fire under it.
    pub fn events(&self) -> Vec<&'static str> {
        let all = CATALOG.iter().map(|event| event.name);
        all.filter(|name| self.abilities.support(name) != Support::Absent).collect()
    }

    pub fn is_installed(&self, env: &Env) -> bool {
        [self.program, self.name].iter().any(|program| env.which(program).is_some())
    }

    pub fn is_process(&self, name: &str) -> bool {
        name == self.program || lists(self.processes, name)
    }

    pub fn unproved(&self) -> Option<Problem> {
        let title = self.title;
        let cause = format!(
            "Tenter is unproved on {title}: its support follows the documentation, and has never \
             been run"
        );
        let hint = "try your gates on it before you rely on them";
        self.tested.is_none().then(|| Problem::new(cause, hint))
    }

    pub fn newer_than_tested(&self, installed: Version) -> Option<Problem> {
        let (title, tested) = (self.title, self.tested.filter(|tested| installed > *tested)?);
        let cause =
            format!("{title} {installed} is newer than {tested}, on which Tenter was proved");
        let hint = format!(
            "it may have tools or events that no gate sees, so run `tenter doctor --prove {}`",
            self.name
        );
        Some(Problem::new(cause, hint))
    }

    /// What to tell the user of `names`: tools, or fields as `tool.field`, that this agent called.
    pub fn unknown_tools(&self, names: &[&str]) -> Option<Problem> {
        let cause =
            format!("{} used tools that Tenter does not know: {}", self.title, names.join(", "));
        let hint = "gates get those calls as `tool.unsure`, perhaps without their command or paths";
        (!names.is_empty()).then(|| Problem::new(cause, hint))
    }
}
