//! With nothing set up but `connect`, a turn is undone while the user's own edits during it stay.

use crate::on_agents;
use crate::support::{Agent, Lab, wait_for};

on_agents!(a_turn_is_undone_and_the_users_edits_stay);
fn a_turn_is_undone_and_the_users_edits_stay(agent: Agent) {
    let lab = Lab::connected(agent);
    let names = ["named", "unnamed", "between", "after", "made"];
    names[..4].iter().for_each(|name| drop(lab.write(name, "one\n")));
    lab.script("script", "echo two >unnamed");
    let flags = ["between", "after"].map(|name| (lab.path(name), lab.root.join(name)));
    let [between, after] = flags.each_ref().map(|(_, flag)| flag.display());
    let made = lab.path("made");
    let prompt = format!(
        "RUN echo two >named THEN AWAIT {between} WRITE {} two THEN RUN ./script THEN AWAIT \
         {after} SAY over",
        made.display()
    );
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for (file, flag) in &flags {
                wait_for("the model", || flag.exists());
                std::fs::write(file, "mine\n").unwrap();
                std::fs::remove_file(flag).unwrap();
            }
        });
        lab.headless(&prompt).ok();
    });
    let files = || names.map(|name| lab.read(name).trim().to_owned());
    assert_eq!(files(), ["two", "two", "mine", "mine", "two"]);

    let undo = lab.tenter(&["undo", "--yes"]).ok();
    assert_eq!(files(), ["one", "one", "mine", "mine", ""], "{undo}");
    assert!(undo.says("not changed by the agent") && undo.says("after, between"), "{undo}");
}
