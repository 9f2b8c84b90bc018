//! `doctor --prove`, on a stand-in for Pi that is started as npm's are: by a batch file.

use crate::sandbox::Sandbox;

fn with_stand_in(flags: &str) -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.put_on_path("stand_in.mjs", include_str!("../lab/stand_in.mjs"));
    sandbox.put_on_path("pi.cmd", &format!("@node \"%~dp0stand_in.mjs\" {flags} %*\r\n"));
    sandbox.tenter(&["connect", "pi"]).ok();
    sandbox
}

#[test]
fn the_proof_holds_and_leaves_nothing_behind() {
    let sandbox = with_stand_in("");
    let output = sandbox.tenter(&["doctor", "--prove"]).ok().saying("Pi 1.2.3: the gates hold");
    assert_eq!(output.stdout.matches("\n  holds ").count(), 7, "{output:#?}");
    assert_eq!(std::fs::read_dir(sandbox.root.join("temp")).unwrap().count(), 0);
}

#[test]
fn the_proof_fails_where_the_agent_ignores_a_block() {
    let output = with_stand_in("--ignore=tool_call").tenter(&["doctor", "--prove"]);
    assert_eq!(output.saying("(the command ran)").saying("(the file was written)").code, 1);
}
