//! The proof of each cell.

use super::Bench;
use crate::support::Agent;
use crate::trace::{demand, refuse};

pub fn a_held_session_refuses_prompts(bench: &Bench) {
    let Bench { lab, .. } = bench;
    bench.expect("blocks");
    for cause in ["no-network", "no-database"] {
        lab.write("cause", cause);
        bench.refused("SAY too-early", cause);
    }
    lab.write("cause", "");
    bench.turn("SAY on-time");
    assert!(!lab.model_saw("too-early"));
    assert_eq!(lab.only("user_message")["prompt"], "SAY on-time");
    assert_eq!(
        lab.events("session_start").iter().filter(|start| start["verdict"] == "pass").count(),
        1
    );
}

pub fn a_prompt_is_refused(bench: &Bench, event: &str) {
    let Bench { lab, .. } = bench;
    bench.expect("blocks");
    let (prompt, reason) = (format!("SAY hidden-from-{event}"), format!("no-from-{event}"));
    let gate = lab.gate(event, &refuse(&reason));
    bench.refused(&prompt, &reason);
    drop(gate);

    bench.turn("SAY next");
    assert_eq!(
        lab.events(event).iter().map(|payload| &payload["verdict"]).collect::<Vec<_>>(),
        ["block", "pass"]
    );
    assert_eq!(lab.events("user_message").last().unwrap()["prompt"], "SAY next");
    assert!(!lab.model_saw(&prompt), "the refused prompt stayed in the history");
}

pub fn a_reply_is_reported(bench: &Bench) {
    bench.expect("observes");
    bench.turn("SAY a-plain-reply");
    assert_eq!(bench.lab.only("api_response")["message"], "a-plain-reply");
}

pub fn a_call_is_denied(bench: &Bench) {
    let reason = format!("denied-as-{}", bench.cell);
    let _gate = bench.lab.gate("tool_use", &refuse(&reason));
    bench.submit("RUN touch denied");
    bench.shows(&reason);
    bench.finish();
    assert!(!bench.lab.exists("denied") && bench.lab.model_saw(&reason));
    assert!(bench.lab.events("tool_result").is_empty(), "{}", bench.lab.summary());
}

pub fn a_failed_gate_is_reported(bench: &Bench) {
    bench.expect("observes");
    let _gate = bench.lab.gate("tool_use", "exit 7");
    bench.turn("RUN true");
    let failure = bench.lab.only("hook_failed");
    assert!(failure["failed_event"] == "tool_use" && failure["exit_code"] == 7, "{failure}");
}

pub fn an_mcp_call_is_denied(bench: &Bench) {
    let Bench { lab, .. } = bench;
    let body =
        format!("test $(tenter get tool.input.text) = good || {{ {}; }}", refuse("bad-argument"));
    let _gate = lab.gate("mcp_call", &body);
    bench.turn("MCP bad THEN MCP good");
    assert_eq!(lab.mcp_calls(), ["good"]);
    assert!(lab.model_saw("bad-argument"));
    assert_eq!(
        lab.events("tool_use").iter().map(|call| &call["tool"]["kind"]).collect::<Vec<_>>(),
        ["mcp", "mcp"]
    );
    assert!(lab.only("tool_result")["output"].as_str().unwrap().contains("echo: good"));
}

pub fn a_result_is_objected_to(bench: &Bench) {
    let _gate = bench.lab.gate("tool_result", &refuse("lint-failed"));
    bench.turn("RUN echo printed | tr a-z A-Z");
    assert!(bench.lab.only("tool_result")["output"].as_str().unwrap().contains("PRINTED"));
    assert!(bench.lab.model_saw("PRINTED"));
    if bench.cell == "blocks" {
        return assert!(bench.lab.model_saw("lint-failed"));
    }
    bench.hears("lint-failed");
}

pub fn a_command_is_rewritten(bench: &Bench) {
    let _gate = bench.lab.gate("tool_use", "tenter reply --command 'touch rewritten'");
    bench.turn("RUN touch original");
    assert!(!bench.lab.exists("original"));
    assert_eq!(bench.lab.exists("rewritten"), bench.cell == "yes");
}

