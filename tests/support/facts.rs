//! How to drive each real agent: one row of facts each.

use super::agent::{Extras, Facts, Permission, Readers};

const ASKS_BY_DEFAULT: Permission = Permission {
    flags: &[],
    variables: &[],
    prompt: "RUN",
    dialog: "",
    approve: &["Enter"],
    deny: &["Escape"],
    goes_on: false,
};
const MCP_SERVERS: &str = r#"{"mcpServers": {"lab": {"command": "{command}"}}}"#;

/// What most agents have in common.
const USUAL: Facts = Facts {
    name: "",
    needs: &[],
    headless_lacks: &[],
    headless_tells: &["user_message", "tool_use", "agent_complete"],
    marks_subagents: true,
    starts_late: false,
    refusal_dialog: None,
    reports_steering: true,
    has_project_hooks: true,
    imitation: "",
    headless: &["-p"],
    editor: &["acp"],
    unattended: &[],
    ready: "? for shortcuts",
    busy: &["esc to interrupt"],
    permission: Some(Permission { dialog: "Do you want to proceed?", ..ASKS_BY_DEFAULT }),
    question: Some("Which colour?"),
    before_questions: None,
    form: None,
    has_subagents: true,
    interrupt: "Escape",
    quit: "/exit",
    clear: "/clear",
    clear_dialog: None,
    cleared: None,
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

pub const CLAUDE: Facts = Facts {
    name: "claude",
    headless_tells: &["user_message"],
    imitation: r"Do you want to proceed?\n❯ 1. Yes\n2. No\ntab to amend · esc to cancel",
    form: Some(("AskUserQuestion", r#""multiSelect":false"#)),
    unattended: &["--allowedTools=Bash,Write,Edit,mcp__lab__echo"],
    has_background_subagents: true,
    asks_for_trust: true,
    own_hook: Some(Extras(
        &[
            "--settings",
            r#"{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"touch theirs"}]}]}}"#,
        ],
        &[],
    )),
    readers: Readers {
        read: ("Read", "file_path"),
        search: "Grep",
        flags: &["--allowedTools=Grep"],
    },
    config_variable: "CLAUDE_CONFIG_DIR",
    is_core: true,
    ..USUAL
};

pub const CODEX: Facts = Facts {
    name: "codex",
    headless_tells: &["tool_use"],
    starts_late: true,
    imitation: concat!(
        r"Would you like to run the following command?\n› 1. Yes, ",
        r"proceed (y)\nPress enter to confirm or esc to cancel",
    ),
    headless: &["exec"],
    unattended: &["-s", "workspace-write"],
    ready: "lab default",
    // A refused prompt that was typed during a turn leaves "press esc to interrupt and send" on the
    // screen.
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
    own_hook: Some(Extras(
        &["-c", r#"hooks.Stop=[{hooks=[{type="command",command="touch theirs"}]}]"#],
        &[],
    )),
    config_variable: "CODEX_HOME",
    is_core: true,
    ..USUAL
};

pub const GEMINI: Facts = Facts {
    name: "gemini",
    editor: &["--acp"],
    marks_subagents: false,
    imitation: r"│ Allow execution of Shell? │\n│ ● 1. Allow once │\n╰────────╯",
    form: Some(("ask_user", r#""type":"choice""#)),
    unattended: &["--approval-mode", "yolo"],
    ready: "Type your message",
    busy: &["esc to cancel", "Executing Hook", "Compressing chat history"],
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

pub const OPENCODE: Facts = Facts {
    name: "opencode",
    needs: &["rg"],
    starts_late: true,
    imitation: r"┃  △ Permission required\n┃   Allow once   Allow always   Reject   enter confirm",
    form: Some(("question", r#""multiple":false"#)),
    headless: &["run"],
    ready: "ctrl+p commands",
    busy: &["esc interrupt", "esc again to interrupt"],
    permission: Some(Permission {
        variables: &[("OPENCODE_PERMISSION", r#"{"bash": "ask"}"#)],
        dialog: "Permission required",
        ..ASKS_BY_DEFAULT
    }),
    clear: "/new",
    mcp: (
        ".config/opencode/opencode.json",
        r#"{"mcp": {"lab": {"type": "local", "command": ["{command}"]}}}"#,
    ),
    has_plugin: true,
    reports_retries: true,
    own_hook: Some(Extras(
        &[],
        &[("OPENCODE_CONFIG_CONTENT", r#"{"plugin":["{root}/theirs.js"]}"#)],
    )),
    readers: Readers { read: ("read", "filePath"), ..USUAL.readers },
    config_variable: "OPENCODE_CONFIG_DIR",
    ..USUAL
};

pub const PI: Facts = Facts {
    name: "pi",
    needs: &["node"],
    imitation: r"Allow this command?\n→ Yes\n↑↓ navigate  enter select  escape cancel",
    ready: "/128k",
    busy: &[" Working ", "Retrying (", "Compacting"],
    permission: None,
    question: None,
    has_subagents: false,
    quit: "/quit",
    clear: "/new",
    cleared: Some("New session started"),
    mcp: (
        ".pi/agent/mcp.json",
        r#"{"mcpServers": {"lab": {"command": "{command}", "exposure": "direct"}}}"#,
    ),
    has_plugin: true,
    reports_retries: true,
    readers: Readers { search: "ls", flags: &["--tools", "+ls"], ..USUAL.readers },
    project_files: Extras(&["--approve"], &[]),
    config_variable: "PI_CODING_AGENT_DIR",
    is_core: true,
    ..USUAL
};

pub const OMP: Facts = Facts {
    name: "omp",
    needs: &["bun"],
    imitation: concat!(
        r"╭─ Allow tool: bash ───╮\n│  ❯ Approve │\n",
        r"│ enter select  esc cancel │\n╰────────╯"
    ),
    form: Some(("ask", r#""id":"q{n}""#)),
    ready: " π >",
    busy: &["⎋ "],
    permission: Some(Permission {
        flags: &["--approval-mode", "always-ask"],
        dialog: "Allow tool:",
        deny: &["Down", "Enter"],
        goes_on: true,
        ..ASKS_BY_DEFAULT
    }),
    clear: "/new",
    cleared: Some("New session started"),
    mcp: (".omp/agent/mcp.json", MCP_SERVERS),
    has_background_subagents: true,
    has_plugin: true,
    config_variable: "PI_CODING_AGENT_DIR",
    slow_gate: 42,
    ..USUAL
};

pub const HERMES: Facts = Facts {
    name: "hermes",
    needs: &["node"],
    starts_late: true,
    imitation: r"1. Allow once\n──────────────\n⚠ ❯\n──────────────",
    headless: &["chat", "-q"],
    ready: "\n❯",
    busy: &["msg=interrupt", "Ctrl+C to interrupt", "command in progress"],
    permission: Some(Permission {
        // It asks only about commands that it finds dangerous.
        prompt: "RUN rm -rf nothing;",
        dialog: "Allow once",
        deny: &["4"],
        goes_on: true,
        ..ASKS_BY_DEFAULT
    }),
    interrupt: "C-c",
    clear: "/new",
    clear_dialog: Some("Approve Once"),
    cleared: Some("New session started"),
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

pub const COPILOT: Facts = Facts {
    name: "copilot",
    editor: &["--acp"],
    reports_steering: false,
    interrupts_hooks: false,
    unattended: &["--allow-all"],
    ready: "/ commands",
    busy: &["esc interrupt", "esc cancel  ", " Cancelling"],
    permission: Some(Permission { dialog: "Do you want to ", ..ASKS_BY_DEFAULT }),
    imitation: concat!(
        r"│ Do you want to run this command? │\n│ ❯ 1. Yes │\n│ enter to select · esc to ",
        r"cancel │\n╰────────╯",
    ),
    interrupt: "C-c",
    cleared: Some("MCP Servers reloaded"),
    mcp: (
        ".copilot/mcp-config.json",
        r#"{"mcpServers": {"lab": {"command": "{command}", "args": [], "tools": ["*"]}}}"#,
    ),
    starts_late: true,
    asks_for_trust: true,
    attaches_to_a_launch: false,
    readers: Readers { read: ("view", "path"), ..USUAL.readers },
    config_variable: "COPILOT_HOME",
    ..USUAL
};

pub const QWEN: Facts = Facts {
    name: "qwen",
    editor: &["--acp"],
    needs: &["node"],
    unattended: &["--yolo"],
    headless_lacks: &["session_end"],
    headless_tells: &["agent_complete"],
    ready: "tab to cycle)",
    busy: &["esc to cancel"],
    permission: Some(Permission {
        flags: &["--approval-mode", "default"],
        dialog: "Yes, allow once",
        ..ASKS_BY_DEFAULT
    }),
    imitation: concat!(
        r"Allow execution of touch?\n› 1. Yes, allow once\n",
        "⠏ Waiting for user confirmation..."
    ),
    form: Some(("ask_user_question", r#""multiSelect":false"#)),
    quit: "/quit",
    compact: "/compress",
    mcp: (".qwen/settings.json", MCP_SERVERS),
    has_background_subagents: true,
    reports_steering: false,
    interrupts_hooks: false,
    attaches_to_a_launch: false,
    readers: Readers { read: ("read_file", "file_path"), search: "grep_search", flags: &[] },
    config_variable: "QWEN_HOME",
    ..USUAL
};

pub const KIMI: Facts = Facts {
    name: "kimi",
    unattended: &["--auto"],
    needs: &["node", "rg"],
    headless_lacks: &["session_end"],
    headless_tells: &["user_message"],
    ready: "│ > ",
    busy: &["Working…", "ompacting"],
    permission: Some(Permission { dialog: "Approve once", goes_on: true, ..ASKS_BY_DEFAULT }),
    imitation: concat!(
        r"▶ Run this command?\n▶ 1. Approve once\n",
        r"↑/↓ select · 1/2/3/4 choose\n──────────────"
    ),
    form: Some(("AskUserQuestion", r#""multi_select":false"#)),
    cleared: Some("Started a new session"),
    mcp: (".kimi-code/mcp.json", MCP_SERVERS),
    starts_late: true,
    has_project_hooks: false,
    asks_for_trust: true,
    attaches_to_a_launch: false,
    readers: Readers { read: ("Read", "path"), search: "Grep", flags: &[] },
    config_variable: "KIMI_CODE_HOME",
    ..USUAL
};

pub const GROK: Facts = Facts {
    name: "grok",
    editor: &["agent", "stdio"],
    refusal_dialog: Some(("Remove it from the queue", "3")),
    unattended: &["--always-approve"],
    headless_tells: &[],
    ready: "│ ❯",
    busy: &["[stop]", "Starting session"],
    permission: Some(Permission {
        // It asks only about commands that it finds dangerous, and its first option approves all
        // from then on.
        prompt: "RUN rm -rf nothing;",
        dialog: "Yes, proceed",
        approve: &["2"],
        deny: &["C-c"],
        ..ASKS_BY_DEFAULT
    }),
    imitation: r"┃  2 (○) Yes, proceed\n┃\n1/4:select  │  Tab:next option",
    form: Some(("ask_user_question", r#""multi_select":false"#)),
    interrupt: "C-c",
    quit: "/quit",
    clear: "/new",
    mcp: (".grok/config.toml", "\n[mcp_servers.lab]\ncommand = \"{command}\"\n"),
    has_background_subagents: true,
    starts_late: true,
    attaches_to_a_launch: false,
    readers: Readers { read: ("read_file", "target_file"), ..USUAL.readers },
    config_variable: "GROK_HOME",
    slow_gate: 7,
    ..USUAL
};

pub const KILO: Facts = Facts {
    name: "kilo",
    permission: Some(Permission {
        variables: &[("KILO_PERMISSION", r#"{"bash": "ask"}"#)],
        dialog: "Permission required",
        ..ASKS_BY_DEFAULT
    }),
    mcp: (".config/kilo/kilo.json", OPENCODE.mcp.1),
    own_hook: Some(Extras(&[], &[("KILO_CONFIG_CONTENT", r#"{"plugin":["{root}/theirs.js"]}"#)])),
    config_variable: "KILO_CONFIG_DIR",
    ..OPENCODE
};

pub const DROID: Facts = Facts {
    name: "droid",
    editor: &["exec", "--output-format", "acp"],
    headless: &["exec"],
    unattended: &["--auto", "high"],
    headless_lacks: &["user_message", "agent_run_start"],
    headless_tells: &[],
    ready: "",
    permission: None,
    question: None,
    has_subagents: false,
    mcp: (
        ".factory/mcp.json",
        r#"{"mcpServers": {"lab": {"type": "stdio", "command": "{command}"}}}"#,
    ),
    attaches_to_a_launch: false,
    readers: Readers { read: ("Read", "file_path"), search: "Grep", flags: &[] },
    config_variable: "FACTORY_HOME_OVERRIDE",
    ..USUAL
};
