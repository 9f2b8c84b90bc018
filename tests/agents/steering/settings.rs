//! `send` finds the input box wherever the user's settings put it.

use super::send::{model_got, send};
use crate::support::status::word;
use crate::support::{Agent, Lab};
use crate::{on_agents, peculiar_to};

/// A file under the home folder, and what it holds.
type File = (&'static str, &'static str);

const CLAUDE: &str = ".claude/settings.json";
const CODEX: &str = ".codex/config.toml";
const GEMINI: &str = ".gemini/settings.json";
const COPILOT: &str = ".copilot/settings.json";
const QWEN: &str = ".qwen/settings.json";
const GROK: &str = ".grok/config.toml";
const HERMES: &str = ".hermes/config.yaml";
const OMP: &str = ".omp/agent/config.yml";
const OPENCODE: &str = ".config/opencode/tui.json";
const PI: &str = ".pi/agent/extensions/look.js";
const NO_FILE: File = ("unused", "");
/// The lab writes these only into a file of its own.
const OMP_BASE: &str = "modelRoles: {default: lab/mock}\ndisabledProviders: [ollama, llama.cpp, \
    lm-studio]\nstartup: {checkUpdate: false}\n";

fn takes_prompts(agent: Agent, (file, settings): File, flags: &[&str]) {
    let lab = Lab::new(agent).with_daemon();
    lab.write(
        lab.home.join(file),
        format!("{}{settings}\n", if file == OMP { OMP_BASE } else { "" }),
    );
    lab.tenter(&["connect", agent.name()]).ok();
    let (ui, statuses) = (lab.launch().args(flags).start(), lab.statuses_in(lab.tmux()));
    let is = |reasons: &[&str]| {
        let rows = statuses.try_wait(|rows| matches!(rows, [row] if reasons.contains(&word(row))));
        assert!(rows.is_ok(), "not {reasons:?}: {rows:#?}\n{}", ui.screen());
    };
    let sends = |prompt: &str| {
        send(&lab, &ui, &ui.id, prompt);
        ui.wait_for("the whole prompt", || model_got(&lab, prompt));
        is(&["finished"]);
    };
    is(&["ready"]);
    sends("SAY one\ndd the second line");

    let is_qwens_vim = agent == Agent::Qwen && settings.contains("vim");
    if is_qwens_vim {
        // Qwen starts in the normal mode, and a paste leaves it there.
        ui.press(&["i"]);
        ui.wait_for_text("-- INSERT --");
    }
    ui.type_text("half a thought");
    ui.wait_for_text("half a thought");
    lab.send_is_refused(&ui.id, "input box");
    ui.press(if is_qwens_vim { &["C-c"] } else { &["C-u"] });
    ui.wait_until_gone("half a thought");
    if settings.contains("vim") {
        // The first Esc only leaves the insert mode, so the last prompt meets the normal one.
        send(&lab, &ui, &ui.id, "SLOW 300");
        ui.wait_for_streaming();
        lab.tenter(&["interrupt", &ui.id]).ok();
        is(&["interrupted"]);
        if is_qwens_vim {
            // Qwen puts the interrupted prompt back into its input box.
            ui.wait_for_text("* SLOW 300");
            ui.press(&["C-c"]);
        }
    }
    sends("SAY two\ndd the second line");
}

macro_rules! with_settings {
    ($($name:ident: $agent:ident, $file:expr, $flags:expr;)*) => {$(
        on_agents!(@named $name, |agent| agent == Agent::$agent,
            |agent| takes_prompts(agent, $file, &$flags));
    )*};
}

