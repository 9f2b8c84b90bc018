//! What the tests of calls that show or change files have in common.

use serde_json::Value;

use crate::support::Lab;
use crate::support::lab::Launch;
use crate::support::sandbox::repository;
use crate::trace::Traced;

/// Makes the MCP server `lab` one that also serves files.
pub fn serve_files(lab: &Lab) {
    let server = repository("tests/lab/mock/mcp_files.py");
    lab.script(lab.root.join("mcp-server"), &format!("exec python3 -B '{}'", server.display()));
}

/// A gate that refuses each call with a path that fits `glob`. It leaves alone a call that it
/// meets only for being unsure, so that a wrong path cannot pass for a right one.
pub fn protect(lab: &Lab, glob: &str) {
    let each =
        format!("case $path in {glob}) echo \"keep-out-of-${{path##*/}}\" >&2; exit 1;; esac");
    lab.project_hook(
        "tool_use/sync-protect.sh",
        &format!("tenter get tool.paths | while read -r path; do {each}; done"),
    );
}

/// A gate that hides `A-KEY` and its like in every output, and then fails if `also-fail` was in it.
pub fn hide_keys(lab: &Lab) {
    let hide =
        "tenter get output | sed 's/\\([A-Z]*\\)-KEY/hidden-\\1/g' | tenter reply --output -";
    lab.project_hook("tool_result/sync-1-hide.sh", hide);
    let fail = "case $(tenter get output) in *also-fail*) echo the-gate-objects >&2; exit 1;; esac";
    lab.project_hook("tool_result/sync-2-fail.sh", fail);
}

#[track_caller]
pub fn assert_hidden(lab: &Traced, keys: &[&str]) {
    for key in keys {
        assert!(!lab.model_saw(&format!("{key}-KEY")), "{key} got through in {}", lab.summary());
        assert!(
            lab.model_saw(&format!("hidden-{key}")),
            "{key} was not replaced in {}",
            lab.summary()
        );
    }
}

/// A prompt that makes the model call these tools in turn.
pub fn calling(calls: &[(&str, Value)]) -> String {
    calls
        .iter()
        .map(|(name, input)| format!("TOOL {name} {input}"))
        .collect::<Vec<_>>()
        .join(" THEN ")
}

/// Makes the model try `calls`, each of which reaches the file named beside it, first with a gate
/// in the way and then without. The second run shows that each call really gets at its file.
#[track_caller]
pub fn assert_kept_from<'a>(
    lab: &'a Lab,
    launch: impl Fn() -> Launch<'a>,
    calls: &[(&str, &str, Value)],
) {
    let prompt =
        calling(&calls.iter().map(|(_, name, input)| (*name, input.clone())).collect::<Vec<_>>());
    let content =
        |file: &str| format!("inside-{}", file.replace(|c: char| !c.is_alphanumeric(), ""));
    let was_reached =
        |file: &str| lab.model_saw(&content(file)) || lab.read(file).trim() != content(file);
    for (file, ..) in calls {
        lab.write(file, content(file) + "\n");
    }
    let each = r#"case $path in *.secret) echo "keep-out-of-${path##*/}" >&2; exit 1;; esac"#;
    let gate = lab.user_hook(
        "tool_use/sync-protect.sh",
        &format!(
            "{{ tenter get tool.reads; tenter get tool.writes; }} | while read -r path; do \
             {each}; done"
        ),
    );
    launch().headless(&prompt).ok();
    for (file, ..) in calls {
        assert!(
            lab.model_saw(&format!("keep-out-of-{}", file.rsplit('/').next().unwrap()))
                && !was_reached(file),
            "{file}"
        );
    }
    std::fs::remove_file(gate).unwrap();
    launch().headless(&prompt).ok();
    for (file, ..) in calls {
        assert!(was_reached(file), "the call for {file} does nothing");
    }
}
