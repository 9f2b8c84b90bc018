//! Entries call a path that outlives an upgrade and a cleared cache.

use std::path::PathBuf;

use crate::support::{Output, Sandbox};

const COPY: &str = ".local/state/tenter/bin/tenter";
const IN_NPX: &str = ".npm/_npx/1f/node_modules/tenter/bin/tenter";

/// Runs `code` in the home folder, where `put FILE` places the binary and `link TARGET NAME` a
/// link.
#[track_caller]
fn at_home(sandbox: &Sandbox, code: &str) -> Output {
    let functions = r#"
        put() { mkdir -p "${1%/*}"; cp "$HOME/../bin/tenter" "$1"; }
        link() { mkdir -p "${2%/*}"; ln -s "$HOME/$1" "$2"; }
        cd"#;
    sandbox.command("sh").args(["-ec", &format!("{functions}\n{code}")]).run()
}

fn called(sandbox: &Sandbox) -> PathBuf {
    let settings: serde_json::Value =
        serde_json::from_str(&sandbox.read(sandbox.home.join(".claude/settings.json"))).unwrap();
    let entry = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
    shlex::split(entry).unwrap().remove(2).into()
}

fn connected_from_npx() -> Sandbox {
    let sandbox = Sandbox::new();
    at_home(&sandbox, &format!("put {IN_NPX}; {IN_NPX} connect claude")).ok();
    sandbox
}

#[test]
fn from_a_place_that_may_go_the_entry_calls_a_copy() {
    for (folder, setup, why) in [
        (".npm/_npx/1f/node_modules/.bin", "", "a cache"),
        (".cache/pipx/9c/bin", "", "a cache"),
        ("Library/Caches/pnpm/dlx/9c", "", "a cache"),
        ("moved/archive-v0/9c/bin", "touch moved/CACHEDIR.TAG", "a cache"),
        ("moved/9c/bin", "export UV_CACHE_DIR=~/moved", "a cache"),
        ("moved/9c/bin", "export XDG_CACHE_HOME=~/moved/", "a cache"),
        ("moved/9c/bin", "export npm_config_cache=~/moved", "a cache"),
        ("../tmp/bunx-0-tenter", "", "a temporary folder"),
        ("src/target/release", "touch src/target/release/.cargo-lock", "a build folder"),
        ("app/node_modules/tenter/bin", "", "a folder of dependencies"),
        ("app/lib/node_modules/tenter/bin", "", "a folder of dependencies"),
        (
            "pnpm/global/5/.pnpm/tenter@1.2.3/node_modules/tenter/bin",
            "",
            "a folder of dependencies",
        ),
        (
            "app/.venv/bin",
            "touch app/pyproject.toml app/.venv/pyvenv.cfg",
            "a folder of dependencies",
        ),
        (".nvm/versions/node/v22.1.0/bin", "", "the folder of one version"),
        (".local/share/mise/installs/python/3.12/bin", "", "the folder of one version"),
        ("nix/store/9c-tenter-1.2.3/bin", "", "the folder of one version"),
    ] {
        let sandbox = Sandbox::new();
        at_home(
            &sandbox,
            &format!(
                "put {folder}/tenter\n{setup}\n{folder}/tenter connect claude; rm -r {folder}"
            ),
        )
        .ok()
        .saying(&[&format!("is in {why}"), &format!("Copied it to ~/{COPY}")]);
        assert_eq!(called(&sandbox), sandbox.home.join(COPY), "{folder}");
        sandbox.command(called(&sandbox)).arg("--version").run().ok();
    }
}

#[test]
fn a_link_hides_neither_a_cache_nor_one_version_of_node() {
    for setup in [
        format!("put {IN_NPX}; link {IN_NPX} shell/bin/tenter"),
        "file=fnm/v22.1.0/lib/node_modules/tenter/bin/tenter
         put $file; link $file fnm/v22.1.0/bin/tenter; link fnm/v22.1.0 ./shell"
            .to_owned(),
    ] {
        let sandbox = Sandbox::new();
        at_home(&sandbox, &format!("{setup}; shell/bin/tenter connect claude")).ok();
        assert_eq!(called(&sandbox), sandbox.home.join(COPY), "{setup}");
    }
}

#[test]
fn a_path_that_lasts_is_called_as_it_is() {
    let nested = "npm/lib/node_modules/tenter/node_modules/tenter-linux-x64/bin/tenter";
    let on_windows = "npm/node_modules/tenter/bin/tenter";
    let (cellar, nix) =
        ("brew/Cellar/tenter/1.2.3/bin/tenter", "nix/store/9c-tenter-1.2.3/bin/tenter");
    let uv = "uv/tools/tenter/bin/tenter";
    for (file, setup, run, expected) in [
        (
            nested,
            "link npm/lib/node_modules/tenter/bin/launcher.mjs npm/bin/tenter",
            nested,
            nested,
        ),
        (on_windows, "touch npm/tenter.cmd", on_windows, on_windows),
        (uv, "touch uv/tools/tenter/pyvenv.cfg uv/tools/tenter/CACHEDIR.TAG", uv, uv),
        (
            "venv/bin/tenter",
            "mkdir .git; touch venv/pyvenv.cfg",
            "venv/bin/tenter",
            "venv/bin/tenter",
        ),
        (cellar, "link $file brew/bin/tenter", "brew/bin/tenter", "brew/bin/tenter"),
        (
            cellar,
            "link brew/Cellar/tenter/1.2.3 brew/opt/tenter",
            cellar,
            "brew/opt/tenter/bin/tenter",
        ),
        (nix, "link ${file%/bin/*} ./profile; PATH=$PATH:~/profile/bin", nix, "profile/bin/tenter"),
        // A copy would lie in the same temporary folder.
        ("bin/tenter", "export TMPDIR=${HOME%/*}", "bin/tenter", "bin/tenter"),
    ] {
        let sandbox = Sandbox::new();
        at_home(&sandbox, &format!("file={file}; put $file; {setup}; {run} connect claude")).ok();
        assert_eq!(called(&sandbox), sandbox.home.join(expected));
        assert!(!sandbox.home.join(COPY).exists(), "{run}");
    }
}

