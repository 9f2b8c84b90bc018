//! Agents that are typed into the tabs of real terminals, with no tmux server.

use std::cell::RefCell;
use std::io::{Read, Write};
use std::process::{ChildStdin, Stdio};
use std::sync::{Arc, Mutex};

use crate::peculiar_to;
use crate::support::sandbox::{Running, lab_folder, poll};
use crate::support::{Agent, Lab, wait_for};

const PROMPT: &str = "ready-for-input$";

/// A user sees and types into the tab in front.
trait Window {
    fn new_tab(&self);
    fn screen(&self) -> String;
    fn type_text(&self, text: &str);

    #[track_caller]
    fn wait_for(&self, what: &str, fits: impl Fn(&str) -> bool) {
        let came = poll(|| fits(&self.screen()).then_some(())).is_some();
        assert!(came, "timed out waiting for {what}; the screen:\n{}", self.screen());
    }

    #[track_caller]
    fn wait_for_text(&self, text: &str) {
        self.wait_for(text, |screen| screen.contains(text));
    }

    #[track_caller]
    fn start_in_new_tab(&self, line: &str, shown: &str) {
        self.new_tab();
        self.wait_for_text(PROMPT);
        self.type_text(&format!("clear; {line}\r"));
        self.wait_for(shown, |screen| screen.contains(shown) && !screen.contains(PROMPT));
    }
}

/// The user's `claude` and `codex` lead to the scripted model.
fn lab() -> Lab {
    let mut lab = Lab::new(Agent::Claude).with_daemon();
    lab.install(Agent::Codex);
    lab.set_env("SHELL", "/bin/bash");
    lab.set_env("TERM", "xterm-256color");
    let launchers = lab.root.join("launchers");
    for launch in [lab.launch().asking(), lab.launch_of(Agent::Codex)] {
        let words = launch.words(&[]);
        let name = words.iter().find_map(|word| word.rsplit('/').next()?.strip_suffix(".sh"));
        let line = shlex::try_join(words.iter().map(String::as_str)).unwrap();
        lab.script(launchers.join(name.unwrap()), &format!("exec {line}"));
    }
    let startup = format!("PATH={}:$PATH PS1='{PROMPT} '\n", launchers.display());
    lab.write(lab.home.join(".bashrc"), startup);
    lab.tenter(&["connect", "claude", "codex", "--shell"]).ok();
    lab
}

/// It ends with Enter on the board, while Codex is selected.
fn answer_and_prompt_from_the_board(lab: &Lab, window: &impl Window) {
    window.start_in_new_tab("claude", Agent::Claude.facts().ready);
    window.start_in_new_tab("codex", Agent::Codex.facts().ready);
    window.start_in_new_tab("tenter board", "? keys");
    let has_row = |words: [&str; 2]| {
        let is_it = |line: &str| words.iter().all(|word| line.contains(word));
        window.wait_for(&format!("{words:?}"), |screen| screen.lines().any(is_it));
    };
    has_row(["claude", "ready"]);
    has_row(["codex", "ready"]);
    for (agent, prompt) in [("codex", "SAY from-the-board"), ("claude", "RUN touch published")] {
        window.type_text(&format!("/\x15{agent}\r"));
        window.wait_for_text("1 of 2");
        window.type_text(&format!("s{prompt}\r"));
        has_row([agent, if agent == "codex" { "finished" } else { "permission" }]);
    }
    assert!(lab.model_saw("from-the-board") && !lab.exists("published"));
    window.type_text("\x1b");
    window.wait_for_text("y yes");
    window.type_text("y");
    has_row(["claude", "finished"]);
    assert!(lab.exists("published"));
    window.type_text("/codex\r");
    window.wait_for_text("1 of 2");
    window.type_text("\r");
    window.wait_for("Codex's tab", |it| it.contains("• from-the-board") && !it.contains("1 of 2"));
}

struct Kitty<'a> {
    lab: &'a Lab,
    running: [Running; 2],
}

impl<'a> Kitty<'a> {
    fn open(lab: &'a Lab) -> Self {
        let display = lab.command("Xvfb").args(["-displayfd", "1", "-nolisten", "tcp"]).spawn();
        wait_for("the display", || display.stdout().ends_with('\n'));
        let settings = "allow_remote_control socket-only\nlisten_on unix:~/.kitty\n\
            remember_window_size no\ninitial_window_width 110c\ninitial_window_height 32c\n";
        lab.write(lab.home.join(".config/kitty/kitty.conf"), settings);
        let kitty = lab.command("kitty").env("DISPLAY", format!(":{}", display.stdout().trim()));
        let kitty = Self { lab, running: [kitty.spawn(), display] };
        wait_for("kitty", || lab.exists(kitty.socket()));
        kitty
    }

