//! One file under each of its spellings.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, native};

fn writing(sandbox: &Sandbox, path: &str) -> Value {
    let mut message = sandbox.message("claude", "PreToolUse-Write");
    message["tool_input"]["file_path"] = json!(path);
    message
}

/// As Git's shell writes it.
fn posix(path: &str) -> String {
    format!("/{}{}", path[..1].to_lowercase(), path[2..].replace('\\', "/"))
}

#[test]
fn a_rule_knows_a_file_however_it_is_spelled() {
    let sandbox = Sandbox::new();
    sandbox
        .tenter(&["rule", "keep", "--block", "--writes", r"Config\*.key", "--reason", "not-that"])
        .ok();
    assert!(sandbox.read(".tenter/hooks/tool_use/sync-keep.sh").contains("writes=Config/*.key"));
    let file = native(&sandbox.project.join("Config/a.key"));
    let spellings = [
        file.clone(),
        file.to_lowercase(),
        file.to_uppercase(),
        file.replace('\\', "/"),
        posix(&file),
        format!(r"\\?\{file}"),
        format!("{file}. "),
        format!("{file}::$DATA"),
        r"src\..\config\A.KEY".to_owned(),
    ];
    for path in &spellings {
        let reason = sandbox.refusal(&writing(&sandbox, path));
        assert!(reason.as_ref().is_some_and(|why| why.ends_with("not-that")), "{path}: {reason:?}");
    }
    for path in &spellings[..5] {
        let reason = sandbox.refusal(&sandbox.shell_call(&format!("echo x > '{path}'")));
        assert!(
            reason.is_some_and(
                |why| why.ends_with("not-that") && !why.contains("could not be checked")
            ),
            "{path}"
        );
    }
    assert_eq!(sandbox.refusal(&writing(&sandbox, r"Other\a.key")), None);
}

#[test]
fn globs_reach_the_profile_any_folder_and_a_drive() {
    let sandbox = Sandbox::new();
    let outside = sandbox.root.join("outside");
    let body = format!(
        "rem tenter: writes=\"~/.ssh/,**/secrets/,{}\\,@hook-config\"\nexit /b 1",
        native(&outside)
    );
    sandbox.user_hook("tool_use/sync-a.cmd", &body);
    let in_home = [
        ".SSH/key",
        ".claude/settings.json",
        "AppData/Roaming/tenter/hooks/a",
        "AppData/Local/tenter/off",
    ];
    for path in in_home
        .map(|path| sandbox.home.join(path))
        .iter()
        .chain([&outside.join("a"), &r"Q:\a\Secrets\b".into()])
    {
        assert!(sandbox.refusal(&writing(&sandbox, &native(path))).is_some(), "{}", path.display());
    }
    assert_eq!(sandbox.refusal(&writing(&sandbox, "a")), None);
}

#[test]
fn scripts_get_paths_with_a_drive_and_slashes() {
    let sandbox = Sandbox::new();
    sandbox.write("logs/a.log", "");
    sandbox.user_hook("tool_use/sync-a.cmd", "tenter get >payload");

    assert_eq!(
        sandbox.refusal(&sandbox.shell_call("cat logs/*.LOG >out 2>/dev/null; rm //web/app")),
        None
    );

    let (payload, project) = (
        sandbox.read("payload").parse::<Value>().unwrap(),
        native(&sandbox.project).replace('\\', "/"),
    );
    assert!(payload["cwd"] == project && payload["project"] == project, "{payload}");
    assert_eq!(payload["tool"]["reads"], json!([format!("{project}/logs/a.log")]));
    assert_eq!(payload["tool"]["writes"], json!([format!("{project}/out"), "/web/app"]));
}

#[test]
fn a_line_for_powershell_is_matched_and_what_may_hide_in_it_is_unsure() {
    let sandbox = Sandbox::new();
    sandbox.user_hook(
        "tool_use/sync-a.cmd",
        "rem tenter: runs=npm reads=.env\necho match=%TENTER_MATCH% %TENTER_UNSURE%\nexit /b 1",
    );
    let reason = |line: &str| {
        let mut message = sandbox.message("codex", "PreToolUse");
        message["tool_input"]["command"] = json!(line);
        sandbox.start_hook("codex", &message).wait().ok().refusal()
    };
    assert!(reason("cd web; npm.cmd install").unwrap().contains("match=npm.cmd install"));
    assert!(reason(r"cat .\sub\.env").unwrap().contains("My Project/sub/.env"));
    assert!(reason(r"Get-Content .\sub\.ENV").unwrap().contains("its line is for PowerShell"));
    for harmless in ["Get-ChildItem -Recurse", r"ls .\.env 2>$null; echo npm"] {
        assert_eq!(reason(harmless), None, "{harmless}");
    }
}

#[test]
fn trust_holds_for_each_spelling_of_the_project_and_for_that_version_alone() {
    let sandbox = Sandbox::new();
    let gate = sandbox.write(".tenter/hooks/tool_use/sync-a.cmd", "@echo first\r\n@exit /b 1\r\n");
    let mut call = sandbox.shell_call("ls");
    assert_eq!(sandbox.refusal(&call), None);

    sandbox.tenter(&["trust", "--yes"]).ok();

    let project = native(&sandbox.project);
    for cwd in [
        project.to_lowercase(),
        project.to_uppercase(),
        posix(&project),
        format!(r"\\?\{project}\"),
    ] {
        (call["cwd"], call["session_id"]) = (json!(cwd), json!(cwd));
        assert_eq!(sandbox.refusal(&call).as_deref(), Some("sync-a.cmd: first"), "{cwd}");
    }
    sandbox.write(gate, "@echo other\r\n@exit /b 1\r\n");
    assert_eq!(sandbox.refusal(&call).unwrap(), "sync-a.cmd: first");
    sandbox.tenter(&["trust", "--yes"]).ok();
    assert_eq!(sandbox.refusal(&call).unwrap(), "sync-a.cmd: other");
    sandbox.tenter(&["disable", "sync-a"]).ok();
    assert_eq!(sandbox.refusal(&call), None);
}
