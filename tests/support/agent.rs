//! The real agents, and what a test needs to know to drive one. `facts.rs` has a row for each.

use std::fmt;

use super::facts;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Agent {
    Claude,
    Codex,
    Gemini,
    OpenCode,
    Pi,
    Omp,
    Hermes,
    Copilot,
    Qwen,
    Kimi,
    Grok,
    Kilo,
    Droid,
}

#[expect(clippy::struct_excessive_bools, reason = "each is a fact of its own")]
pub struct Facts {
    /// Its program, and its name in Tenter.
    pub name: &'static str,
    /// The programs from the lab that it needs on `PATH`.
    pub needs: &'static [&'static str],
    /// What stands before the prompt in a run without a UI.
    pub headless: &'static [&'static str],
    /// What makes it speak ACP.
    pub editor: &'static [&'static str],
    /// Flags with which it uses tools without asking.
    pub unattended: &'static [&'static str],
    /// The events that a run without a UI does not report.
    pub headless_lacks: &'static [&'static str],
    /// The events whose gates have their reason printed by a run without a UI.
    pub headless_tells: &'static [&'static str],
    /// Text on the screen once it takes a prompt. Empty if its UI cannot run in the lab.
    pub ready: &'static str,
    /// Texts of which one is on the screen while it works.
    pub busy: &'static [&'static str],
    pub permission: Option<Permission>,
    /// Text of the dialog that `ASK` opens; Enter answers it.
    pub question: Option<&'static str>,
    /// A command after which it offers its question tool.
    pub before_questions: Option<&'static str>,
    /// Its question tool, if that takes several at once, with the fields that it wants in each.
    pub form: Option<(&'static str, &'static str)>,
    pub has_subagents: bool,
    /// Its messages tell a subagent's calls from its own.
    pub marks_subagents: bool,
    /// It tells of a session only at the first prompt.
    pub starts_late: bool,
    /// The text of a dialog that follows a refused prompt, and the key that discards that prompt.
    pub refusal_dialog: Option<(&'static str, &'static str)>,
    /// Its hooks get a prompt that is typed during a turn.
    pub reports_steering: bool,
    /// It reads hooks from a project's own files.
    pub has_project_hooks: bool,
    /// A reply that looks like its approval dialog, for `SAY`.
    pub imitation: &'static str,
    /// Its turn can end while subagents go on.
    pub has_background_subagents: bool,
    /// Tenter reaches it through a plugin, not through command hooks.
    pub has_plugin: bool,
    /// It asks whether to trust a folder before it calls any hook.
    pub asks_for_trust: bool,
    /// An interrupt ends a hook that is running.
    pub interrupts_hooks: bool,
    /// It tells of a failed model call that it then tries again.
    pub reports_retries: bool,
    /// `tenter run` can attach the hooks to one launch.
    pub attaches_to_a_launch: bool,
    /// How a user gives one launch a hook of their own, where Tenter's takes the same way.
    pub own_hook: Option<Extras>,
    /// What it needs to load a project's own files without a UI.
    pub project_files: Extras,
    pub readers: Readers,
    /// The variable that moves its config.
    pub config_variable: &'static str,
    /// More seconds than it would wait for a hook that declares no limit, or the wrong one.
    pub slow_gate: u32,
    /// Every test runs on it by default. Other agents get the most important ones.
    pub is_core: bool,
    pub interrupt: &'static str,
    pub quit: &'static str,
    pub clear: &'static str,
    /// Text of a dialog that follows `clear`; Enter confirms it.
    pub clear_dialog: Option<&'static str>,
    /// What it shows once the new session stands. The others take the old one off the screen.
    pub cleared: Option<&'static str>,
    pub compact: &'static str,
    /// A file under the home folder and what it needs for the MCP server `lab`; `{command}` is its
    /// program.
    pub mcp: (&'static str, &'static str),
}

