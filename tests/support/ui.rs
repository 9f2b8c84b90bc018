//! An agent's UI in a tmux pane, used as a person would.

use std::ops::Deref;
use std::process::Command;
use std::time::Duration;

use super::agent::Agent;
use super::tmux::{Pane, SHELL_PROMPT};

/// Agents take keys that follow each other faster than this for a paste or an escape sequence.
const KEY_GAP: Duration = Duration::from_millis(200);

pub struct Ui {
    pub agent: Agent,
    pub pane: Pane,
}

impl Ui {
    pub fn new(agent: Agent, pane: Pane) -> Self {
        Self { agent, pane }
    }

    pub fn is_busy(&self) -> bool {
        let screen = self.screen();
        self.agent.facts().busy.iter().any(|text| screen.contains(text))
    }

    /// Waits until it shows its prompt and no sign of work. A turn that has yet to begin looks the
    /// same, so first wait for something that the turn does.
    #[track_caller]
    pub fn wait_until_ready(&self) {
        self.wait_for("the agent's prompt", || self.is_ready());
    }

    fn is_ready(&self) -> bool {
        let screen = self.screen();
        // The second is Hermes's other UI, `--tui`.
        (screen.contains(self.agent.facts().ready) || screen.contains("─ ready │"))
            && !self.is_busy()
            // Gemini draws its input box before it reads keys, and sets the title afterwards.
            && (self.agent != Agent::Gemini || self.title() != self.format("#{host}"))
    }

    /// Makes it show why a call has failed, which Kimi folds away.
    pub fn unfold(&self) {
        if self.agent == Agent::Kimi {
            self.keys(&["C-o"]);
        }
    }

    /// Types a prompt or a slash command into an empty input box, and sends it.
    #[track_caller]
    pub fn submit(&self, text: &str) {
        let shown = || letters(&self.screen()).matches(&letters(text)).count();
        let (before, blank) = (shown(), self.cursor());
        let typed = || shown() > before || (shown() > 0 && self.cursor() != blank);
        self.wait_until_listening();
        self.type_text(text);
        self.wait_for("the typed text", typed);
        std::thread::sleep(KEY_GAP);
        self.wait_until_listening();
        // What stands above the input box may change while Enter is lost, so it does not count.
        let draft = || {
            let screen = letters(&self.screen());
            let below = screen.rsplit_once(&letters(text)).map(|(_, below)| below.to_owned());
            (screen.matches(&letters(text)).count(), below)
        };
        let unsent = draft();
        let is_taken = || unsent.1.is_none() || draft() != unsent;
        self.keys(&["Enter"]);
        self.wait_for("Enter to be taken", is_taken);
    }

    /// Sends `SAY word` and waits for the end of that turn.
    #[track_caller]
    pub fn say(&self, word: &str) {
        self.submit(&format!("SAY {word}\\nend-of-{word}"));
        self.wait_for("the reply", || {
            self.screen()
                .lines()
                .any(|line| line.contains(&format!("end-of-{word}")) && !line.contains("SAY"))
        });
        self.wait_until_ready();
    }

    fn discard_draft(&self) {
        self.press(&["C-u"]);
    }

    /// Waits for an empty input box. Some agents return to it a prompt that did not go through.
    #[track_caller]
    pub fn return_to_prompt(&self) {
        self.wait_for("the agent's prompt", || {
            match self.agent.facts().refusal_dialog {
                Some((text, key)) if self.screen().contains(text) => self.press(&[key]),
                _ => self.discard_draft(),
            }
            self.is_ready()
        });
    }

    /// Waits for a text that the UI may have wrapped.
    #[track_caller]
    pub fn wait_for_words(&self, text: &str) {
        self.wait_for(&format!("{text:?}"), || letters(&self.screen()).contains(&letters(text)));
    }

    /// Waits until the reply to `SLOW` is coming in.
    #[track_caller]
    pub fn wait_for_streaming(&self) {
        self.wait_for_text("tick3");
    }

    fn cursor(&self) -> String {
        self.format("#{cursor_x}")
    }