with_settings! {
    vim_keys: Claude, (CLAUDE, r#"{"editorMode": "vim"}"#), [];
    long_status_line: Claude, (CLAUDE, concat!(
        r#"{"statusLine": {"type": "command", "command": "seq 5; echo ──────────; echo ❯; "#,
        r#"seq 4"}}"#,
    )), [];
    screen_reader: Claude, NO_FILE, ["--ax-screen-reader"];
    vim_keys: Codex, (CODEX, "[tui]\nvim_mode_default = true"), [];
    inline_and_no_status_line: Codex, (CODEX, "[tui]\nstatus_line = []"), ["--no-alt-screen"];
    vim_keys: Gemini, (GEMINI, r#"{"general": {"vimMode": true}}"#), [];
    no_footer: Gemini, (GEMINI, concat!(
        r#"{"ui": {"hideFooter": true, "showShortcutsHint": false, "#,
        r#""useBackgroundColor": false}}"#,
    )), [];
    whole_screen: Gemini,
    (GEMINI, r#"{"ui": {"useAlternateBuffer": true, "footer": {"showLabels": false}}}"#), [];
    screen_reader: Gemini, NO_FILE, ["--screen-reader"];
    clear_theme: OpenCode, (OPENCODE, r#"{"theme": "lucent-orng"}"#), [];
    mini: OpenCode, NO_FILE, ["--mini"];
    long_widget: Pi, (PI, concat!(
        r#"export default (pi) => pi.on("session_start", (_, { ui }) => ui.setWidget("w", "#,
        r#"[..."123456"], { placement: "belowEditor" }))"#,
    )), [];
    no_footer: Pi, (PI, concat!(
        r#"export default (pi) => pi.on("session_start", (_, "#,
        r#"{ ui }) => ui.setFooter(() => ({ render: () => [], invalidate() {} })))"#,
    )), [];
    vim_keys: Omp, (OMP, "tui: {vimMode: true}\nstatusLine: {preset: minimal}"), [];
    nerd_font: Omp,
    (OMP, "symbolPreset: nerd\nstatusLine: {preset: full}\ntui: {titleSpinner: pulse}"), [];
    ascii_box: Omp,
    (OMP, "symbolPreset: ascii\ncomposer: {shape: box}\ntui: {titleState: false, tight: true}"), [];
    shape_box: Omp, (OMP, "composer: {shape: box}"), [];
    shape_borderless: Omp, (OMP, "composer: {shape: borderless}"), [];
    shape_claude: Omp, (OMP, "composer: {shape: claude}"), [];
    shape_field: Omp, (OMP, "composer: {shape: field}"), [];
    shape_pi: Omp, (OMP, "composer: {shape: pi}"), [];
    shape_rail: Omp, (OMP, "composer: {shape: rail}"), [];
    shape_rule: Omp, (OMP, "composer: {shape: rule}"), [];
    skin: Hermes, (HERMES, "display: {skin: ares}"), [];
    skin_and_bar_below: Hermes, (HERMES, "display: {skin: poseidon, tui_statusbar: bottom}"),
    ["--tui"];
    long_status_line: Copilot, (COPILOT, r#"{"statusLine": {"command": "seq 5"}}"#), [];
    screen_reader: Copilot, NO_FILE, ["--screen-reader"];
    vim_keys: Qwen, (QWEN, r#"{"general": {"vimMode": true}}"#), [];
    status_line: Qwen, (QWEN, r#"{"ui": {"statusLine": {"type": "command", "command": "seq 3"}}}"#),
    [];
    screen_reader: Qwen, NO_FILE, ["--screen-reader"];
    minimal: Grok, NO_FILE, ["--minimal"];
    inline: Grok, NO_FILE, ["--no-alt-screen"];
    compact_with_a_status_line: Grok,
    (GROK, "[ui]\ncompact_mode = true\n[ui.status_line]\ntype = 'command'\ncommand = 'seq 3'"), [];
    vim_keys: Grok, (GROK, "[ui]\nvim_mode = true\nsimple_mode = false"), [];
    status_line: Kimi, (".kimi-code/tui.toml", "[status_line]\ncommand = 'seq 3'"), [];
    no_bar: Hermes, (HERMES, "display: {tui_statusbar: 'off'}"), ["--tui"];
}

peculiar_to!(Hermes, status_bar_hidden_by_a_command);
fn status_bar_hidden_by_a_command() {
    let lab = Lab::connected(Agent::Hermes).with_daemon();
    let ui = lab.open();
    lab.statuses_in(lab.tmux()).wait_for(&["ready"]);
    ui.submit("/statusbar");
    ui.wait_for_text("Status bar hidden");
    send(&lab, &ui, &ui.id, "SAY one");
    ui.wait_for("the prompt", || lab.model_saw("SAY one"));
}

peculiar_to!(Gemini, a_dialog_for_a_screen_reader_is_answered);
fn a_dialog_for_a_screen_reader_is_answered() {
    let lab = Lab::connected(Agent::Gemini).with_daemon();
    let ui = lab.launch().asking().args(&["--screen-reader"]).open();
    ui.submit("RUN touch made");
    lab.answer(&lab.request_about("touch made"), "yes").ok();
    ui.wait_for("the command", || lab.exists("made"));
}

/// A terminal of today answers these two, and they then draw another input box.
fn in_a_terminal_that_tells_its_colours(agent: Agent) {
    let lab = Lab::connected(agent).with_daemon();
    lab.tmux().run(&["set-option", "-g", "window-style", "fg=#ffffff,bg=#000000"]);
    let ui = lab.launch().env("COLORTERM", "truecolor").open();
    lab.statuses_in(lab.tmux()).wait_for(&["ready"]);
    ui.wait_until_gone("────────");
    send(&lab, &ui, &ui.id, "SAY shaded");
    lab.statuses_in(lab.tmux()).wait_for(&["finished"]);
    ui.type_text("half a thought");
    ui.wait_for_text("half a thought");
    lab.send_is_refused(&ui.id, "input box");
}
on_agents!(@named in_a_terminal_that_tells_its_colours,
    |agent| matches!(agent, Agent::Codex | Agent::Copilot), in_a_terminal_that_tells_its_colours);
