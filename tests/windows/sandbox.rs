//! A scratch profile and project, with a space in each path, in which nothing of the machine's user
//! is touched.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{env, fs};

use serde_json::{Value, json};
use tempfile::{NamedTempFile, TempDir};
use tenter::os::{files, wait};

#[track_caller]
pub fn wait_for<T>(what: &str, probe: impl FnMut() -> Option<T>) -> T {
    let found = wait::until(Duration::from_mins(1), Duration::from_millis(50), probe);
    found.unwrap_or_else(|| panic!("timed out waiting for {what}"))
}

/// A path as Windows and its agents write it.
pub fn native(path: &Path) -> String {
    path.to_str().unwrap().replace('/', "\\")
}

pub struct Sandbox {
    pub root: PathBuf,
    pub home: PathBuf,
    pub project: PathBuf,
    /// A copy, in a folder that is not on `PATH`.
    pub binary: PathBuf,
    pub variables: BTreeMap<&'static str, OsString>,
    _folder: TempDir,
}

impl Sandbox {
    pub fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("tenter-").tempdir().unwrap();
        let root = files::real_path(folder.path()).unwrap();
        let [home, project, bin, temp] =
            ["Jo Ann", "My Project", "Jo Ann/My Tools", "temp"].map(|name| root.join(name));
        for path in [&bin, &project.join(".git"), &temp] {
            fs::create_dir_all(path).unwrap();
        }
        let binary = bin.join("tenter.exe");
        fs::copy(env!("CARGO_BIN_EXE_tenter"), &binary).unwrap();
        let system = PathBuf::from(env::var_os("SystemRoot").unwrap());
        let tools =
            ["sh", "node"].map(|tool| which::which(tool).expect(tool).parent().unwrap().to_owned());
        let variables = BTreeMap::from([
            ("USERPROFILE", native(&home).into()),
            ("APPDATA", native(&home.join("AppData/Roaming")).into()),
            ("LOCALAPPDATA", native(&home.join("AppData/Local")).into()),
            ("TEMP", native(&temp).into()),
            ("TMP", native(&temp).into()),
            ("PATH", env::join_paths([system.join("System32")].into_iter().chain(tools)).unwrap()),
            ("PATHEXT", ".COM;.EXE;.BAT;.CMD".into()),
            ("ComSpec", system.join(r"System32\cmd.exe").into()),
            ("SystemRoot", system.into()),
            ("TENTER_DAEMON", "0".into()),
        ]);
        Self { root, home, project, binary, variables, _folder: folder }
    }

    /// A path in the project; an absolute one stays as it is.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.project.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        String::from_utf8_lossy(&fs::read(self.project.join(path)).unwrap_or_default()).into_owned()
    }

    pub fn exists(&self, path: impl AsRef<Path>) -> bool {
        self.project.join(path).exists()
    }

    /// Writes a script into the user's tree, which needs no trust. A `.cmd` gets its usual start
    /// and line ends.
    pub fn user_hook(&self, name: &str, body: &str) -> PathBuf {
        let is_cmd = Path::new(name).extension().is_some_and(|extension| extension == "cmd");
        let source = if is_cmd {
            format!("@echo off\n{body}\n").replace('\n', "\r\n")
        } else {
            body.to_owned()
        };
        self.write(self.home.join("AppData/Roaming/tenter/hooks").join(name), source)
    }

    pub fn put_on_path(&mut self, name: &str, content: &str) {
        let folder = self.root.join("on path");
        self.write(folder.join(name), content);
        self.add_to_path(&folder);
    }

    pub fn add_to_path(&mut self, folder: &Path) {
        let path = [OsStr::new(&native(folder)), &self.variables["PATH"]].join(OsStr::new(";"));
        self.variables.insert("PATH", path);
    }

    /// A recorded message, as if sent from this sandbox.
    pub fn message(&self, agent: &str, name: &str) -> Value {
        let file = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join(format!("tests/recordings/{agent}/payloads/{name}.json"));
        let mut message: Value = fs::read_to_string(file).unwrap().parse().unwrap();
        message["cwd"] = json!(native(&self.project));
        message["transcript_path"] = json!(native(&self.home.join("transcript.jsonl")));
        message
    }

    /// Claude Code's message before it runs `line`.
    pub fn shell_call(&self, line: &str) -> Value {
        let mut message = self.message("claude", "PreToolUse-Bash");
        message["tool_input"]["command"] = json!(line);
        message
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.variables).current_dir(native(&self.project));
        command
    }

    #[track_caller]
    pub fn tenter(&self, args: &[&str]) -> Output {
        Running::start(self.command(&self.binary).args(args), "").wait()
    }

    pub fn start_hook(&self, agent: &str, message: &Value) -> Running {
        Running::start(self.command(&self.binary).args(["hook", agent]), &message.to_string())
    }

    /// Why Claude Code is told to refuse the call, if it is.
    #[track_caller]
    pub fn refusal(&self, message: &Value) -> Option<String> {
        self.start_hook("claude", message).wait().ok().refusal()
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        if !self.variables.contains_key("TENTER_DAEMON") {
            self.tenter(&["daemon", "stop"]);
        }
    }
}

pub struct Running {
    pub child: Child,
    streams: [NamedTempFile; 2],
}

impl Running {
    /// Its streams are files, since Node under Wine cannot write to a pipe.
    pub fn start(command: &mut Command, input: &str) -> Self {
        let mut stdin = tempfile::tempfile().unwrap();
        stdin.write_all(input.as_bytes()).and_then(|()| stdin.rewind()).unwrap();
        let streams = [(); 2].map(|()| NamedTempFile::new().unwrap());
        let [stdout, stderr] = streams.each_ref().map(|file| file.reopen().unwrap());
        Self {
            child: command.stdin(Stdio::from(stdin)).stdout(stdout).stderr(stderr).spawn().unwrap(),
            streams,
        }
    }

    /// Its stdout so far.
    pub fn printed(&self) -> String {
        text_of(self.streams[0].path())
    }

    #[track_caller]
    pub fn wait(mut self) -> Output {
        let code = wait_for("the command's end", || self.child.try_wait().unwrap()).code().unwrap();
        Output { code, stdout: self.printed(), stderr: text_of(self.streams[1].path()) }
    }
}

fn text_of(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned()
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

#[derive(Debug)]
pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.code, 0, "{self:#?}");
        self
    }

    #[track_caller]
    pub fn saying(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in {self:#?}"
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        self.stdout.parse().unwrap_or_else(|_| panic!("no JSON in {self:#?}"))
    }

    /// The reason in an answer that denies a call, or asks about it.
    #[track_caller]
    pub fn refusal(&self) -> Option<String> {
        assert_eq!(self.stderr, "");
        let answer = Some(self).filter(|output| !output.stdout.is_empty())?.json();
        answer["hookSpecificOutput"]["permissionDecisionReason"].as_str().map(str::to_owned)
    }
}
