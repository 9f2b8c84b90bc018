//! Each agent, through every state that it has.

use rustix::process::Signal;
use serde_json::Value;

use crate::on_agents;
use crate::support::status::{Statuses, word};
use crate::support::{Agent, Lab, Ui};

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Hooks,
    /// `reports = false`.
    ScreenOnly,
    /// Under `tenter run`, with no tmux that Tenter could know of.
    Relay,
}

fn with_hooks(agent: Agent) {
    walk(agent, Way::Hooks);
}
on_agents!(with_hooks, Agent::has_ui);

fn by_the_screen_alone(agent: Agent) {
    walk(agent, Way::ScreenOnly);
}
on_agents!(by_the_screen_alone, Agent::has_ui);

fn under_run_without_tmux(agent: Agent) {
    walk(agent, Way::Relay);
}
on_agents!(under_run_without_tmux, |agent| agent.facts().attaches_to_a_launch);

const DERIVED: [&str; 5] =
    ["api_error", "agent_cancelled", "session_end", "agent_idle", "status_change"];

fn walk(agent: Agent, way: Way) {
    let lab = if way == Way::Relay { Lab::new(agent) } else { Lab::connected(agent) }.with_daemon();
    lab.write(
        lab.home.join(".config/tenter/config.toml"),
        format!("reports = {}\n", way != Way::ScreenOnly),
    );
    for event in DERIVED {
        lab.record_event(event);
    }
    let walk = Walk::start(&lab, way, 0);
    walk.turn();
    if way == Way::Relay {
        walk.suspend();
    }
    if agent.facts().permission.is_some() {
        walk.approval();
        walk.denial();
    }
    walk.escape();
    walk.imitation();
    walk.api_error();
    if agent.facts().question.is_some() {
        walk.question();
    }
    walk.kill();
    Walk::start(&lab, way, 1).exit();
}

struct Walk<'a> {
    lab: &'a Lab,
    way: Way,
    ui: Ui,
    statuses: Statuses<'a>,
    /// How many sessions ended before this one.
    earlier: usize,
}

impl<'a> Walk<'a> {
    fn start(lab: &'a Lab, way: Way, earlier: usize) -> Self {
        let (pane, launch) = (lab.tmux().new_window(), lab.launch().asking());
        let (ui, statuses) = if way == Way::Relay {
            pane.enter("unset TMUX TMUX_PANE");
            (launch.through_run().start_in(pane), lab.statuses())
        } else {
            (launch.start_in(pane), lab.statuses_in(lab.tmux()))
        };
        ui.wait_until_ready();
        let walk = Self { lab, way, ui, statuses, earlier };
        walk.expect("fresh at the prompt", "ready");
        walk
    }

    /// Waits until the one session in this pane has that reason.
    #[track_caller]
    fn expect(&self, step: &str, reason: &str) -> Value {
        let is_ours = |row: &&Value| {
            let pane = row["pane"].as_str().unwrap_or_default();
            word(row) == reason
                && if self.way == Way::Relay {
                    pane.starts_with("run-")
                } else {
                    pane == self.ui.id
                }
        };
        match self
            .statuses
            .try_wait(|rows| rows.len() == self.earlier + 1 && rows.iter().any(|row| is_ours(&row)))
        {
            Ok(rows) => rows.iter().find(is_ours).unwrap().clone(),
            Err(rows) => {
                panic!(
                    "{step}: expected {reason}, not {rows:#?}\n{}\n{}",
                    self.ui.title(),
                    self.ui.screen()
                )
            }
        }
    }

    /// Without the daemon, `status` looks for itself and waits for any doubt to settle.
    fn settled(&self) -> String {
        self.lab.tenter(&["daemon", "stop"]).ok();
        self.statuses.words().remove(0)
    }

    /// Checks that `steps` fire `event` once, and that the table tells rightly who fires it.
    fn fires_once(&self, event: &str, steps: impl FnOnce()) -> Value {
        let before = self.lab.fired(event).len();
        steps();
        self.has_fired_once(event, before)
    }

    fn has_fired_once(&self, event: &str, before: usize) -> Value {
        let fired = self.lab.wait_until_fired(event, before + 1).pop().unwrap();
        let table = self.lab.tenter(&["events", "--agent", self.lab.agent.name(), "--json"]).json();
        let declared =
            table["events"].as_array().unwrap().iter().find(|row| row["name"] == event).unwrap();
        assert!(declared["support"] != "derived" || fired["derived"] == true, "{fired}");
        fired
    }

    fn turn(&self) {
        let idle = self.fires_once("agent_idle", || {
            self.ui.submit("SLOW 3");
            self.expect("streaming", "working");
            let row = self.expect("finished", "finished");
            assert_eq!((&row["guarded"], &row["seen"]), (&true.into(), &false.into()), "{row}");
            assert_eq!(row["source"] == "hook", self.way != Way::ScreenOnly, "{row}");
            assert_eq!(row["cwd"].as_str(), self.lab.project.to_str());
        });
        assert_eq!(idle["reason"], "finished");
        let changes = self.lab.fired("status_change");
        assert!(
            changes.iter().any(|change| change["status"] == "running" && change["derived"] == true),
            "{changes:#?}"
        );
        self.ui.wait_until_ready();
    }

