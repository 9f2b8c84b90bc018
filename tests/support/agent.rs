//! How to drive each real agent: one row of facts each.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Agent {
    Claude,
    Codex,
    Gemini,
    OpenCode,
    Pi,
    Omp,
    Hermes,
}

#[expect(clippy::struct_excessive_bools, reason = "each is a fact of its own")]
pub struct Facts {
    /// Its program, and its name in Tenter.
    pub name: &'static str,
    /// The model API it speaks: a file in `tests/lab/mock`.
    pub mock: &'static str,
    /// What stands before the prompt in a run without a UI.
    pub headless: &'static [&'static str],
    /// Flags with which it uses tools without asking.
    pub unattended: &'static [&'static str],
    /// Text on the screen once it takes a prompt.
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
    pub interrupt: &'static [&'static str],
    pub quit: &'static str,
    pub clear: &'static str,
    /// Text of a dialog that follows `clear`; Enter confirms it.
    pub clear_dialog: Option<&'static str>,
    pub compact: &'static str,
    /// A file under the home folder and what it needs for the MCP server `lab`; `{command}` is its program.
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
}

const ASKS_BY_DEFAULT: Permission = Permission {
    flags: &[],
    variables: &[],
    prompt: "RUN",
    dialog: "",
    approve: &["Enter"],
    deny: &["Escape"],
};
const MCP_SERVERS: &str = r#"{"mcpServers": {"lab": {"command": "{command}"}}}"#;

/// What most agents have in common.
const USUAL: Facts = Facts {
    name: "",
    mock: "anthropic",
    headless: &["-p"],
    unattended: &[],
    ready: "? for shortcuts",
    busy: &["esc to interrupt"],
    permission: Some(Permission { dialog: "Do you want to proceed?", ..ASKS_BY_DEFAULT }),
    question: Some("Which colour?"),
    before_questions: None,
    form: None,
    has_subagents: true,
    interrupt: &["Escape"],
    quit: "/exit",
    clear: "/clear",
    clear_dialog: None,
    compact: "/compact",
    mcp: (".claude.json", MCP_SERVERS),
    has_background_subagents: false,
    has_plugin: false,
    asks_for_trust: false,
    interrupts_hooks: true,
    reports_retries: false,
    attaches_to_a_launch: true,
    own_hook: None,
    project_files: Extras(&[], &[]),
    readers: Readers { read: ("read", "path"), search: "grep", flags: &[] },
    config_variable: "",
    slow_gate: 4,
    is_core: false,
};

