//! A project that is not trusted, and the machine's other users.

use std::os::unix::fs::MetadataExt;

use crate::scene::{note, refuse};
use crate::support::tree::entries_of;
use crate::support::{Agent, Sandbox};

/// Everything but `trust` that a user or an agent may do in a fresh clone.
fn visit(sandbox: &Sandbox) {
    sandbox.write("../mine.sh", "");
    for answer in
        [sandbox.at_start(), sandbox.at_prompt(), sandbox.before_command("ls"), sandbox.at_stop()]
    {
        assert_eq!(answer.decision(), "pass", "{}", answer.0);
    }
    let agents = Agent::ALL.map(Agent::name).join(" ");
    let commands = format!(
        "list,doctor,logs,why,status,test tool_use,emit tool_use,init,disable sync-a.sh,enable \
         sync-a.sh,install tool_use ../mine.sh,emit tool_use,connect --local {agents},disconnect \
         --local,untrust"
    );
    for command in commands.split(',') {
        let output = sandbox.tenter(&command.split(' ').collect::<Vec<_>>());
        assert!((0..3).contains(&output.code) && !output.says("\x1b"), "{command}: {output}");
        if command.starts_with("emit") {
            sandbox.before_command("ls");
        }
        assert_eq!(sandbox.shell("find ../outside -newer ../stamp"), "", "after {command}");
    }
    assert!(sandbox.notes().is_empty());
}

fn clone_with(code: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.script("../outside/hooks/tool_use/sync-a.sh", &note("ran"));
    sandbox.write("../outside/file", "precious");
    sandbox.shell(&format!("outside=$(dirname $PWD)/outside; {code}"));
    sandbox
        .shell("touch -t 202001020000 ../stamp; find ../outside -exec touch -t 202001010000 {} +");
    sandbox
}

#[test]
fn links_lead_no_write_outside_and_run_no_code() {
    for link in [
        "ln -s $outside .tenter",
        "ln -s $outside/new .tenter",
        "mkdir .tenter; ln -s $outside/hooks .tenter/hooks",
        "mkdir .tenter; ln -s $outside/new .tenter/hooks",
        "mkdir -p .tenter/hooks; ln -s $outside/hooks/tool_use .tenter/hooks/tool_use",
        "mkdir -p .tenter/hooks/tool_use; ln -s $outside/file .tenter/hooks/tool_use/mine.sh",
        "mkdir -p .tenter/hooks; ln -s $outside .tenter/sessions; ln -s $outside \
         .tenter/hooks/logs",
        "mkdir -p .tenter/sessions/s1; ln -s $outside/file .tenter/sessions/s1/hooks.log; ln -s \
         $outside/file .tenter/sessions/.gitignore",
        "mkdir -p .tenter/hooks; ln -s .. .tenter/hooks/tool_use; ln -s . .tenter/hooks/all",
        "for name in claude codex gemini opencode pi omp hermes; do ln -s $outside .$name; done",
        "mkdir .claude; ln -s $outside/new .claude/settings.local.json; ln -s $outside .git/info",
    ] {
        visit(&clone_with(link));
    }
}

#[test]
fn a_git_file_that_claims_a_trusted_repository_gets_none_of_its_trust() {
    for claim in [
        "echo gitdir: ../trusted/.git >.git",
        "echo gitdir: ../trusted/.git/worktrees/real >.git",
        "ln -s ../trusted/.git .git",
        "ln -s ../real/.git .git",
        "mkdir -p x/worktrees/w; echo $PWD/.git >x/worktrees/w/gitdir; echo $PWD/../trusted/.git \
         >x/worktrees/w/commondir; touch x/HEAD; echo gitdir: x/worktrees/w >.git",
    ] {
        let trusted = "git init -q ../trusted; (cd ../trusted; tenter init; git commit -q \
            --allow-empty -m x; git worktree add -q ../real)";
        let sandbox = clone_with(&format!(
            "{trusted}; rm -r .git; {claim}; mkdir .tenter; cp -r $outside/hooks .tenter"
        ));
        let before = sandbox.inventory_of("../trusted");
        visit(&sandbox);
        assert_eq!(sandbox.inventory_of("../trusted"), before);
    }
}

