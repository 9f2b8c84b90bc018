//! Tenter as users get it: from its package, from a git URL, and from the release archive.

use std::path::Path;
use std::process::Command;

use crate::peculiar_to;
use crate::support::sandbox::repository;
use crate::support::{Agent, Lab};

/// Builds with the tester's own Cargo, in the dev profile. It shares the dependencies that were
/// built for the tests, but puts its binaries elsewhere.
#[track_caller]
fn build(scratch: &Path, code: &str) {
    let tmp = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let mut shell = Command::new("bash");
    shell.args(["-ec", code]).current_dir(repository("")).env("SCRATCH", scratch);
    shell.env("CARGO_BUILD_BUILD_DIR", tmp.parent().unwrap()).env("CARGO_TARGET_DIR", tmp.join("installing"));
    shell.env("CARGO_PKG_VERSION", env!("CARGO_PKG_VERSION"));
    let output = shell.output().unwrap();
    assert!(output.status.success(), "{code}\n{}", String::from_utf8_lossy(&output.stderr));
}

#[track_caller]
fn assert_gates_an_agent(binary: &Path) {
    let lab = Lab::new(Agent::Claude);
    std::fs::remove_file(lab.bin.join("tenter")).unwrap();
    let guard = lab.script(
        "guard.sh",
        "[ \"$(tenter get tool.command)\" != 'touch denied' ] || { echo not-that; exit 1; }",
    );
    lab.command(binary).args(["connect", "claude"]).run().ok();
    lab.command(binary).args(["install", "tool_use", "--sync"]).arg(guard).run().ok();

    lab.headless("RUN touch denied THEN RUN touch allowed").ok();

    assert!(!lab.exists("denied") && lab.exists("allowed") && lab.model_saw("not-that"));
}

peculiar_to!(Claude, each_way_to_install_gates_a_real_agent);
fn each_way_to_install_gates_a_real_agent() {
    let scratch = tempfile::tempdir_in("/var/tmp").unwrap();
    let scratch = scratch.path();

    build(
        scratch,
        r#"cargo package --locked --allow-dirty --no-verify
           tar -xzf "$CARGO_TARGET_DIR/package/tenter-$CARGO_PKG_VERSION.crate" -C "$SCRATCH"
           cargo install --locked --debug --root "$SCRATCH/from-package" --path "$SCRATCH/tenter-$CARGO_PKG_VERSION""#,
    );
    assert_gates_an_agent(&scratch.join("from-package/bin/tenter"));

    build(
        scratch,
        r#"origin=$CARGO_TARGET_DIR/origin
           rm -rf "$origin"; git init -q --bare -b main "$origin"
           git --git-dir "$origin" --work-tree . add -A
           git --git-dir "$origin" --work-tree . -c user.name=Lab -c user.email=lab@example.com -c commit.gpgsign=false commit -qm all
           cargo install --locked --debug --root "$SCRATCH/from-git" --git "file://$origin" tenter"#,
    );
    assert_gates_an_agent(&scratch.join("from-git/bin/tenter"));

    build(
        scratch,
        r#"mkdir "$SCRATCH/from-archive"
           tar -xzf "$(scripts/release --profile dev)" -C "$SCRATCH/from-archive" --strip-components 1
           cd "$SCRATCH/from-archive"
           ls man/tenter.1 man/tenter-connect.1 completions/{tenter.bash,_tenter,tenter.fish} LICENSE-MIT docs/hooks.md
           ldd tenter 2>&1 | grep 'not a dynamic executable'"#,
    );
    assert_gates_an_agent(&scratch.join("from-archive/tenter"));
}