#[test]
fn a_dry_run_makes_no_copy_and_purge_removes_it() {
    let sandbox = Sandbox::new();
    at_home(&sandbox, &format!("put {IN_NPX}; {IN_NPX} connect claude --dry-run"))
        .ok()
        .saying(&["Would copy it to", &format!("{COPY} hook claude")]);
    assert!(!sandbox.state("").exists());

    at_home(&sandbox, &format!("{IN_NPX} connect claude; {IN_NPX} connect claude"))
        .ok()
        .matches_snapshot();
    at_home(&sandbox, &format!("{COPY} disconnect --purge --dry-run; test -x {COPY}")).ok();
    let output = at_home(&sandbox, &format!("{COPY} disconnect --purge")).ok().matches_snapshot();
    assert!(!output.says("this program"), "{output}");
    assert!(!sandbox.state("").exists() && !sandbox.home.join(".claude").exists());
}

#[test]
fn any_connect_updates_an_older_or_broken_copy_and_doctor_tells_until_then() {
    for (copy, note) in
        [("echo tenter 0.0.1", "which is 0.0.1 while this one is"), ("exit 1", "does not run")]
    {
        let sandbox = connected_from_npx();
        sandbox.script(sandbox.home.join(COPY), copy);
        at_home(&sandbox, &format!("{IN_NPX} doctor")).saying(&[note, "tenter connect claude"]);
        sandbox.tenter(&["connect", "pi"]).ok().matches_snapshot();
        at_home(&sandbox, &format!("cmp {COPY} {IN_NPX}")).ok();
        let output = at_home(&sandbox, &format!("{IN_NPX} doctor | grep -A2 'Claude Code'")).ok();
        assert!(output.says("connected and active") && !output.says("its entry"), "{output}");
    }
}

#[test]
fn a_newer_copy_stays() {
    let sandbox = connected_from_npx();
    sandbox.script(sandbox.home.join(COPY), "echo tenter 999.0.0");
    at_home(&sandbox, &format!("{IN_NPX} connect claude; {COPY}; {IN_NPX} doctor")).saying(&[
        "is newer (999.0.0), and stays",
        "tenter 999.0.0",
        "upgrade this one",
    ]);
}

#[test]
fn doctor_names_an_entry_that_calls_into_a_cache_and_connect_moves_it() {
    let sandbox = connected_from_npx();
    let settings = sandbox.home.join(".claude/settings.json");
    sandbox.write(&settings, sandbox.read(&settings).replace(COPY, IN_NPX));
    at_home(&sandbox, &format!("{IN_NPX} doctor"))
        .saying(&[&format!("calls ~/{IN_NPX}, in a cache")]);
    at_home(&sandbox, &format!("{IN_NPX} connect claude")).ok();
    assert!(!sandbox.read(&settings).contains("_npx"));
}

#[test]
fn doctor_does_not_run_what_a_projects_entry_names() {
    let sandbox = Sandbox::new();
    sandbox.tenter(&["connect", "--local", "claude"]).ok();
    let (file, other) =
        (".claude/settings.local.json", sandbox.script("other", "touch \"$HOME/ran\""));
    let own = sandbox.bin.join("tenter");
    sandbox.write(file, sandbox.read(file).replace(own.to_str().unwrap(), other.to_str().unwrap()));
    sandbox.tenter(&["doctor"]).findings_match_snapshot();
    assert!(!sandbox.home.join("ran").exists());
}

#[test]
fn no_entry_is_written_if_the_copy_cannot_be() {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.state("bin"), "in the way");
    at_home(&sandbox, &format!("put {IN_NPX}; {IN_NPX} connect claude"))
        .exits(1)
        .matches_snapshot();
    assert!(!sandbox.home.join(".claude").exists());
}

#[test]
fn import_connects_by_the_copy_too() {
    let sandbox = Sandbox::new();
    let hooks = r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}"#;
    sandbox.write(sandbox.home.join(".claude/settings.json"), hooks);
    at_home(&sandbox, &format!("put {IN_NPX}; {IN_NPX} import claude --user; test -x {COPY}")).ok();
    assert_eq!(called(&sandbox), sandbox.home.join(COPY));
}

#[test]
fn the_next_command_after_an_upgrade_updates_the_copy_but_never_a_newer_one() {
    let sandbox = connected_from_npx();
    for (version, is_replaced) in [("0.1.0", true), ("999.0.0", false)] {
        std::fs::remove_file(sandbox.home.join(COPY)).unwrap();
        sandbox.script(sandbox.home.join(COPY), &format!("echo tenter {version}"));
        assert_eq!(sandbox.tenter(&["status"]).ok().says("Updated the copy"), is_replaced);
        assert_eq!(at_home(&sandbox, &format!("{COPY} --version")).says(version), !is_replaced);
    }
}