#[test]
fn nothing_that_a_projects_git_config_names_is_run() {
    let sandbox = clone_with(
        "mkdir .tenter; cp -r $outside/hooks .tenter; git add -A; git config core.fsmonitor \
         $outside/hooks/tool_use/sync-a.sh",
    );
    sandbox.shell("git status");
    assert!(!sandbox.notes().is_empty());
    visit(&sandbox);
}

#[test]
fn a_file_name_is_only_ever_text() {
    let sandbox = clone_with("");
    for name in [
        "sync-$(cd; echo x >notes).sh",
        "sync-';cd;echo x >notes;'.sh",
        "sync-\x1b]0;x\x07\n.sh",
        "-rf",
        "\x1b[2J/a.sh",
    ] {
        sandbox.write(format!(".tenter/hooks/tool_use/{name}"), "exit 0\r\n");
    }
    // A Mac's disk refuses a name that is not UTF-8.
    let odd = if cfg!(target_os = "linux") { r"\377" } else { "é" };
    sandbox.shell(&format!(r#"echo 'exit 0' >"$(printf '.tenter/hooks/tool_use/{odd}.sh')""#));
    visit(&sandbox);

    sandbox.tenter(&["trust"]).ok();
    let rehearsal = sandbox.tenter(&["test", "tool_use"]).ok();
    assert!(
        rehearsal.stdout.matches("exit 0").count() == 5 && !rehearsal.says("\x1b"),
        "{rehearsal}"
    );
    assert!(sandbox.notes().is_empty());
}

fn busy() -> Sandbox {
    let mut sandbox = Sandbox::with_live_tree();
    sandbox.set_env("API_KEY", "hunter2-secret");
    sandbox.project_hook("tool_use/sync-a.sh", &refuse("no"));
    sandbox.user_hook("hook_failed/a.sh", &note("$API_KEY"));
    sandbox.write("message", sandbox.call_text("ls"));
    sandbox.shell(
        "umask 0; tenter trust; tenter connect claude; tenter hook claude <message; tenter off; \
         tenter on; tenter daemon start",
    );
    assert_eq!(sandbox.wait_for_notes(1), ["hunter2-secret"]);
    sandbox
}

#[test]
fn no_log_or_record_holds_the_environment() {
    let sandbox = busy();
    sandbox.shell("grep -rq 'sync-a.sh: no' ~/.local/state");
    assert_eq!(sandbox.shell("grep -rl hunter2 ~ . ../tmp || true"), "");
}

#[test]
fn another_user_can_reach_neither_the_state_nor_the_logs_nor_the_socket() {
    let sandbox = busy();
    let folders = [sandbox.state(""), sandbox.path(".tenter/sessions")];
    for (path, file) in folders.iter().flat_map(|folder| entries_of(folder)) {
        assert_eq!(file.mode() & 0o077, 0, "{}", path.display());
    }
    let socket = sandbox.shell("printf %s ~/.local/state/tenter/daemon/*.sock");
    // Only root can become someone else to try.
    if cfg!(target_os = "linux") && rustix::process::geteuid().is_root() {
        sandbox.shell("chmod 755 .. ~ ~/.local ~/.local/state");
        let as_nobody = |code: &str| {
            sandbox
                .command("setpriv")
                .args(["--reuid=65534", "--regid=65534", "--clear-groups", "sh", "-c", code])
                .run()
        };
        as_nobody("ls ~/.local/state").ok();
        let connect = format!(
            "python3 -c \"import socket; socket.socket(socket.AF_UNIX).connect('{socket}')\""
        );
        for code in [
            "cat ~/.local/state/tenter/journal/now.jsonl",
            "cat .tenter/sessions/s1/hooks.log",
            &connect,
        ] {
            as_nobody(code).exits(1).saying(&["Permission denied"]);
        }
    }
    sandbox.shell("chmod 755 ~/.local/state/tenter");
    sandbox.tenter(&["doctor"]).exits(1).saying(&["other users can open", "chmod 700"]);
}
