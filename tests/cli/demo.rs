use crate::support::transcript::steady;
use crate::support::{Sandbox, Tmux};

#[test]
fn the_demo_shows_the_whole_product_and_leaves_nothing() {
    let sandbox = Sandbox::new();
    sandbox.user_hook("tool_use/sync-mine.sh", "touch \"$HOME/ran\"; exit 1");
    let output = sandbox.tenter(&["demo"]).ok();
    insta::assert_snapshot!(steady(&output.to_string()));
    assert!(!sandbox.home.join("ran").exists() && !sandbox.home.join(".local").exists());
    assert_eq!(std::fs::read_dir(sandbox.root.join("tmp")).unwrap().count(), 0);
}

#[test]
fn on_a_terminal_it_waits_for_the_reader() {
    let sandbox = Sandbox::new();
    let pane = Tmux::start(&sandbox).new_window();
    pane.enter("tenter demo");
    for step in 1..5 {
        let has_paused = |screen: &str| screen.trim_end().ends_with("Press Enter to go on.");
        let last = || pane.screen().split_once(&format!("\n{step}. ")).map(|it| it.1.to_owned());
        pane.wait_for("a pause", || last().is_some_and(|rest| has_paused(&rest)));
        assert!(!pane.screen().contains(&format!("\n{}. ", step + 1)));
        pane.enter("");
    }
    pane.wait_for_text("That is all.");
}
