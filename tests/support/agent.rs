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
    pub has_subagents: bool,
    pub interrupt: &'static [&'static str],
    pub quit: &'static str,
    pub clear: &'static str,
    /// Text of a dialog that follows `clear`; Enter confirms it.
    pub clear_dialog: Option<&'static str>,
    pub compact: &'static str,
    /// A file under the home folder and what it needs for the MCP server `lab`; `{command}` is its program.
    pub mcp: (&'static str, &'static str),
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

const CLAUDE: Facts = Facts {
    name: "claude",
    mock: "anthropic",
    headless: &["-p"],
    unattended: &["--allowedTools=Bash,Write,Edit,mcp__lab__echo"],
    ready: "? for shortcuts",
    busy: &["esc to interrupt"],
    permission: Some(Permission { dialog: "Do you want to proceed?", ..ASKS_BY_DEFAULT }),
    question: Some("Which colour?"),
    has_subagents: true,
    interrupt: &["Escape"],
    quit: "/exit",
    clear: "/clear",
    clear_dialog: None,
    compact: "/compact",
    mcp: (".claude.json", MCP_SERVERS),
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
    // Only in Plan mode, which `/plan` enters.
    question: Some("Which colour?"),
    quit: "/quit",
    mcp: (
        ".codex/config.toml",
        "\n[mcp_servers.lab]\ncommand = \"{command}\"\ndefault_tools_approval_mode = \"approve\"\n",
    ),
    ..CLAUDE
};

const GEMINI: Facts = Facts {
    name: "gemini",
    mock: "gemini",
    unattended: &["--approval-mode", "yolo"],
    ready: "Type your message",
    busy: &["esc to cancel", "Executing Hook"],
    permission: Some(Permission { dialog: "Allow once", ..ASKS_BY_DEFAULT }),
    quit: "/quit",
    compact: "/compress",
    mcp: (".gemini/settings.json", MCP_SERVERS),
    ..CLAUDE
};

const OPENCODE: Facts = Facts {
    name: "opencode",
    mock: "chat",
    headless: &["run"],
    unattended: &[],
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
    ..CLAUDE
};

const PI: Facts = Facts {
    name: "pi",
    mock: "chat",
    unattended: &[],
    ready: "/128k",
    busy: &[" Working ", "Retrying (", "Compacting"],
    permission: None,
    question: None,
    has_subagents: false,
    quit: "/quit",
    clear: "/new",
    mcp: (".pi/agent/mcp.json", r#"{"mcpServers": {"lab": {"command": "{command}", "exposure": "direct"}}}"#),
    ..CLAUDE
};

const OMP: Facts = Facts {
    name: "omp",
    mock: "chat",
    unattended: &[],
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
    ..CLAUDE
};

const HERMES: Facts = Facts {
    name: "hermes",
    mock: "chat",
    headless: &["chat", "-q"],
    unattended: &[],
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
    ..CLAUDE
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

/// Makes a test per agent of a `fn name(agent: Agent)`: for all seven, or for those listed.
#[macro_export]
macro_rules! on_agents {
    ($test:ident) => {
        $crate::on_agents!($test: claude, codex, gemini, opencode, pi, omp, hermes);
    };
    ($test:ident: $($agent:ident),+) => {
        mod $test {
            $(#[test]
            fn $agent() {
                let mut all = $crate::support::Agent::ALL.into_iter();
                super::$test(all.find(|agent| agent.name() == stringify!($agent)).unwrap());
            })+
        }
    };
}