    fn suspend(&self) {
        let job = || self.ui.format("#{pane_current_command}");
        self.ui.press(&["C-z"]);
        self.ui.wait_for("the shell", || job() == "bash");
        self.ui.enter("clear; fg");
        self.ui
            .wait_for("the agent", || job() == "tenter" && !self.ui.screen().contains("Stopped"));
        self.ui.wait_until_ready();
        self.expect("resumed after Ctrl-Z", "finished");
    }

    fn ask_approval(&self, command: &str) {
        self.ui.submit(&self.lab.agent.prompt_needing_approval(command));
        self.ui.wait_for_permission_dialog();
        self.expect("permission dialog", "permission");
    }

    fn approval(&self) {
        self.lab.script("hold", "until [ -e go ]; do sleep 0.1; done");
        self.ask_approval("./hold");
        self.ui.approve();
        self.expect("approved and still running", "working");
        assert_eq!(self.settled(), "working", "{}", self.ui.screen());
        self.lab.write("go", "");
        self.expect("finished after the approval", "finished");
        self.ui.wait_until_ready();
    }

    fn denial(&self) {
        self.ask_approval("touch denied");
        let cancels = self.lab.fired("agent_cancelled").len();
        self.ui.deny();
        let goes_on = self.lab.agent.permission().goes_on;
        self.expect("denied", if goes_on { "finished" } else { "interrupted" });
        self.lab.wait_until_fired("agent_cancelled", cancels + usize::from(!goes_on));
        self.ui.wait_until_ready();
        assert!(!self.lab.exists("denied"));
    }

    fn interrupt_a_reply(&self) {
        let ticks = || self.ui.screen().matches("tick").count();
        self.ui.submit("SLOW 100");
        self.expect("streaming again", "working");
        // Gemini takes an Esc that comes before the first token for a reason to send the prompt
        // again.
        let before = ticks();
        self.ui.wait_for("the stream", || {
            ticks() != before || matches!(self.lab.agent, Agent::Claude | Agent::Hermes)
        });
        self.ui.interrupt();
    }

    fn lacks_its_mark(&self) -> bool {
        self.ui.wait_until_ready();
        self.settled();
        !self.ui.screen().rsplit("SLOW 100").next().unwrap().contains("cancelled by user")
    }

    fn escape(&self) {
        let before = self.lab.fired("agent_cancelled").len();
        self.interrupt_a_reply();
        let agent = Some(self.lab.agent).filter(|_| self.way == Way::ScreenOnly);
        // Now and then Copilot leaves no mark, and the screen alone then shows a turn that ended.
        if agent == Some(Agent::Copilot) && self.lacks_its_mark() {
            self.expect("an unmarked interrupt", "finished");
        } else {
            // Oh-My-Pi never leaves one, but its plugin fires the event.
            self.expect("Esc", if agent == Some(Agent::Omp) { "finished" } else { "interrupted" });
            self.has_fired_once("agent_cancelled", before);
        }
        self.ui.return_to_prompt();
    }

    fn imitation(&self) {
        let dialog = self.lab.agent.facts().imitation;
        let dialogs = || {
            self.lab
                .fired("status_change")
                .iter()
                .filter(|change| matches!(word(change), "permission" | "question"))
                .count()
        };
        let before = dialogs();
        self.ui.submit(&format!("SAY quoting\\n{dialog}"));
        self.ui.wait_for("the quoted dialog", || {
            self.ui.screen().lines().any(|line| line.contains("quoting") && !line.contains("SAY"))
        });
        self.ui.wait_until_ready();
        assert!(
            !matches!(self.settled().as_str(), "permission" | "question"),
            "{}",
            self.ui.screen()
        );
        self.expect("text that imitates a dialog", "finished");
        assert_eq!(dialogs(), before);
    }

    fn api_error(&self) {
        self.fires_once("api_error", || {
            self.ui.submit("FAIL 400");
            self.expect("API error", "api");
        });
        self.ui.wait_until_ready();
    }

    fn question(&self) {
        if self.lab.agent == Agent::Codex {
            self.ui.submit("/plan");
            self.ui.wait_for_text("Plan mode");
        }
        let text = self.lab.agent.facts().question.unwrap();
        self.ui.submit("ASK");
        self.ui.wait_for_text(text);
        let row = self.expect("question", "question");
        assert!(self.way == Way::ScreenOnly || row["detail"] == text, "{row}");
        self.ui.press(&["Enter"]);
        if self.lab.agent == Agent::Kimi {
            self.ui.answer("Ready to submit", &["Enter"]);
        }
        self.expect("finished after the answer", "finished");
    }

    fn kill(&self) {
        let ended = self.fires_once("session_end", || {
            self.ui.submit("SLOW 100");
            let pid = self.expect("streaming before the kill", "working")["pid"].as_u64().unwrap();
            self.lab.signal(pid.try_into().unwrap(), Signal::KILL);
            self.expect("killed mid-turn", "lost");
        });
        assert_eq!((&ended["derived"], &ended["reason"]), (&true.into(), &"lost".into()));
    }

    fn exit(&self) {
        self.fires_once("session_end", || {
            self.ui.submit("SLOW 2");
            self.expect("finished before the exit", "finished");
            self.ui.wait_until_ready();
            self.ui.quit();
            self.expect("exited", "done");
        });
    }
}