    /// An agent draws a box before it has set up that box's keys, and drops what comes in between.
    /// It is through with that once its main thread sleeps.
    #[track_caller]
    fn wait_until_listening(&self) {
        let terminal = self.format("#{pane_tty}");
        self.wait_for("the agent to sleep", || {
            let states = printed_by("ps", &["-o", "stat=", "-t", &terminal]);
            !states.lines().any(|state| state.trim_start().starts_with(['R', 'D']))
        });
    }

    /// Presses keys at a person's pace.
    pub fn press(&self, keys: &[&str]) {
        for key in keys {
            std::thread::sleep(KEY_GAP);
            self.keys(&[key]);
        }
    }

    /// Waits for a dialog that shows `text`, and closes it with `keys`.
    #[track_caller]
    pub fn answer(&self, text: &str, keys: &[&str]) {
        self.wait_for_text(text);
        self.wait_until_listening();
        self.press(keys);
        self.wait_until_gone(text);
    }

    #[track_caller]
    pub fn wait_for_permission_dialog(&self) {
        self.wait_for_text(self.agent.permission().dialog);
    }

    #[track_caller]
    pub fn approve(&self) {
        self.answer(self.agent.permission().dialog, self.agent.permission().approve);
    }

    #[track_caller]
    pub fn deny(&self) {
        self.answer(self.agent.permission().dialog, self.agent.permission().deny);
        if self.agent == Agent::Kilo {
            self.answer("Reject permission", &["Enter"]);
        }
    }

    #[track_caller]
    pub fn interrupt(&self) {
        if self.agent.is_opencode() {
            // Two that it reads at once are one other key.
            self.press(&["Escape"]);
            self.wait_for_text("again to interrupt");
        }
        if self.agent == Agent::Hermes {
            // While Hermes prints, its terminal would turn Ctrl-C into a signal, which it ignores.
            // After printing it restores the earlier settings, so ours must be among those.
            let terminal = self.format("#{pane_tty}");
            let stty = |args: &[&str]| printed_by("stty", &[&["-F", &terminal], args].concat());
            self.wait_for("Ctrl-C to be a plain key", || {
                stty(&["intr", "undef"]);
                let settings = stty(&["-a"]);
                settings.contains("intr = <undef>") && settings.contains("-icanon")
            });
        }
        self.press(&[self.agent.facts().interrupt]);
    }

    /// Starts a new session in place of the one that shows `old_text`, and waits until the agent
    /// takes a prompt. Its old input box looks ready too, but drops what is typed.
    #[track_caller]
    pub fn clear(&self, old_text: &str) {
        self.wait_for_text(old_text);
        self.submit(self.agent.facts().clear);
        let mut sign = self.agent.facts().cleared;
        if let Some(dialog) = self.agent.facts().clear_dialog {
            // Hermes's other UI has its own dialog, and empties the screen.
            let other = "Start a new session?";
            self.wait_for("a dialog", || {
                [dialog, other].iter().any(|text| self.screen().contains(text))
            });
            if self.screen().contains(other) {
                self.answer(other, &["y"]);
                sign = None;
            } else {
                self.answer(dialog, &["Enter"]);
            }
        }
        match sign {
            Some(text) => self.wait_for_text(text),
            None => self.wait_until_gone(old_text),
        }
        self.wait_until_ready();
    }

    #[track_caller]
    pub fn compact(&self) {
        self.submit(self.agent.facts().compact);
        if self.agent == Agent::Copilot {
            // It shows no sign of work meanwhile.
            self.wait_for_text("Compaction completed");
        }
    }

    /// Leaves the agent and waits for the shell.
    #[track_caller]
    pub fn quit(&self) {
        self.submit(self.agent.facts().quit);
        self.wait_for("the shell", || self.format("#{pane_current_command}") == "bash");
        self.wait_for_text(SHELL_PROMPT);
    }
}

fn printed_by(program: &str, args: &[&str]) -> String {
    let output = Command::new(program).args(args).env_clear().output().unwrap();
    String::from_utf8(output.stdout).unwrap()
}

/// Wrapping adds blanks and borders, so texts are compared by their letters and digits.
fn letters(text: &str) -> String {
    text.chars().filter(char::is_ascii_alphanumeric).collect()
}

impl Deref for Ui {
    type Target = Pane;

    fn deref(&self) -> &Pane {
        &self.pane
    }
}
