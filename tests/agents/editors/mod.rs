//! Agents that an editor drives. Each cell of the manual's table is held against the real agent,
//! started as it is and through `tenter run`.

mod cases;

use std::path::PathBuf;

use serde_json::Value;

use crate::on_agents;
use crate::support::editor::Editor;
use crate::support::sandbox::repository;
use crate::support::{Agent, Lab};

const IDLE: &[&str] = &["finished", "interrupted"];

fn speaks_to_editors(agent: Agent) -> bool {
    agent != Agent::Pi
}

fn gated(agent: Agent) -> Lab {
    let lab = Lab::connected(agent);
    for (name, verdict, runs) in
        [("never", "--block", "touch blocked"), ("think", "--ask", "touch asked")]
    {
        lab.tenter(&["rule", name, verdict, "--runs", runs, "--reason", &format!("{name}-again")])
            .ok();
    }
    lab
}

struct Trial<'a> {
    lab: &'a Lab,
    editor: Editor<'a>,
    is_relayed: bool,
}

impl Trial<'_> {
    /// The agent's cell in the column with this heading.
    fn cell(&self, heading: &str) -> String {
        let manual = std::fs::read_to_string(repository("docs/editors.md")).unwrap();
        let title = tenter::agents::find(self.lab.agent.name()).unwrap().title;
        let [headings, cells] = ["agent", title].map(|first| {
            let row = manual.lines().find(|line| line.starts_with(&format!("| {first} |")));
            row.expect("the table has a row").split('|').map(str::trim)
        });
        headings.zip(cells).find(|(own, _)| *own == heading).expect("a column").1.to_owned()
    }

    fn promises(&self, heading: &str) -> bool {
        match &*self.cell(heading) {
            "yes" => true,
            "relay" | "relay, in part" => self.is_relayed,
            "no" | "none" => false,
            other => panic!("the table says {other:?}"),
        }
    }

    fn finish(&self) {
        self.editor.finish();
        self.editor.wait_until_shown(IDLE);
    }

    fn stop_at(&self, file: &str) -> Value {
        self.editor.prompt(&self.lab.agent.prompt_in_editor(&format!("touch {file}")));
        self.editor.dialog()
    }

    fn request(&self, kind: &str) -> Value {
        let open = || Some(self.editor.row()["request"].clone()).filter(|it| it["kind"] == kind);
        self.editor.wait_for(kind, open)
    }

    /// The model goes on once the file that this returns is removed.
    fn begin_thinking(&self, name: &str) -> PathBuf {
        let flag = self.lab.root.join(name);
        self.editor.prompt(&format!("AWAIT {} SAY hello", flag.display()));
        self.editor.wait_for("the model", || flag.exists().then_some(()));
        flag
    }

    fn a_turn_shows(&self) {
        let flag = self.begin_thinking("thinking");
        if self.promises("a turn shows") {
            self.editor.wait_until_shown(&["working"]);
        } else {
            assert_eq!(self.editor.row()["reason"], "ready");
        }
        // An agent may ask the model for a title too.
        self.editor.wait_for("the reply", || {
            let _ = std::fs::remove_file(&flag);
            (self.editor.row()["reason"] == "finished").then_some(())
        });
        self.finish();
    }

    fn a_gate_holds(&self) {
        self.editor.prompt("RUN touch blocked");
        self.finish();
        let has_held = !self.lab.exists("blocked") && self.lab.model_saw("never-again");
        assert_eq!(has_held, self.promises("a call's gate holds"));
        assert_eq!(self.editor.row()["guarded"], self.cell("a call's gate holds") == "yes");
    }

    /// Where it does not, the session must show as unguarded.
    fn a_prompt_s_gate_holds(&self) {
        self.lab.user_hook("user_message/sync-no.sh", "echo not-today >&2; exit 1");
        self.editor.prompt("SAY unheard");
        // It never answers a prompt that was refused.
        if self.lab.agent == Agent::Omp {
            self.editor.wait_until_shown(&["ready"]);
            self.editor.interrupt();
        }
        self.editor.finish();
        if self.promises("a prompt's gate holds") {
            return assert!(!self.lab.model_saw("unheard"));
        }
        self.lab.expect_unguarded();
        let is_shown = || (self.editor.row()["guarded"] == false).then_some(());
        self.editor.wait_for("the sign", is_shown);
    }

    fn an_ask_waits(&self) {
        self.editor.prompt("RUN touch asked");
        if !self.promises("an `ask` waits") {
            self.finish();
            return assert!(self.lab.exists("asked"));
        }
        let request = self.request("ask");
        assert!(request["text"].to_string().contains("think-again"), "{request}");
        if self.is_relayed && !matches!(self.lab.agent, Agent::Claude | Agent::Codex) {
            let dialog = self.editor.dialog();
            assert!(dialog.to_string().contains("think-again"), "{dialog}");
            self.editor.click(&dialog, "reject_once");
        } else if self.lab.agent == Agent::Qwen {
            self.editor.click(&self.editor.dialog(), "reject_once");
            return self.editor.finish();
        } else {
            self.lab.answer(&request, "better think-again").ok();
        }
        self.editor.wait_for("the no", || self.lab.model_saw("think-again").then_some(()));
        self.finish();
        assert!(!self.lab.exists("asked"));
    }

    fn a_dialog_shows_and_is_answered(&self) {
        let dialog = self.stop_at("wanted");
        if !self.promises("a dialog shows") {
            assert_eq!(self.editor.row()["reason"], "working");
        } else if self.promises("it can be answered") {
            let request = self.request("permission");
            assert!(request["tool"]["command"].to_string().contains("touch wanted"), "{request}");
            self.lab.answer(&request, "yes").ok();
            self.editor.wait_for("the call", || self.lab.exists("wanted").then_some(()));
            // The click comes too late, and the agent must not get it as a second answer.
            self.editor.click(&dialog, "reject_once");
            self.finish();
            let dialog = self.stop_at("unwanted");
            self.lab.answer(&self.request("permission"), "no").ok();
            self.finish();
            let is_withdrawn = |it: &Value| it["params"]["requestId"] == dialog["id"];
            // Codex's adapter does not pass that on.
            if self.lab.agent == Agent::Claude
                || (self.is_relayed && self.lab.agent != Agent::Codex)
            {
                self.editor
                    .wait_for("it to close", || self.editor.heard().into_iter().find(is_withdrawn));
            }
            self.editor.click(&dialog, "allow_once");
            return assert!(!self.lab.exists("unwanted"));
        } else {
            let refusal = self.lab.answer(&self.request("permission"), "yes").exits(1);
            assert!(refusal.says("in its editor"), "{refusal}");
        }
        self.editor.click(&dialog, "allow_once");
        self.finish();
        assert!(self.lab.exists("wanted"));
    }

    fn a_question_is_answered(&self) {
        if self.cell("so can a question") == "none" {
            return;
        }
        self.lab.user_hook("tool_result/ask/sync-note.sh", "tenter get output >> results");
        self.editor.prompt("ASK");
        let (dialog, request) = (self.editor.dialog(), self.request("question"));
        assert_eq!(request["options"], serde_json::json!(["Red", "Blue"]));
        let is_answered = self.promises("so can a question");
        let words = if request["only_options"] == true { "2" } else { "a deep teal" };
        self.lab.answer(&request, words).exits(i32::from(!is_answered));
        if !is_answered {
            self.editor.click(&dialog, "reject_once");
            return self.editor.finish();
        }
        self.finish();
        let told = self.lab.read("results");
        assert!(told.contains(if words == "2" { "Blue" } else { words }), "{told}");
    }

    fn a_turn_that_is_cut_short_shows(&self) {
        let is_right = self.promises("an interrupt shows");
        if is_right {
            self.editor.click(&self.stop_at("declined"), "reject_once");
            self.finish();
        }
        self.begin_thinking("cut-short");
        self.editor.interrupt();
        self.editor.finish();
        if is_right {
            self.editor.wait_until_shown(&["interrupted"]);
        } else {
            assert_eq!(self.editor.row()["reason"], "working");
        }
    }
}

fn the_table_is_true(agent: Agent, is_relayed: bool) {
    let lab = gated(agent);
    if agent == Agent::Gemini {
        lab.expect_unguarded();
    }
    let trial =
        Trial { editor: lab.editor(lab.launch().asking(), is_relayed), lab: &lab, is_relayed };
    trial.a_turn_shows();
    trial.a_gate_holds();
    trial.a_dialog_shows_and_is_answered();
    trial.an_ask_waits();
    trial.a_question_is_answered();
    trial.a_turn_that_is_cut_short_shows();
    trial.a_prompt_s_gate_holds();
    let rows = lab.statuses().rows();
    assert_eq!(rows.len(), 1, "{rows:#?}");
}

on_agents!(@named as_it_is, speaks_to_editors, |agent| the_table_is_true(agent, false));
on_agents!(@named through_the_relay, speaks_to_editors, |agent| the_table_is_true(agent, true));