const CLAUDE: Facts = Facts {
    name: "claude",
    form: Some(("AskUserQuestion", r#""multiSelect":false"#)),
    unattended: &["--allowedTools=Bash,Write,Edit,mcp__lab__echo"],
    has_background_subagents: true,
    asks_for_trust: true,
    own_hook: Some(Extras(
        &["--settings", r#"{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"touch theirs"}]}]}}"#],
        &[],
    )),
    readers: Readers { read: ("Read", "file_path"), search: "Grep", flags: &["--allowedTools=Grep"] },
    config_variable: "CLAUDE_CONFIG_DIR",
    is_core: true,
    ..USUAL
};

const CODEX: Facts = Facts {
    name: "codex",
    mock: "responses",
    headless: &["exec"],
    unattended: &["-s", "workspace-write"],
    ready: "lab default",
    // A refused prompt that was typed during a turn leaves "press esc to interrupt and send" on the screen.
    busy: &["• esc to interrupt", "· esc to interrupt"],
    permission: Some(Permission {
        prompt: "ESCALATE",
        dialog: "Would you like to run the following command?",
        ..ASKS_BY_DEFAULT
    }),
    before_questions: Some("/plan"),
    form: Some(("request_user_input", r#""id":"q{n}""#)),
    quit: "/quit",
    mcp: (
        ".codex/config.toml",
        "\n[mcp_servers.lab]\ncommand = \"{command}\"\ndefault_tools_approval_mode = \"approve\"\n",
    ),
    asks_for_trust: true,
    own_hook: Some(Extras(&["-c", r#"hooks.Stop=[{hooks=[{type="command",command="touch theirs"}]}]"#], &[])),
    config_variable: "CODEX_HOME",
    is_core: true,
    ..USUAL
};

const GEMINI: Facts = Facts {
    name: "gemini",
    form: Some(("ask_user", r#""type":"choice""#)),
    mock: "gemini",
    unattended: &["--approval-mode", "yolo"],
    ready: "Type your message",
    busy: &["esc to cancel", "Executing Hook"],
    permission: Some(Permission { dialog: "Allow once", ..ASKS_BY_DEFAULT }),
    quit: "/quit",
    compact: "/compress",
    mcp: (".gemini/settings.json", MCP_SERVERS),
    asks_for_trust: true,
    interrupts_hooks: false,
    attaches_to_a_launch: false,
    readers: Readers { read: ("read_file", "file_path"), search: "grep_search", flags: &[] },
    config_variable: "GEMINI_CLI_HOME",
    ..USUAL
};

const OPENCODE: Facts = Facts {
    name: "opencode",
    form: Some(("question", r#""multiple":false"#)),
    mock: "chat",
    headless: &["run"],
    ready: "ctrl+p commands",
    busy: &["esc interrupt", "esc again to interrupt"],
    permission: Some(Permission {
        variables: &[("OPENCODE_PERMISSION", r#"{"bash": "ask"}"#)],
        dialog: "Permission required",
        ..ASKS_BY_DEFAULT
    }),
    interrupt: &["Escape", "Escape"],
    clear: "/new",
    mcp: (
        ".config/opencode/opencode.json",
        r#"{"mcp": {"lab": {"type": "local", "command": ["{command}"]}}}"#,
    ),
    has_plugin: true,
    reports_retries: true,
    own_hook: Some(Extras(&[], &[("OPENCODE_CONFIG_CONTENT", r#"{"plugin":["{root}/theirs.js"]}"#)])),
    readers: Readers { read: ("read", "filePath"), ..USUAL.readers },
    config_variable: "OPENCODE_CONFIG_DIR",
    ..USUAL
};

const PI: Facts = Facts {
    name: "pi",
    mock: "chat",
    ready: "/128k",
    busy: &[" Working ", "Retrying (", "Compacting"],
    permission: None,
    question: None,
    has_subagents: false,
    quit: "/quit",
    clear: "/new",
    mcp: (".pi/agent/mcp.json", r#"{"mcpServers": {"lab": {"command": "{command}", "exposure": "direct"}}}"#),
    has_plugin: true,
    reports_retries: true,
    readers: Readers { search: "ls", flags: &["--tools", "+ls"], ..USUAL.readers },
    project_files: Extras(&["--approve"], &[]),
    config_variable: "PI_CODING_AGENT_DIR",
    is_core: true,
    ..USUAL
};

const OMP: Facts = Facts {
    name: "omp",
    form: Some(("ask", r#""id":"q{n}""#)),
    mock: "chat",
    ready: " π >",
    busy: &["⎋ "],
    permission: Some(Permission {
        flags: &["--approval-mode", "always-ask"],
        dialog: "Allow tool:",
        deny: &["Down", "Enter"],
        ..ASKS_BY_DEFAULT
    }),
    clear: "/new",
    mcp: (".omp/agent/mcp.json", MCP_SERVERS),
    has_background_subagents: true,
    has_plugin: true,
    config_variable: "PI_CODING_AGENT_DIR",
    slow_gate: 42,
    ..USUAL
};

const HERMES: Facts = Facts {
    name: "hermes",
    mock: "chat",
    headless: &["chat", "-q"],
    ready: "\n❯",
    busy: &["msg=interrupt", "Ctrl+C to interrupt", "command in progress"],
    permission: Some(Permission {
        // It asks only about commands that it finds dangerous.
        prompt: "RUN rm -rf nothing;",
        dialog: "Allow once",
        deny: &["4"],
        ..ASKS_BY_DEFAULT
    }),
    interrupt: &["C-c"],
    clear: "/new",
    clear_dialog: Some("Approve Once"),
    compact: "/compress",
    mcp: (".hermes/config.yaml", "\nmcp_servers: { lab: { command: \"{command}\" } }\n"),
    has_background_subagents: true,
    has_plugin: true,
    reports_retries: true,
    attaches_to_a_launch: false,
    project_files: Extras(&[], &[("HERMES_ENABLE_PROJECT_PLUGINS", "1")]),
    readers: Readers { read: ("read_file", "path"), search: "search_files", flags: &[] },
    config_variable: "HERMES_HOME",
    ..USUAL
};

impl Agent {
    pub const ALL: [Self; 7] =
        [Self::Claude, Self::Codex, Self::Gemini, Self::OpenCode, Self::Pi, Self::Omp, Self::Hermes];

    pub fn facts(self) -> &'static Facts {
        match self {
            Self::Claude => &CLAUDE,
            Self::Codex => &CODEX,
            Self::Gemini => &GEMINI,
            Self::OpenCode => &OPENCODE,
            Self::Pi => &PI,
            Self::Omp => &OMP,
            Self::Hermes => &HERMES,
        }
    }

    pub fn name(self) -> &'static str {
        self.facts().name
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
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