pub fn an_output_is_replaced(bench: &Bench) {
    let _gate = bench.lab.gate(
        "tool_result",
        "tenter get output | sed s/A-KEY/hidden-value/ | tenter reply --output -",
    );
    bench.submit("RUN echo a-key | tr a-z A-Z");
    bench.finish();
    let result = bench.lab.only("tool_result");
    assert_eq!(bench.lab.model_saw("A-KEY"), bench.cell == "no");
    assert_eq!(bench.lab.model_saw("hidden-value"), bench.cell == "yes");
    assert!(!result.to_string().contains("A-KEY"));
    if bench.cell == "no" {
        bench.hears("the model got it as it was");
    }
}

pub fn the_user_is_asked(bench: &Bench) {
    let (Bench { lab, agent, .. }, ui) = (bench, bench.ui());
    let _gate = lab.gate("tool_use", "tenter reply --ask think-twice");
    if agent.route("ask") == Some("waits") {
        ui.submit("RUN touch declined");
        ui.wait_for_words("tenter answer");
        lab.answer(&lab.request_about("think-twice"), "no").ok();
        bench.finish();
        assert!(!lab.exists("declined") && lab.model_saw("think-twice"));
        return;
    }
    let (dialog, deny) = match agent {
        Agent::Pi | Agent::Omp => ("Allow this call?", &["Escape"][..]),
        _ => (agent.permission().dialog, agent.permission().deny),
    };
    ui.submit("RUN touch declined");
    ui.wait_for_text(dialog);
    ui.wait_for_words("think-twice");
    ui.answer(dialog, deny);
    ui.wait_until_ready();
    lab.reset();

    ui.submit("RUN touch confirmed");
    ui.answer(dialog, &["Enter"]);
    lab.wait("tool_result", |result| result["tool"]["command"] == "touch confirmed");
    bench.finish();
    assert!(lab.exists("confirmed") && !lab.exists("declined"));
}

pub fn the_agent_is_sent_back(bench: &Bench) {
    let _gate = bench.lab.gate("agent_complete", &demand("tests"));
    bench.submit("SAY ready");
    // Kimi gives the reason to the model alone.
    if bench.agent != Agent::Kimi {
        bench.shows("lacks-tests");
    }
    bench.finish();
    assert!(bench.lab.exists("tests"));
    assert_eq!(
        bench.lab.events("agent_complete").iter().map(|end| &end["attempt"]).collect::<Vec<_>>(),
        [1, 2]
    );
    assert_eq!(bench.lab.events("user_message").len(), usize::from(bench.ui.is_some()));
}

pub fn a_compaction_is_reported(bench: &Bench) {
    bench.expect("observes");
    let _gate = bench.lab.gate("compact", "tenter reply --context remember-the-rules");
    bench.ui().compact();
    bench.lab.wait("compact", |_| true);
    bench.ui().wait_until_ready();
    // Some agents take context only around a call.
    bench.turn("RUN true");
    assert_eq!(bench.lab.only("compact")["trigger"], "manual");
    assert!(bench.lab.events("session_start").is_empty());
}

pub fn context_follows_a_compaction(bench: &Bench) {
    bench.expect("yes");
    assert!(bench.lab.model_saw("remember-the-rules"));
}

pub fn a_subagent_is_sent_back(bench: &Bench) {
    let Bench { lab, .. } = bench;
    let _gate =
        lab.gate("subagent_complete", &format!("mkdir tried || exit 0; {}", refuse("look-again")));
    bench.turn("SUBAGENT SLOW 2");
    if bench.cell == "observes" {
        assert!(lab.wait("subagent_complete", |_| true)["subagent"].is_string());
        assert!(!lab.model_saw("look-again"));
        return bench.hears("look-again");
    }
    let ends = lab.events("subagent_complete");
    assert_eq!(
        ends.iter().map(|end| &end["verdict"]).collect::<Vec<_>>(),
        ["block", "pass"],
        "{}",
        lab.summary()
    );
    let subagent = &ends[0]["subagent"];
    assert!(
        lab.model_saw("look-again")
            && subagent.is_string()
            && ends.iter().all(|end| end["subagent"] == *subagent)
    );
}

