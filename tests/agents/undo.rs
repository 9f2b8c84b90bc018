//! Undoing a real turn, and replaying the calls in an agent's own session files.

use serde_json::{Value, json};

use crate::support::agent::Readers;
use crate::support::tree::{assert_same, tree_of};
use crate::support::{Agent, Lab, wait_for};
use crate::{on_agents, peculiar_to};

on_agents!(a_turn_is_undone_and_the_model_is_told, Agent::has_ui);
fn a_turn_is_undone_and_the_model_is_told(agent: Agent) {
    let lab = Lab::connected(agent).with_daemon();
    let setup = "printf 'old\\r\\n' >edited; chmod 750 edited; ln -s edited link; git add .; git \
        commit -qm first
        echo stashed >other; git stash -qu; echo staged >staged; git add staged; printf '\\0\\377' \
            >loose; chmod 600 loose";
    lab.command("sh").args(["-ec", setup]).run().ok();
    let Readers { read: (tool, field), flags, .. } = agent.facts().readers;
    let ui = lab.launch().args(flags).open();
    // An agent may refresh the index or keep notes of its own there.
    let files = || {
        tree_of(&lab.project).into_iter().filter(|(name, _)| !name.starts_with(".git")).collect()
    };
    let (before, edited) = (files(), lab.path("edited"));

    // Some agents overwrite only what they have read.
    let read = (!tool.is_empty()).then(|| format!("TOOL {tool} {} THEN ", json!({field: edited})));
    // And Copilot only creates.
    let read = if agent == Agent::Copilot { Some("RUN rm edited THEN ".to_owned()) } else { read };
    ui.submit(&format!(
        "{}WRITE {} new THEN RUN rm loose link THEN WRITE {} third",
        read.unwrap_or_default(),
        edited.display(),
        lab.path("made").display()
    ));
    ui.wait_for_words("done");
    lab.statuses().wait_for(&["finished"]);
    assert!(
        lab.read("edited").contains("new") && !lab.exists("loose") && lab.exists("made"),
        "{}",
        lab.screens()
    );
    let (after, repository) = (files(), tree_of(&lab.path(".git")));

    let diff = lab.tenter(&["diff"]).ok();
    assert!(diff.says("+new") && diff.says("+third") && diff.says("a/loose"), "{diff}");
    for (flags, wanted) in
        [(&["--yes"][..], &before), (&["--yes", "--redo"], &after), (&["--yes"], &before)]
    {
        lab.tenter_with(&["undo"]).args(flags).run().ok();
        assert_same(&files(), wanted);
    }
    assert_same(&tree_of(&lab.path(".git")), &repository);

    assert!(!lab.model_saw("The user has undone"));
    // Grok takes context only around a call.
    ui.submit("RUN true THEN SAY over");
    ui.wait_for("the reply", || lab.model_saw("The user has undone"));
    assert!(
        lab.model_saw("The user has undone 1 turn")
            && lab.model_saw("edited, link, loose, made (removed)")
    );
}

on_agents!(a_command_that_was_interrupted_is_undone_and_a_later_edit_stays, Agent::has_ui);
fn a_command_that_was_interrupted_is_undone_and_a_later_edit_stays(agent: Agent) {
    let lab = Lab::connected(agent).with_daemon();
    lab.write("a", "one\n");
    lab.write("b", "one\n");
    lab.script("script", "rm a; echo half >made; sleep 600");
    let ui = lab.open();
    ui.submit("RUN ./script");
    ui.wait_for("the command", || lab.exists("made"));
    ui.interrupt();
    lab.statuses().wait_for(&["interrupted"]);
    wait_for("the end of the turn", || lab.tenter(&["history", "--turns"]).says("a, made"));
    lab.write("b", "mine\n");

    lab.tenter(&["undo", "--yes"]).ok();
    assert_eq!([lab.read("a"), lab.read("b"), lab.read("made")], ["one\n", "mine\n", ""]);
}

peculiar_to!(Claude, a_turn_is_undone_inside_a_worktree_that_claude_has_entered);
fn a_turn_is_undone_inside_a_worktree_that_claude_has_entered() {
    let lab = Lab::connected(Agent::Claude);
    for name in ["a", "b", "c"] {
        lab.write(name, "one\n");
    }
    lab.commit_all("Start");
    let (worktree, flag) = (lab.path(".claude/worktrees/w"), lab.root.join("thinking"));
    let prompt = format!(
        r#"TOOL EnterWorktree {{"name":"w"}} THEN RUN echo two >a THEN AWAIT {} WRITE {} new"#,
        flag.display(),
        worktree.join("made").display()
    );
    std::thread::scope(|scope| {
        scope.spawn(|| {
            wait_for("the model", || flag.exists());
            std::fs::write(worktree.join("b"), "mine\n").unwrap();
            std::fs::remove_file(&flag).unwrap();
        });
        lab.launch().args(&["--allowedTools=EnterWorktree"]).headless(&prompt).ok();
    });
    let files =
        || ["a", "b", "c", "made"].map(|name| lab.read(worktree.join(name)).trim().to_owned());
    assert_eq!(files(), ["two", "mine", "one", "new"]);

    lab.tenter(&["undo", "--yes"]).ok();
    assert_eq!(files(), ["one", "mine", "one", ""]);
    assert_eq!(
        lab.command("git").args(["status", "--short"]).cwd(&worktree).run().ok().stdout,
        " M b\n"
    );
}

