//! Scratch homes and projects for the commands under test.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;

use serde_json::json;

use crate::support::Sandbox;

pub const NO_OP: &str = "#!/bin/sh\nexit 0";

/// A program that `scripts/bench` has built or installed.
pub fn program(name: &str) -> PathBuf {
    std::env::var_os(format!("BENCH_{name}")).expect("run this through scripts/bench").into()
}

/// Installs it anew, since its start depends on how it came into the page cache.
pub fn use_binary(sandbox: &Sandbox, build: &str) {
    let binary = sandbox.bin.join("tenter");
    std::fs::remove_file(&binary).unwrap();
    std::fs::copy(program(build), binary).unwrap();
}

pub fn home_for(build: &str) -> Sandbox {
    let sandbox = Sandbox::new().with_daemon();
    use_binary(&sandbox, build);
    sandbox
}

/// With a copy of the static build that has left the page cache, as after a reboot. Linux reads it
/// back in smaller pieces than it was written in, which cost more to map at every start.
pub fn home_after_a_reboot() -> Sandbox {
    let sandbox = home_for("STATIC");
    let file = std::fs::File::open(sandbox.bin.join("tenter")).unwrap();
    file.sync_all().unwrap();
    rustix::fs::fadvise(file, 0, None, rustix::fs::Advice::DontNeed).unwrap();
    sandbox
}

/// A stand-in for an agent that waits at its prompt keeps the daemon up for the whole run.
pub fn start_daemon(sandbox: &Sandbox) {
    let start =
        json!({"session_id": "waiting", "hook_event_name": "SessionStart", "source": "startup"});
    sandbox.script("../claude", &format!("echo '{start}' | tenter hook claude; sleep 86400; :"));
    shell(sandbox, "", "../claude >/dev/null 2>&1 &");
    crate::support::wait_for("the daemon", || sandbox.tenter(&["daemon", "status"]).code == 0);
}

pub fn shell(sandbox: &Sandbox, folder: &str, code: &str) -> String {
    sandbox.command("sh").args(["-ec", code]).cwd(folder).run().ok().stdout
}

/// A repository of its own, with a session of its own.
pub struct Project<'a> {
    pub sandbox: &'a Sandbox,
    pub name: String,
}

impl<'a> Project<'a> {
    pub fn new(sandbox: &'a Sandbox, name: &str) -> Self {
        let name = name.replace(' ', "-");
        shell(
            sandbox,
            "",
            &format!(
                "git init -q {name}; cd {name}; git commit -q --allow-empty -m start; tenter init"
            ),
        );
        Self { sandbox, name }
    }

    /// Writes `count` scripts that do nothing, named `prefix` and a number, and gives their paths.
    pub fn scripts(&self, prefix: &str, count: usize) -> Vec<String> {
        let paths: Vec<String> = (0..count).map(|number| format!("{prefix}{number}")).collect();
        for path in &paths {
            self.sandbox.script(format!("{}/{path}", self.name), NO_OP);
        }
        paths
    }

    pub fn command(&self, program: impl AsRef<OsStr>, args: &[&str]) -> Command {
        self.sandbox.command(program).args(args).cwd(&self.name).into_command()
    }

    pub fn hook(&self) -> Command {
        self.command(self.sandbox.bin.join("tenter"), &["hook", "claude"])
    }

    /// So that its calls come after a checkpoint, and are noted for an undo.
    pub fn begin_a_turn(&self) {
        let prompt = json!({"hook_event_name": "UserPromptSubmit", "session_id": self.name,
            "cwd": self.sandbox.path(&self.name)});
        let hook = self.sandbox.tenter_with(&["hook", "claude"]).env("TENTER_DAEMON", "0");
        assert_eq!(hook.stdin(prompt.to_string()).run().ok().stdout, "");
    }

    /// A recorded message, twice, with another command each.
    pub fn messages(&self, agent: &str, recording: &str) -> [String; 2] {
        let commands = ["git status --short", "cargo test 2>&1 | tail -n 20"];
        self.messages_for(agent, recording, &commands).try_into().unwrap()
    }

    pub fn messages_for(
        &self,
        agent: &str,
        recording: &str,
        commands: &[impl AsRef<str>],
    ) -> Vec<String> {
        let with = |command: &str| {
            let mut message = self.sandbox.payload(agent, recording);
            message["session_id"] = json!(self.name);
            message["cwd"] = json!(self.sandbox.path(&self.name));
            message["tool_input"]["command"] = json!(command);
            message.to_string()
        };
        commands.iter().map(|command| with(command.as_ref())).collect()
    }

    pub fn calls(&self) -> [String; 2] {
        self.messages("claude", "PreToolUse-Bash")
    }

    /// How many of its scripts have run and passed, by its log.
    pub fn runs(&self) -> usize {
        self.sandbox
            .read(format!("{0}/.tenter/sessions/{0}/hooks.log", self.name))
            .matches("end: exit 0")
            .count()
    }
}