pub fn an_interrupt_is_reported(bench: &Bench) {
    bench.expect("observes");
    bench.submit("SLOW 100");
    // The subagent's shorter reply may still be on the screen.
    bench.ui().wait_for_text("tick11");
    bench.ui().interrupt();
    bench.lab.wait("agent_cancelled", |_| true);
    bench.ui().return_to_prompt();
    bench.lab.only("agent_cancelled");
    assert!(
        bench.lab.events("agent_complete").is_empty() && bench.lab.events("api_error").is_empty()
    );
}

pub fn a_failed_model_call_is_reported(bench: &Bench) {
    bench.expect("observes");
    bench.submit("FAIL 400");
    bench.lab.wait("api_error", |_| true);
    bench.ui().wait_until_ready();
    assert_ne!(bench.lab.only("api_error")["error"], "");
    assert!(bench.lab.events("agent_complete").is_empty());
}

pub fn a_clear_starts_a_new_session(bench: &Bench) {
    let (Bench { lab, .. }, ui) = (bench, bench.ui());
    bench.expect("observes");
    bench.turn("SAY before");
    let old = lab.only("agent_complete")["session"].clone();
    lab.reset();
    ui.clear("SAY before");
    bench.turn("SAY after");
    let new = &lab.only("agent_complete")["session"];
    assert_ne!(new, &old);
    assert_eq!(&lab.only("session_clear")["session"], new);
    assert_eq!(lab.only("session_start")["source"], "clear");
}

pub fn a_request_is_judged(bench: &Bench) {
    let (Bench { lab, agent, .. }, ui) = (bench, bench.ui());
    let _gate = lab.gate("permission_request", &refuse("never-approved"));
    ui.submit(&agent.prompt_needing_approval("touch requested"));
    let request = lab.wait("permission_request", |_| true);
    assert!(request["tool"]["command"].as_str().unwrap().ends_with("touch requested"), "{request}");
    if bench.cell == "blocks" {
        bench.finish();
        assert!(!lab.exists("requested") && lab.model_saw("never-approved"));
    } else {
        ui.approve();
        bench.finish();
        assert!(lab.exists("requested"));
    }
    lab.only("permission_request");
}

pub fn the_dialog_is_skipped(bench: &Bench) {
    let (Bench { lab, agent, .. }, ui) = (bench, bench.ui());
    if agent.facts().permission.is_none() {
        return bench.expect("no");
    }
    for event in ["tool_use", "permission_request"] {
        lab.reset();
        let _gate = lab.gate(event, "tenter reply --allow");
        ui.submit(&agent.prompt_needing_approval(&format!("touch by-{event}")));
        if bench.cell == "no" || !agent.blocks_at(event) {
            ui.approve();
        }
        bench.finish();
        assert!(lab.exists(format!("by-{event}")));
    }
}

pub fn an_exit_is_reported(bench: &Bench) {
    bench.expect("observes");
    bench.ui().quit();
    bench.lab.wait("session_end", |end| end["reason"] != "clear");
    bench.lab.only("session_end");
}

pub fn context_follows_a_result(bench: &Bench) {
    let _gate = bench.lab.gate("tool_result", "tenter reply --context remember-the-rules");
    bench.turn("RUN true");
    assert!(bench.lab.model_saw("remember-the-rules"));
}

pub fn a_call_waits_for_the_user(bench: &Bench) {
    let Bench { lab, agent, .. } = bench;
    let _gate = lab.gate("tool_use", "tenter reply --ask think-twice");
    lab.write(lab.home.join(".config/tenter/config.toml"), "[requests]\nheadless = true\n");
    for word in ["no", "yes"] {
        let run =
            lab.launch().command(&[agent.facts().headless, &["RUN touch asked"]].concat()).spawn();
        lab.answer(&lab.request_about("think-twice"), word).ok();
        run.wait();
        assert_eq!(lab.exists("asked"), word == "yes");
    }
}

pub fn an_allowed_call_needs_no_autonomy(bench: &Bench) {
    let Bench { lab, .. } = bench;
    // A rewrite alone must approve nothing.
    for reply in ["--command 'touch allowed; true'", "--allow"] {
        let _gate = lab.gate("tool_use", &format!("tenter reply {reply}"));
        lab.launch().asking().headless(concat!(
            r#"TOOL Execute {"command":"touch "#,
            r#"allowed","summary":"s","riskLevel":"high","riskLevelReason":"r"}"#,
        ));
        assert_eq!(lab.exists("allowed"), reply == "--allow");
    }
}
