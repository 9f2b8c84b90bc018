//! Proves what `tenter events --agent` promises, cell by cell, in each agent's own UI.
//! A cell that says `blocks` or `observes` and has no proof here fails.

mod droid;
mod proofs;

use serde_json::Value;

use crate::support::{Agent, Ui};
use crate::trace::Traced;
use crate::{on_agents, peculiar_to};
#[expect(clippy::wildcard_imports, reason = "the tables below name each")]
use proofs::*;

type Proof = fn(&Bench);

/// Proved in one session in which the agent uses its tools freely, in this order.
const FREE: [(&str, Proof); 19] = [
    ("session_start", a_held_session_refuses_prompts),
    ("user_message", |bench| a_prompt_is_refused(bench, "user_message")),
    ("agent_run_start", |bench| a_prompt_is_refused(bench, "agent_run_start")),
    ("api_response", a_reply_is_reported),
    ("tool_use", a_call_is_denied),
    ("block", a_call_is_denied),
    ("hook_failed", a_failed_gate_is_reported),
    ("mcp_call", an_mcp_call_is_denied),
    ("tool_result", a_result_is_objected_to),
    ("rewrite", a_command_is_rewritten),
    ("output", an_output_is_replaced),
    ("ask", the_user_is_asked),
    ("agent_complete", the_agent_is_sent_back),
    ("compact", a_compaction_is_reported),
    ("context", context_follows_a_compaction),
    ("subagent_complete", a_subagent_is_sent_back),
    ("agent_cancelled", an_interrupt_is_reported),
    ("api_error", a_failed_model_call_is_reported),
    ("session_clear", a_clear_starts_a_new_session),
];
/// Proved in one session in which the agent asks for approval.
const ASKING: [(&str, Proof); 3] = [
    ("permission_request", a_request_is_judged),
    ("allow", the_dialog_is_skipped),
    ("session_end", an_exit_is_reported),
];

on_agents!(in_a_free_session, Agent::has_ui);
fn in_a_free_session(agent: Agent) {
    prove(agent, &[], &FREE, false);
}

on_agents!(in_an_asking_session, Agent::has_ui);
fn in_an_asking_session(agent: Agent) {
    prove(agent, &[], &ASKING, true);
}

/// What a run without a UI can show of an agent whose UI the lab cannot start.
const HEADLESS: [(&str, Proof); 13] = [
    ("api_response", a_reply_is_reported),
    ("tool_use", a_call_is_denied),
    ("block", a_call_is_denied),
    ("hook_failed", a_failed_gate_is_reported),
    ("mcp_call", an_mcp_call_is_denied),
    ("tool_result", a_result_is_objected_to),
    ("rewrite", a_command_is_rewritten),
    ("output", an_output_is_replaced),
    ("agent_complete", the_agent_is_sent_back),
    ("context", context_follows_a_result),
    ("ask", a_call_waits_for_the_user),
    ("allow", an_allowed_call_needs_no_autonomy),
    ("session_end", |bench| {
        bench.turn("SAY bye");
        bench.lab.only("session_end");
    }),
];

on_agents!(without_a_ui, |agent| !agent.has_ui());
fn without_a_ui(agent: Agent) {
    prove(agent, &[], &HEADLESS, false);
}

peculiar_to!(Hermes, in_hermes_other_ui);
fn in_hermes_other_ui() {
    prove(Agent::Hermes, &["--tui"], &[&FREE[..], &ASKING[..]].concat(), false);
}

fn prove(agent: Agent, args: &[&str], proofs: &[(&str, Proof)], asking: bool) {
    let lab = Traced::connected(agent);
    let table = lab.tenter(&["events", "--agent", agent.name(), "--json"]).ok().json();
    let cells = cells(&table);
    let all = if agent.has_ui() { [&FREE[..], &ASKING].concat() } else { HEADLESS.to_vec() };
    for (name, _) in cells.iter().filter(|(_, word)| is_promise(word)) {
        let is_proved = all.iter().any(|(proved, _)| proved == name)
            || (agent == Agent::Droid && droid::PROVED.contains(&name.as_str()));
        assert!(is_proved, "{name} has no proof");
    }
    if proofs[0].0 == "session_start" {
        lab.write("cause", "not-set-up");
        lab.project_hook("session_start/sync-hold.sh", "cat cause >&2; ! test -s cause");
    }
    let launch = lab.launch().args(args);
    let ui = agent.has_ui().then(|| if asking { launch.asking() } else { launch }.open());
    ui.iter().for_each(Ui::unfold);
    if ui.is_some() && !agent.facts().starts_late {
        lab.wait("session_start", |_| true);
    }
    let mut bench = Bench { lab, ui, agent, cell: String::new() };
    for (name, proof) in proofs {
        bench.cell.clone_from(
            &cells.iter().find(|(cell, _)| cell == name).expect("the table has the cell").1,
        );
        // An answer that the agent does not take has a fallback, which is proved too.
        if is_promise(&bench.cell) || bench.cell == "no" {
            bench.lab.reset();
            proof(&bench);
        }
    }
}

/// Each event with its support, and each answer with `yes` or `no`.
fn cells(table: &Value) -> Vec<(String, String)> {
    let word = |value: &Value| value.as_str().unwrap().to_owned();
    let events = table["events"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| (word(&row["name"]), word(&row["support"])));
    let taken = |answer: &str| {
        if table["answers"].as_array().unwrap().contains(&answer.into()) { "yes" } else { "no" }
    };
    let answers = ["block", "context", "ask", "allow", "rewrite", "output"]
        .map(|answer| (answer.to_owned(), taken(answer).to_owned()));
    events.chain(answers).collect()
}

fn is_promise(word: &str) -> bool {
    matches!(word, "blocks" | "observes" | "yes")
}

pub struct Bench {
    ui: Option<Ui>,
    lab: Traced,
    agent: Agent,
    /// What the table says of the cell in hand.
    cell: String,
}

impl Bench {
    fn ui(&self) -> &Ui {
        self.ui.as_ref().expect("this proof needs a UI")
    }

    #[track_caller]
    fn submit(&self, prompt: &str) {
        match &self.ui {
            Some(ui) => ui.submit(prompt),
            None => drop(self.lab.headless(prompt).ok()),
        }
    }

    /// Waits until the UI, if there is one, shows the user these words.
    #[track_caller]
    fn shows(&self, words: &str) {
        self.ui.iter().for_each(|ui| ui.wait_for_words(words));
    }

    #[track_caller]
    fn turn(&self, prompt: &str) {
        self.submit(prompt);
        self.finish();
    }

    #[track_caller]
    fn finish(&self) {
        self.lab.wait("agent_complete", |end| end["verdict"] == "pass");
        self.ui.iter().for_each(Ui::wait_until_ready);
    }

    /// Sends a prompt that a gate refuses, and waits until the user has been told why.
    #[track_caller]
    fn refused(&self, prompt: &str, reason: &str) {
        self.submit(prompt);
        self.shows(reason);
        self.ui().return_to_prompt();
    }

    /// Waits for a notice, which some agents have room for only at the next prompt.
    #[track_caller]
    fn hears(&self, notice: &str) {
        if self.ui.is_none() {
            return assert!(self.lab.tenter(&["why"]).says(notice));
        }
        self.lab.reset();
        self.turn("SAY next");
        self.shows(notice);
    }

    /// Keeps a proof of the weaker word from passing for the stronger one.
    #[track_caller]
    fn expect(&self, word: &str) {
        assert_eq!(self.cell, word, "this proof is for another word");
    }
}