/// Flags and variables for a launch. `{root}` is the lab's folder.
#[derive(Clone, Copy)]
pub struct Extras(pub &'static [&'static str], pub &'static [(&'static str, &'static str)]);

/// Its tools that show files.
#[derive(Clone, Copy)]
pub struct Readers {
    /// With the argument for the file.
    pub read: (&'static str, &'static str),
    /// It takes a `path` and a `pattern`, and names the files that it finds.
    pub search: &'static str,
    /// What it needs to have both.
    pub flags: &'static [&'static str],
}

/// An agent's own approval dialog.
pub struct Permission {
    pub flags: &'static [&'static str],
    pub variables: &'static [(&'static str, &'static str)],
    /// What stands before a shell command in a prompt, so that the command needs approval.
    pub prompt: &'static str,
    pub dialog: &'static str,
    pub approve: &'static [&'static str],
    pub deny: &'static [&'static str],
    /// After a no it tells the model, which goes on to the end of its turn.
    pub goes_on: bool,
}

impl Agent {
    pub const ALL: [Self; 13] = [
        Self::Claude,
        Self::Codex,
        Self::Gemini,
        Self::OpenCode,
        Self::Pi,
        Self::Omp,
        Self::Hermes,
        Self::Copilot,
        Self::Qwen,
        Self::Kimi,
        Self::Grok,
        Self::Kilo,
        Self::Droid,
    ];

    pub fn facts(self) -> &'static Facts {
        match self {
            Self::Claude => &facts::CLAUDE,
            Self::Codex => &facts::CODEX,
            Self::Gemini => &facts::GEMINI,
            Self::OpenCode => &facts::OPENCODE,
            Self::Pi => &facts::PI,
            Self::Omp => &facts::OMP,
            Self::Hermes => &facts::HERMES,
            Self::Copilot => &facts::COPILOT,
            Self::Qwen => &facts::QWEN,
            Self::Kimi => &facts::KIMI,
            Self::Grok => &facts::GROK,
            Self::Kilo => &facts::KILO,
            Self::Droid => &facts::DROID,
        }
    }

    pub fn name(self) -> &'static str {
        self.facts().name
    }

    /// It or its fork.
    pub fn is_opencode(self) -> bool {
        matches!(self, Self::OpenCode | Self::Kilo)
    }

    pub fn has_ui(self) -> bool {
        !self.facts().ready.is_empty()
    }

    pub fn headless_reports(self, event: &str) -> bool {
        !self.facts().headless_lacks.contains(&event)
    }

    /// Whether its adapter declares that a gate at this event stops it.
    pub fn blocks_at(self, event: &str) -> bool {
        tenter::agents::find(self.name()).unwrap().abilities.support(event)
            == tenter::adapter::Support::Blocks
    }

    /// Whether its adapter declares that it takes this kind of answer.
    pub fn takes(self, answer: &str) -> bool {
        tenter::agents::find(self.name()).unwrap().abilities.answers.contains(&answer)
    }

    /// How its adapter declares that a request of this kind is answered.
    pub fn route(self, kind: &str) -> Option<&'static str> {
        let mut routes = tenter::agents::find(self.name()).unwrap().abilities.routes();
        routes.find(|(own, _)| *own == kind).map(|(_, route)| route)
    }

    /// Its approval dialog. Pi has none.
    #[track_caller]
    pub fn permission(self) -> &'static Permission {
        self.facts().permission.as_ref().expect("the agent has an approval dialog")
    }

    /// A prompt that makes it ask before it runs `command`, if launched with `asking`.
    pub fn prompt_needing_approval(self, command: &str) -> String {
        format!("{} {command}", self.permission().prompt)
    }

    /// The same in an editor, where Droid has dialogs too.
    pub fn prompt_in_editor(self, command: &str) -> String {
        format!("{} {command}", self.facts().permission.as_ref().map_or("RUN", |it| it.prompt))
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