    fn socket(&self) -> String {
        format!("{}/.kitty-{}", self.lab.home.display(), self.running[0].child.id())
    }

    fn control(&self, args: &[&str], input: &str) -> String {
        let kitty = self.lab.command("kitty").args(["@", &format!("--to=unix:{}", self.socket())]);
        kitty.args(args).stdin(input).run().ok().stdout
    }
}

impl Window for Kitty<'_> {
    fn new_tab(&self) {
        self.control(&["launch", "--type=tab"], "");
    }

    fn screen(&self) -> String {
        self.control(&["get-text"], "")
    }

    fn type_text(&self, text: &str) {
        self.control(&["send-text", "--stdin"], text);
    }
}

/// A pty, with an emulator at its other end.
struct BarePty {
    keys: ChildStdin,
    shown: Arc<Mutex<vt100::Parser>>,
}

impl BarePty {
    #[expect(clippy::zombie_processes, reason = "the lab ends it")]
    fn open(lab: &Lab, program: &str) -> Self {
        let line = format!("stty rows 36 cols 110; exec {program}");
        let mut script = lab.command("script").args(["-qfc", &line, "/dev/null"]).into_command();
        let child = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let [rows, columns] = [36, 110].map(|count| std::num::NonZero::new(count).unwrap());
        let shown = Arc::new(Mutex::new(vt100::Parser::new(rows, columns, 0)));
        let pty = Self { keys: child.stdin.unwrap(), shown: shown.clone() };
        let (mut output, mut buffer) = (child.stdout.unwrap(), [0; 8192]);
        std::thread::spawn(move || {
            while let Ok(length @ 1..) = output.read(&mut buffer) {
                shown.lock().unwrap().process(&buffer[..length]);
            }
        });
        pty
    }

    fn screen(&self) -> String {
        self.shown.lock().unwrap().screen().rows(0, 110).collect::<Vec<_>>().join("\n")
    }

    fn type_text(&self, text: &str) {
        (&self.keys).write_all(text.as_bytes()).unwrap();
    }
}

struct Zellij<'a>(&'a Lab, BarePty);

impl Window for Zellij<'_> {
    fn new_tab(&self) {
        self.0.command("zellij").args(["--session=lab", "action", "new-tab"]).run().ok();
    }

    fn screen(&self) -> String {
        self.1.screen()
    }

    fn type_text(&self, text: &str) {
        self.0.command("zellij").args(["--session=lab", "action", "write-chars", text]).run().ok();
    }
}

/// Each tab is a pty that nothing can bring to the front.
struct Apart<'a>(&'a Lab, RefCell<Vec<BarePty>>);

impl Window for Apart<'_> {
    fn new_tab(&self) {
        self.1.borrow_mut().push(BarePty::open(self.0, "bash"));
    }

    fn screen(&self) -> String {
        self.1.borrow().last().unwrap().screen()
    }

    fn type_text(&self, text: &str) {
        self.1.borrow().last().unwrap().type_text(text);
    }
}

peculiar_to!(Claude, in_kitty_s_tabs);
fn in_kitty_s_tabs() {
    let lab = lab();
    let kitty = Kitty::open(&lab);
    answer_and_prompt_from_the_board(&lab, &kitty);
    assert!(!kitty.screen().contains("Ctrl-]"));
}

peculiar_to!(Claude, in_zellij_s_tabs);
fn in_zellij_s_tabs() {
    let lab = lab();
    lab.link("zellij", lab_folder().join("zellij/bin/zellij"));
    let settings = "show_startup_tips false\nshow_release_notes false\n";
    lab.write(lab.home.join(".config/zellij/config.kdl"), settings);
    let zellij = Zellij(&lab, BarePty::open(&lab, "zellij --session=lab"));
    zellij.wait_for_text(PROMPT);
    zellij.type_text("clear; cat\r");
    zellij.wait_for("the first tab to be busy", |screen| !screen.contains(PROMPT));
    answer_and_prompt_from_the_board(&lab, &zellij);
    wait_for("the jump's end", || lab.processes_running("focus-pane-id").is_empty());
    assert!(zellij.screen().contains("• from-the-board") && !zellij.screen().contains("Ctrl-]"));
}

peculiar_to!(Claude, in_bare_ptys);
fn in_bare_ptys() {
    let lab = lab();
    let apart = Apart(&lab, RefCell::default());
    answer_and_prompt_from_the_board(&lab, &apart);
    apart.wait_for_text("Ctrl-] leaves codex");
    apart.type_text("\x1b[200~SAY while-attached\x1b[201~");
    apart.wait_for_text("SAY while-attached");
    apart.type_text("\r");
    apart.wait_for("the turn", |_| lab.model_saw("while-attached"));
    apart.type_text("\x1d");
    apart.wait_for_text("1 of 2");
}
