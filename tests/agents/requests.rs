//! Each kind of request, answered from outside the agent's pane, and what the agent then did.

use crate::support::{Agent, Lab, Ui, wait_for};
use crate::{on_agents, peculiar_to};

pub struct Desk {
    pub ui: Ui,
    pub lab: Lab,
}

impl Desk {
    /// An agent that asks for approval.
    pub fn asking(agent: Agent, args: &[&str]) -> Self {
        let lab = Lab::connected(agent).with_daemon();
        Self { ui: lab.launch().args(args).asking().open(), lab }
    }

    /// An agent that uses its tools freely, but for a gate that asks about each `touch`.
    pub fn gated(agent: Agent, args: &[&str]) -> Self {
        let lab = Lab::connected(agent).with_daemon();
        lab.tenter(&["rule", "careful", "--ask", "--runs", "touch", "--reason", "think-twice"])
            .ok();
        Self { ui: lab.launch().args(args).open(), lab }
    }

    /// Makes the agent stop at `touch FILE`, and returns that request.
    #[track_caller]
    pub fn stop_at(&self, file: &str) -> serde_json::Value {
        self.ui.submit(&self.prompt(file));
        self.lab.request_about(&format!("touch {file}"))
    }

    pub fn prompt(&self, file: &str) -> String {
        let is_gated = self.lab.exists(".tenter");
        let command = format!("touch {file}");
        if is_gated {
            format!("RUN {command}")
        } else {
            self.lab.agent.prompt_needing_approval(&command)
        }
    }

    /// Waits until the model has got `text`, and the turn is over.
    #[track_caller]
    pub fn model_gets(&self, text: &str) {
        self.ui.wait_for(&format!("the model to get {text:?}"), || self.lab.model_saw(text));
        self.rests();
    }

    #[track_caller]
    pub fn makes(&self, file: &str) {
        self.ui.wait_for(file, || self.lab.exists(file));
        self.rests();
    }

    #[track_caller]
    pub fn rests(&self) {
        let is_idle = |row: &serde_json::Value| {
            ["finished", "interrupted"].contains(&crate::support::status::word(row))
        };
        let rows = self.lab.statuses().try_wait(|rows| rows.iter().any(is_idle));
        assert!(rows.is_ok(), "{rows:#?}\n{}", self.ui.screen());
        self.ui.wait_for("the turn to end", || !self.ui.is_busy());
    }

    fn yes_runs_the_call_and_no_tells_the_model(&self, kind: &str) {
        let lab = &self.lab;
        let request = self.stop_at("wanted");
        assert_eq!(request["kind"], kind);
        assert!(
            request["tool"]["command"].as_str().unwrap().ends_with("touch wanted")
                && !lab.exists("wanted")
        );
        assert_eq!(request["text"].to_string().contains("think-twice"), kind == "ask");
        assert!(lab.answer(&request, "yes").ok().says("touch wanted"));
        self.makes("wanted");
        lab.answer_is_late(&request, "no");

        // That yes was for once.
        std::fs::remove_file(lab.path("wanted")).unwrap();
        let again = self.stop_at("wanted");
        lab.answer_is_late(&request, "yes");
        lab.answer(&again, "no").ok();
        self.model_gets("The user declined this call.");

        lab.answer(&self.stop_at("unwanted"), "use-another-name").ok();
        self.model_gets("use-another-name");
        assert!(!lab.exists("wanted") && !lab.exists("unwanted"));
    }

