use crate::support::Sandbox;

#[test]
fn the_demo_shows_an_allowed_call_a_blocked_one_and_the_log_and_leaves_nothing() {
    let sandbox = Sandbox::new();
    sandbox.user_hook("tool_use/sync-mine.sh", "touch \"$HOME/ran\"; exit 1");
    let shown = sandbox.tenter(&["demo"]).ok().stdout;
    for text in [
        "recording",
        "allowed  $ git status",
        "blocked  $ git push --force",
        "end: exit 1",
        "claude finished its turn",
    ] {
        assert!(shown.contains(text), "{text:?} is not in:\n{shown}");
    }
    assert!(!shown.contains("sync-mine") && !sandbox.home.join(".local").exists());
    assert_eq!(std::fs::read_dir(sandbox.root.join("tmp")).unwrap().count(), 0);
}
