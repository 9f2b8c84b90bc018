//! Folders, locks and the replacement of files.

use std::fs::{self, File};
use std::os::windows::fs::OpenOptionsExt;
use std::thread;

use tenter::os::files;

use crate::sandbox::{Sandbox, wait_for};

#[test]
fn state_is_private_and_in_local_app_data_unless_xdg_names_a_folder() {
    let mut sandbox = Sandbox::new();
    sandbox.refusal(&sandbox.shell_call("ls"));
    let state = sandbox.home.join("AppData/Local/tenter");
    assert!(state.join("records").is_dir() && !sandbox.exists(sandbox.home.join(".local")));
    assert_eq!(files::how_to_make_private(&state, ""), None);

    let system = std::path::Path::new(&sandbox.variables["SystemRoot"]);
    assert!(files::how_to_make_private(system, "").unwrap().starts_with("icacls"));

    sandbox.variables.insert("XDG_STATE_HOME", sandbox.root.join("xdg").into());
    sandbox.refusal(&sandbox.shell_call("ls"));
    assert!(sandbox.root.join("xdg/tenter/records").is_dir());
}

#[test]
fn a_lock_keeps_out_another_lock_but_no_reader_or_writer() {
    let sandbox = Sandbox::new();
    let path = sandbox.write("file", "text");
    let held = files::lock(&path).unwrap();

    assert!(files::try_lock_shared(&File::open(&path).unwrap()).is_err());
    fs::write(&path, "other").unwrap();
    assert_eq!(sandbox.read(&path), "other");

    drop(held);
    wait_for("the lock", || files::try_lock(&File::open(&path).unwrap()).ok());
}

#[test]
fn a_file_is_replaced_once_another_program_lets_go_and_else_stays_whole() {
    const SHARE_READ: u32 = 1;
    let sandbox = Sandbox::new();
    let path = sandbox.write(sandbox.home.join(".claude/settings.json"), "{}");
    let scanner = File::options().read(true).share_mode(SHARE_READ).open(&path).unwrap();

    let refused = sandbox.tenter(&["connect", "claude"]).saying("settings.json");
    assert!(refused.code == 1 && sandbox.read(&path) == "{}");

    thread::scope(|scope| {
        let writer = scope.spawn(|| files::write_atomic(&path, b"new"));
        wait_for("the draft", || {
            (sandbox.read(path.with_file_name(".tenter-settings.json.new")) == "new").then_some(())
        });
        drop(scanner);
        writer.join().unwrap().unwrap();
    });
    assert_eq!(sandbox.read(&path), "new");
}

#[test]
fn hooks_at_once_are_each_judged_and_each_in_the_history() {
    let sandbox = Sandbox::new();
    sandbox.user_hook("tool_use/sync-a.cmd", "echo not-that\nexit /b 1");
    let start = |number: usize| {
        let mut call = sandbox.shell_call(&format!("echo {number}"));
        call["tool_use_id"] = number.to_string().into();
        sandbox.start_hook("claude", &call)
    };

    for hook in (0..12).map(start).collect::<Vec<_>>() {
        assert_eq!(hook.wait().ok().refusal().unwrap(), "sync-a.cmd: not-that");
    }

    let history = sandbox.tenter(&["history", "--blocked", "--json"]).ok();
    assert!(
        (0..12).all(|number| history.stdout.contains(&format!("\"echo {number}\""))),
        "{history:#?}"
    );
    sandbox.tenter(&["why"]).ok().saying("not-that");
}

#[test]
fn the_history_knows_time_zones() {
    let mut sandbox = Sandbox::new();
    sandbox.refusal(&sandbox.shell_call("ls"));
    let [here, there] = ["Europe/London", "Asia/Tokyo"].map(|zone| {
        sandbox.variables.insert("TZ", zone.into());
        sandbox.tenter(&["history"]).ok().saying("ls").stdout
    });
    assert_ne!(here, there);
}
