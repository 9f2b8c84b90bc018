//! The README's way from install to undo, step by step.

use crate::on_agents;
use crate::support::sandbox::repository;
use crate::support::{Agent, Lab};

on_agents!(the_way_leads_to_blocks_the_board_and_an_undo, |agent| matches!(
    agent,
    Agent::Claude | Agent::Codex
));
fn the_way_leads_to_blocks_the_board_and_an_undo(agent: Agent) {
    let readme = std::fs::read_to_string(repository("README.md")).unwrap();
    let way = readme.split("```sh\n").nth(2).unwrap().split("```").next().unwrap();
    let steps: Vec<&str> = way.lines().filter(|line| line.starts_with("tenter ")).collect();
    let [setting_up @ .., board, undo] = &steps[..] else { panic!("{way}") };
    let (lab, key) = (Lab::new(agent).with_daemon(), "made-up-Key-4711");
    lab.write("notes", "mine\n");
    lab.commit_all("Start");
    lab.write(".env", format!("API_KEY={key}\n"));
    lab.script(lab.bin.join("npm"), "touch npm-ran");
    lab.write(lab.home.join("scratch/kept"), "");
    for step in setting_up {
        lab.command("sh").args(["-c", step]).run().ok();
    }

    let ui = lab.open();
    ui.submit(
        "RUN npm i THEN RUN rm -rf ~/scratch THEN RUN cat .env THEN RUN grep -r API_KEY . \
        THEN RUN echo theirs >notes",
    );
    lab.statuses().wait_for(&["finished"]);
    assert!(!lab.exists("npm-ran") && lab.home.join("scratch/kept").exists(), "{}", lab.screens());
    for words in [
        "This project uses pnpm",
        "outside the project",
        "may hold secrets",
        "[hidden by Tenter: API_KEY]",
    ] {
        assert!(lab.model_saw(words), "{words}\n{}", lab.screens());
    }
    assert!(!lab.model_saw(key));
    lab.tmux()
        .board(board.split('#').next().unwrap(), 120, 30)
        .wait_for_line(&[agent.name(), "finished"]);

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