peculiar_to!(Claude, an_edit_at_a_dialog_stays_and_what_claudes_own_formatter_wrote_goes_back);
fn an_edit_at_a_dialog_stays_and_what_claudes_own_formatter_wrote_goes_back() {
    let lab = Lab::connected(Agent::Claude).with_daemon();
    let format = json!({"type": "command", "command": "sleep 0.5; echo neat >>made"});
    lab.write(
        ".claude/settings.json",
        json!({"hooks": {"PostToolUse": [{"matcher": "Write", "hooks": [format]}]}}).to_string(),
    );
    lab.script("script", "echo new >generated");
    let ui = lab.launch().asking().open();
    ui.submit(&format!("RUN ./script THEN WRITE {} new", lab.path("made").display()));
    lab.request_about("./script");
    let written = lab.write("mine", "").metadata().unwrap().modified().unwrap();
    wait_for("the user to make up their mind", || written.elapsed().unwrap().as_secs() >= 2);
    for call in ["./script", "made"] {
        lab.answer(&lab.request_about(call), "yes").ok();
    }
    lab.statuses().wait_for(&["finished"]);
    assert!(lab.read("made").contains("neat") && lab.exists("generated"));

    lab.tenter(&["undo", "--yes"]).ok();
    assert_eq!(["mine", "made", "generated"].map(|name| lab.exists(name)), [true, false, false]);
}

fn has_transcripts(agent: Agent) -> bool {
    tenter::agents::find(agent.name()).unwrap().transcripts.is_some()
}

fn replayed(lab: &Lab, flags: &[&str]) -> (Vec<Value>, String) {
    let output = lab.tenter_with(&["replay", "--json"]).args(flags).run().ok();
    (output.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect(), output.stderr)
}

on_agents!(transcripts_from_before_tenter_are_replayed, has_transcripts);
fn transcripts_from_before_tenter_are_replayed(agent: Agent) {
    let lab = Lab::new(agent);
    let (generated, push) = (lab.path("generated/x"), "git push --force nowhere");
    lab.headless(&format!(
        "RUN {push} THEN RUN ls THEN WRITE {} x THEN RUN touch made",
        generated.display()
    ))
    .ok();
    lab.tenter(&["recipe", "add", "guard-commands", "allow-read-only"]).ok();
    lab.tenter(&["rule", "generated", "--block", "--writes", "generated/"]).ok();

    let (calls, said) = replayed(&lab, &["--transcripts"]);

    let verdicts: Vec<_> = calls.iter().map(|call| call["verdict"].as_str().unwrap()).collect();
    assert_eq!(verdicts, ["block", "allow", "block"], "{said}");
    assert_eq!(
        (&calls[0]["tool"]["command"], &calls[2]["tool"]["writes"]),
        (&json!(push), &json!([generated]))
    );
    assert!(said.contains("Replayed 4 calls") && !said.contains("could not be read"), "{said}");

    let tear = "for file in $(find ~ -name '*.jsonl' -exec grep -l nowhere {} +); do printf \
        '{\"type\":\"res' >>$file; done";
    lab.command("sh").args(["-ec", tear]).run().ok();
    let (again, said) = replayed(&lab, &["--transcripts"]);
    assert!(again == calls && said.contains("1 line could not be read"), "{said}");
}

on_agents!(a_replayed_call_is_the_one_that_the_gate_got);
fn a_replayed_call_is_the_one_that_the_gate_got(agent: Agent) {
    let lab = Lab::new(agent);
    lab.add_mcp_server();
    lab.tenter(&["connect", agent.name()]).ok();
    let note = concat!(
        r#"jq -c '.tool | [.name, .kind, .command, .paths, .reads, "#,
        r#".writes]' "$TENTER_PAYLOAD" >>~/got"#,
    );
    lab.user_hook("tool_use/sync-note.sh", note);
    // A replay sees today's files.
    lab.write("b", "");
    let more = if agent.facts().has_subagents { " THEN SUBAGENT RUN touch b" } else { "" };
    lab.headless(&format!(
        "RUN cat a >b THEN WRITE {} x THEN MCP hello{more}",
        lab.path("made").display()
    ))
    .ok();
    let got = || {
        let mut lines = lab.lines(lab.home.join("got"));
        std::fs::remove_file(lab.home.join("got")).unwrap();
        // Codex shows a patch to hooks twice, first as a shell line. Its transcript has one call.
        lines.retain(|line| !line.contains("apply_patch <<"));
        lines.sort();
        lines
    };
    let live = got();
    assert!(live.len() >= 3, "{live:?}");

    for flags in
        [&[][..], &["--transcripts"]].into_iter().take(1 + usize::from(has_transcripts(agent)))
    {
        let (differences, said) = replayed(&lab, flags);
        assert_eq!((got(), differences), (live.clone(), vec![]), "{flags:?}: {said}");
    }
}