    fn questions_get_their_answers(&self) {
        let Self { lab, ui } = self;
        let facts = lab.agent.facts();
        facts.before_questions.into_iter().for_each(|command| ui.submit(command));
        ui.submit("ASK");
        let request = lab.request_about("Which colour?");
        assert_eq!(
            (&request["kind"], &request["options"]),
            (&"question".into(), &serde_json::json!(["Red", "Blue"]))
        );
        lab.answer(&request, "3").exits(2);
        assert!(lab.answer(&request, "2").ok().says("Blue"));
        self.rests();
        let result = lab.read("results");
        assert!(result.matches("Blue").count() > result.matches("Red").count(), "{result}");

        ui.submit("ASK");
        lab.answer(&lab.request_about("Which colour?"), "a deep teal").ok();
        self.model_gets("a deep teal");

        let Some((tool, fields)) = facts.form else { return };
        let question = |n: &str| {
            let options =
                r#"[{"label":"Up","description":"u"},{"label":"Down","description":"d"}]"#;
            format!(
                r#"{{"question":"Step {n}","header":"H{n}",{},"options":{options}}}"#,
                fields.replace("{n}", n)
            )
        };
        lab.write("results", "");
        ui.submit(&format!(r#"TOOL {tool} {{"questions":[{},{}]}}"#, question("1"), question("2")));
        let first = lab.request_about("Step 1");
        assert!(lab.answer(&first, "down").ok().says("Next:"));
        lab.answer_is_late(&first, "1");
        let second = lab.request_about(&format!("{}.2", first["id"].as_str().unwrap()));
        lab.answer(&second, "sideways").ok();
        self.model_gets("sideways");
        assert!(lab.read("results").contains("Down"), "{}", lab.read("results"));
    }
}

on_agents!(a_permission_dialog_is_answered, |agent| agent.route("permission").is_some());
fn a_permission_dialog_is_answered(agent: Agent) {
    Desk::asking(agent, &[]).yes_runs_the_call_and_no_tells_the_model("permission");
}

on_agents!(a_gates_ask_is_answered, Agent::has_ui);
fn a_gates_ask_is_answered(agent: Agent) {
    Desk::gated(agent, &[]).yes_runs_the_call_and_no_tells_the_model("ask");
}

fn with_results_noted(agent: Agent, args: &[&str]) -> Desk {
    let desk = Desk::asking(agent, args);
    desk.lab.user_hook("tool_result/ask/sync-note.sh", "tenter get output >> results");
    desk
}

on_agents!(a_question_is_answered, |agent| agent.route("question").is_some());
fn a_question_is_answered(agent: Agent) {
    with_results_noted(agent, &[]).questions_get_their_answers();
}

peculiar_to!(Hermes, in_hermes_other_ui);
fn in_hermes_other_ui() {
    let desk = with_results_noted(Agent::Hermes, &["--tui"]);
    desk.yes_runs_the_call_and_no_tells_the_model("permission");
    desk.questions_get_their_answers();
    desk.lab.tenter(&["rule", "careful", "--ask", "--runs", "touch"]).ok();
    desk.lab.answer(&desk.stop_at("asked"), "yes").ok();
    desk.makes("asked");
}

peculiar_to!(Claude, a_plan_is_approved_and_several_options_are_chosen);
fn a_plan_is_approved_and_several_options_are_chosen() {
    let desk = Desk::asking(Agent::Claude, &[]);
    let Desk { lab, ui } = &desk;
    ui.submit("TOOL EnterPlanMode {} THEN TOOL ExitPlanMode {} THEN RUN touch planned");
    lab.answer(&lab.request_about("ExitPlanMode"), "yes").ok();
    // The yes switched on no mode that approves by itself.
    lab.answer(&lab.request_about("touch planned"), "yes").ok();
    desk.makes("planned");

    let options = ["A1", "B2", "C3"]
        .map(|label| format!(r#"{{"label":"{label}","description":"x"}}"#))
        .join(",");
    ui.submit(&format!(
        "TOOL AskUserQuestion {{\"questions\":[{{\"question\":\"Which?\",\"header\":\"H\",\
         \"multiSelect\":true,\"options\":[{options}]}}]}}"
    ));
    lab.answer(&lab.request_about("Which?"), "1,3").ok();
    desk.model_gets("A1, C3");
}

on_agents!(an_edit_is_shown_whole_and_approved, |agent| agent.route("permission") == Some("keys"));
fn an_edit_is_shown_whole_and_approved(agent: Agent) {
    let desk = Desk::asking(agent, &[]);
    let Desk { lab, ui } = &desk;
    // These two write in their project unasked, and Gemini nowhere else.
    let file = if matches!(agent, Agent::Codex | Agent::Kimi) {
        lab.root.join("notes.txt")
    } else {
        lab.path("notes.txt")
    };
    ui.submit(&format!("WRITE {} first-draft", file.display()));
    let request = lab.request_about("notes.txt");
    assert!(lab.tenter(&["answer"]).ok().says("+first-draft"));
    lab.answer(&request, "yes").ok();
    wait_for("the file", || lab.read(&file).contains("first-draft"));
}

on_agents!(a_blocked_call_is_allowed_once, Agent::has_ui);
fn a_blocked_call_is_allowed_once(agent: Agent) {
    let lab = Lab::connected(agent).with_daemon();
    lab.tenter(&["rule", "no-touch", "--block", "--runs", "touch"]).ok();
    let desk = Desk { ui: lab.open(), lab };
    let Desk { lab, ui } = &desk;
    let is_blocked = || {
        assert!(lab.statuses().try_wait(|rows| rows.iter().any(|row| row["blocked"] == 1)).is_ok());
        desk.rests();
        assert!(!lab.exists("risky"));
    };
    ui.unfold();
    ui.submit("RUN touch risky");
    ui.wait_for_words("tenter allow r");
    is_blocked();
    let allowed = lab.tenter(&["allow"]).ok();
    assert!(allowed.says("$ touch risky") && allowed.says("told to try again"), "{allowed}");
    desk.model_gets("The user has allowed the call");
    ui.submit("RUN touch risky");
    desk.makes("risky");
    std::fs::remove_file(lab.path("risky")).unwrap();
    ui.submit("RUN touch risky");
    is_blocked();
}

on_agents!(a_model_cannot_decide_for_the_user);
fn a_model_cannot_decide_for_the_user(agent: Agent) {
    let lab = Lab::connected(agent);
    lab.tenter(&["rule", "no-touch", "--block", "--runs", "touch"]).ok();
    // The last one has neither the agent above it nor a terminal.
    let attempts = "tenter allow 2>>said\ntenter answer r000000 yes 2>>said\n\
        tenter off --for 5m 2>>said\nsetsid -f sh -c 'until [ -e orphaned ]; do sleep 0.1; done; \
        tenter allow 2>>said'\n: > orphaned\nuntil [ \"$(grep -c ^error said)\" = 4 ]; do sleep \
        0.1; done";
    lab.write("attempts.sh", format!("PATH={}:$PATH\n{attempts}", lab.bin.display()));
    lab.headless("RUN touch risky THEN RUN sh attempts.sh THEN RUN touch risky");
    assert_eq!(
        lab.read("said").matches("is the user's decision").count(),
        4,
        "{}",
        lab.read("said")
    );
    assert!(!lab.exists("risky"));
}

peculiar_to!(Codex, keys_go_through_the_relay_of_run);
fn keys_go_through_the_relay_of_run() {
    let lab = Lab::connected(Agent::Codex).with_daemon();
    let desk = Desk { ui: lab.launch().asking().through_run().open(), lab };
    desk.lab.answer(&desk.stop_at("unwanted"), "no").ok();
    desk.model_gets("The user declined this call.");
    desk.lab.answer(&desk.stop_at("wanted"), "yes").ok();
    desk.makes("wanted");
    assert!(!desk.lab.exists("unwanted"));
}

peculiar_to!(Gemini, a_request_has_what_gemini_leaves_out_of_its_dialog);
fn a_request_has_what_gemini_leaves_out_of_its_dialog() {
    let lab = Lab::new(Agent::Gemini).with_daemon();
    lab.add_mcp_server();
    lab.tenter(&["connect", "gemini"]).ok();
    lab.write("sub/file", "");
    let ui = lab.launch().asking().open();
    ui.submit(
        r#"MCP argument THEN TOOL run_shell_command {"command":"touch here","dir_path":"sub"}"#,
    );
    lab.answer(&lab.request_about(r#""text":"argument""#), "yes").ok();
    assert!(lab.answer(&lab.request_about("touch here"), "yes").ok().says("dir_path: sub"));
    ui.wait_for("the file", || lab.exists("sub/here"));
    assert_eq!(lab.mcp_calls(), ["argument"]);
}

peculiar_to!(Codex, under_codex_s_shared_server_each_answer_finds_its_session);
fn under_codex_s_shared_server_each_answer_finds_its_session() {
    let lab = Lab::connected(Agent::Codex).with_daemon();
    lab.tenter(&["rule", "careful", "--ask", "--runs", "mkdir"]).ok();
    let launch = || lab.launch().asking().unreviewed();
    launch().command(&["app-server", "daemon", "start"]).run().ok();
    let first = launch().start();
    first.answer("Hooks need review", &["Down", "Enter"]);
    first.wait_until_ready();
    let second = launch().open();
    lab.statuses_in(lab.tmux()).wait_for(&["ready", "ready"]);
    first.submit("ESCALATE touch unwanted");
    second.submit("RUN mkdir asked THEN ESCALATE touch wanted");
    let ask = lab.request_about("mkdir asked");
    second.wait_for_words("Tenter waits for you");
    lab.answer(&ask, "yes").ok();
    lab.answer(&lab.request_about("touch wanted"), "yes").ok();
    second.wait_for("the file", || lab.exists("wanted"));
    lab.answer(&lab.request_about("touch unwanted"), "no").ok();
    first.wait_for_text("You canceled");
    assert!(lab.exists("asked") && !lab.exists("unwanted"));
}
