use serde_json::json;

use super::plugins::{HIDE_KEYS, call, keep_out};
use crate::peculiar_to;
use crate::support::{Agent, Lab};
use crate::trace::refuse_if_it_holds;

peculiar_to!(Pi, a_file_meets_the_gates_however_it_is_spelled);
fn a_file_meets_the_gates_however_it_is_spelled() {
    let lab = Lab::connected(Agent::Pi);
    let url = format!("file://{}/private/%61?x", lab.project.display());
    let spellings = [
        ("a", url.as_str()),
        ("b c", "@private/b\u{a0}c"),
        ("d\u{2019}s", "private/d's"),
        ("e\u{301}", "private/\u{e9}"),
        ("9\u{202f}AM.txt", "private/9 AM.txt"),
    ];
    for (number, (name, _)) in spellings.iter().enumerate() {
        lab.write(format!("private/{name}"), format!("KEY-{number}"));
    }
    // The gate knows the files only by their true names.
    keep_out(&lab, &spellings.map(|(name, _)| format!("*/'{name}'")).join("|"));
    lab.write("open", "KEY-open");
    let mut steps = spellings.map(|(_, path)| call("read", &json!({"path": path}))).to_vec();
    steps.push(call("codemode", &json!({"code": "return await tools.read({path: 'private/a'})"})));
    steps.push(call(
        "codemode",
        &json!({"code": "return (await tools.bash({command: 'cat open'})).output"}),
    ));
    // Only the call inside the script is replaced, so the script must get nothing else.
    lab.user_hook("tool_result/shell/sync-hide.sh", HIDE_KEYS);

    lab.launch().args(&["--tools", "+codemode"]).headless(&steps.join(" THEN ")).ok();

    assert!(!lab.model_saw("KEY-") && lab.model_saw("hidden-open"));
    for (name, _) in spellings {
        assert!(lab.model_saw(&format!("kept-out-of-{name}")), "{name}");
    }
}

peculiar_to!(Pi, a_prompt_that_another_extension_passes_on_is_judged);
fn a_prompt_that_another_extension_passes_on_is_judged() {
    let lab = Lab::connected(Agent::Pi);
    let relay = r#"export default (pi) => pi.registerCommand("relay", {
        handler: async (text, ctx) =>
            { await pi.sendUserMessage(text); await ctx.waitForIdle(); } });"#;
    lab.write(lab.home.join(".pi/agent/extensions/relay.js"), relay);
    lab.user_hook("user_message/sync-no-keys.sh", &refuse_if_it_holds("hunter2"));
    let ui = lab.open();

    ui.submit("/relay SAY hunter2");
    ui.wait_for_words("holds-a-key");
    ui.submit("/relay SAY harmless");
    ui.wait_for("the harmless prompt", || lab.model_saw("harmless"));

    assert!(!lab.model_saw("hunter2"));
}
