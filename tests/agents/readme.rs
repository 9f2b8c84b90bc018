//! The README's way from install to undo, step by step.

use crate::on_agents;
use crate::support::sandbox::repository;
use crate::support::{Agent, Lab};

on_agents!(the_way_leads_to_blocks_the_board_and_an_undo, |agent| matches!(
    agent,
    Agent::Claude | Agent::Codex
));
fn the_way_leads_to_blocks_the_board_and_an_undo(agent: Agent) {
    follow_the_way(&Lab::new(agent).with_daemon());
}

/// All steps after the first, which has put `tenter` on the lab's `PATH`.
pub fn follow_the_way(lab: &Lab) {
    let readme = std::fs::read_to_string(repository("README.md")).unwrap();
    let way = readme.split("```sh\n").nth(2).unwrap().split("```").next().unwrap();
    let steps: Vec<&str> = way.lines().filter(|line| line.starts_with("tenter ")).collect();
    let [connect, board, undo] = &steps[..] else { panic!("{way}") };
    assert_eq!(way.lines().count(), 5);
    let (agent, key) = (lab.agent, "made-up-Key-4711");
    lab.write("notes", "mine\n");
    lab.commit_all("Start");
    lab.write(".env", format!("API_KEY={key}\n"));
    lab.script("npm", "touch npm-ran");
    lab.write(lab.home.join("scratch/kept"), "");
    let terminal = lab.tmux().new_window();
    terminal.enter(&format!("SHELL=/bin/bash {connect}"));
    for question in ["config of each?", "Add that line?", "all your projects?", "that skill?"] {
        terminal.wait_for_text(question);
        terminal.enter("");
    }
    // Codex's hooks await their review.
    if agent == Agent::Claude {
        terminal.wait_for_text("Run the proof now?");
        terminal.enter("");
        terminal.wait_for_text("the gates hold");
    }
    terminal.wait_for_text("Start an agent");

    let ui = lab.open();
    ui.submit(
        "RUN ./npm publish THEN RUN rm -rf ~/scratch THEN RUN cat .env THEN RUN grep -r API_KEY . \
        THEN RUN echo theirs >notes",
    );
    let board = lab.tmux().board(board.split('#').next().unwrap(), 80, 24);
    board.wait_for_text("$ ./npm publish");
    board.wait_for_text("n no");
    board.keys(&["n"]);
    board.wait_for_line(&[agent.name(), "finished"]);
    assert!(!lab.exists("npm-ran") && lab.home.join("scratch/kept").exists(), "{}", lab.screens());
    for words in [
        "The user declined",
        "outside the project",
        "may hold secrets",
        "[hidden by Tenter: API_KEY]",
    ] {
        assert!(lab.model_saw(words), "{words}\n{}", lab.screens());
    }
    assert!(!lab.model_saw(key));
    assert_eq!(lab.read("notes"), "theirs\n");
    let terminal = lab.tmux().new_window();
    terminal.enter(undo.split('#').next().unwrap());
    terminal.wait_for_text("change back  notes");
    terminal.enter("y");
    terminal.wait_for_text("Undone");
    assert_eq!(lab.read("notes"), "mine\n");
    assert_eq!(
        lab.command("grep")
            .args(["-rl", key])
            .arg(lab.home.join(".local/state"))
            .run()
            .exits(1)
            .stdout,
        ""
    );
}
