//! A scratch home and git project in which nothing of the machine's user is seen or touched.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};
use std::{env, fmt, thread};

use serde_json::Value;
use tempfile::TempDir;

use super::processes;
use super::transcript::Transcript;

/// How long any wait may take. Only a failing test gets near it, though Kilo needs 25 s of CPU to
/// start.
pub const PATIENCE: Duration = Duration::from_mins(3);
const SYSTEM_PATH: &str = "/usr/bin:/bin:/usr/sbin:/sbin";
/// Linked in from the tester's `PATH`, so that the rest of it stays unseen.
static BORROWED_TOOLS: LazyLock<Vec<(&str, PathBuf)>> = LazyLock::new(|| {
    let tools = ["git", "git-lfs", "jq", "make", "node", "python3", "shellcheck", "tmux"];
    tools.into_iter().filter_map(|tool| Some((tool, to_borrow(tool)?))).collect()
});

/// Linux's own tool will do. A Mac's may be old, or a shim that keeps a cache and starts Xcode's.
fn to_borrow(tool: &str) -> Option<PathBuf> {
    let testers = which::which_global(tool).ok()?;
    if cfg!(target_os = "linux") {
        return which::which_in(tool, Some(SYSTEM_PATH), "/").is_err().then_some(testers);
    }
    if !testers.starts_with("/usr/bin") {
        return Some(testers);
    }
    let found = Command::new("/usr/bin/xcrun").args(["--find", tool]).output().ok()?;
    Some(String::from_utf8(found.stdout).ok()?.strip_suffix('\n')?.into())
}

/// Polls until `probe` gives a value, or until patience runs out.
pub fn poll<T>(mut probe: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        let found = probe();
        if found.is_some() || start.elapsed() > PATIENCE {
            return found;
        }
        thread::sleep(
            (start.elapsed() / 10).clamp(Duration::from_millis(2), Duration::from_millis(100)),
        );
    }
}

#[track_caller]
pub fn wait_for(what: &str, mut condition: impl FnMut() -> bool) {
    assert!(poll(|| condition().then_some(())).is_some(), "timed out waiting for {what}");
}

/// A path in this repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Where `scripts/test` installs the agents and PowerShell.
pub fn lab_folder() -> PathBuf {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    variable("TENTER_LAB").unwrap_or_else(|| {
        let cache = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
        cache.expect("HOME or TENTER_LAB is set").join("tenter-lab")
    })
}

pub struct Sandbox {
    pub root: PathBuf,
    pub home: PathBuf,
    /// A git repository, and the working folder of every command.
    pub project: PathBuf,
    /// First on `PATH`; holds the link `tenter`.
    pub bin: PathBuf,
    variables: BTreeMap<String, OsString>,
    /// What every command is started through, to enter a network namespace.
    prefix: Vec<String>,
    folder: TempDir,
    transcript: Arc<Transcript>,
}

impl Sandbox {
    /// Set `TENTER_TEST_KEEP` to keep the folder of a failed test.
    pub fn new() -> Self {
        // Not under /tmp, which some agents treat as free to write to.
        let folder = tempfile::Builder::new()
            .prefix("tenter-")
            .tempdir_in("/var/tmp")
            .expect("a scratch folder");
        let root = folder.path().canonicalize().unwrap();
        let [home, project, bin, tools, tmp] =
            ["home", "project", "bin", "tools", "tmp"].map(|name| root.join(name));
        for path in [&home, &project, &bin, &tools, &tmp] {
            fs::create_dir(path).unwrap();
        }
        // Not in `bin`, where a stand-in of the same name would be written through the link.
        for (tool, file) in BORROWED_TOOLS.iter() {
            symlink(file, tools.join(tool)).unwrap();
        }
        let path = format!("{}:{}:{SYSTEM_PATH}", bin.display(), tools.display());
        let (variables, prefix) = Default::default();
        let transcript = Arc::default();
        let mut sandbox = Self { root, home, project, bin, variables, prefix, folder, transcript };
        sandbox.set_env("HOME", sandbox.home.clone());
        sandbox.set_env("PATH", path);
        sandbox.set_env("TMPDIR", &tmp);
        sandbox.set_env("TMUX_TMPDIR", &tmp);
        if cfg!(target_os = "macos") {
            sandbox.set_env("LC_CTYPE", "UTF-8");
            sandbox.set_env("BASH_SILENCE_DEPRECATION_WARNING", "1");
            // Or alerts would show on the tester's desktop.
            sandbox.set_env("SSH_CONNECTION", "none");
        } else {
            sandbox.set_env("LANG", "C.UTF-8");
        }
        sandbox.set_env("TENTER_DAEMON", "0");
        sandbox.link("tenter", env!("CARGO_BIN_EXE_tenter"));
        sandbox.write(
            sandbox.home.join(".gitconfig"),
            "[user]\nname = Lab\nemail = lab@example.com\n",
        );
        sandbox.command("git").args(["init", "-q", "-b", "main", "--template="]).run().ok();
        sandbox
    }

    /// Lets the daemon start by itself.
    pub fn with_daemon(mut self) -> Self {
        self.unset_env("TENTER_DAEMON");
        self
    }

    pub fn set_env(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.variables.insert(name.to_owned(), value.as_ref().to_owned());
    }

    pub fn unset_env(&mut self, name: &str) {
        self.variables.remove(name);
    }

    pub fn variables(&self) -> &BTreeMap<String, OsString> {
        &self.variables
    }

    pub fn start_commands_through(&mut self, prefix: Vec<String>) {
        self.prefix = prefix;
    }

    /// Puts a program on the sandbox's `PATH`.
    pub fn link(&self, name: &str, target: impl AsRef<Path>) {
        symlink(target, self.bin.join(name)).unwrap();
    }

    /// The toolchain's own program, since rustup's stand-in needs the tester's home.
    pub fn link_rustfmt(&self) {
        self.link("rustfmt", Path::new(env!("CARGO")).with_file_name("rustfmt"));
    }

    /// A path in the project; an absolute one stays as it is. The helpers below take the same.
    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.project.join(path)
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// A file's text, or nothing if there is no such file.
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        String::from_utf8_lossy(&fs::read(self.path(path)).unwrap_or_default()).into_owned()
    }

    pub fn lines(&self, path: impl AsRef<Path>) -> Vec<String> {
        self.read(path).lines().map(str::to_owned).collect()
    }

    pub fn exists(&self, path: impl AsRef<Path>) -> bool {
        self.path(path).exists()
    }

    /// Writes an executable file, as a `/bin/sh` script unless `body` has a shebang.
    pub fn script(&self, path: impl AsRef<Path>, body: &str) -> PathBuf {
        let shebang = if body.starts_with("#!") { "" } else { "#!/bin/sh\n" };
        let path = self.write(path, format!("{shebang}{body}\n"));
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    /// Writes a script such as `tool_use/sync-guard.sh` into the project's tree, without trusting
    /// the tree.
    pub fn project_hook(&self, name: &str, body: &str) -> PathBuf {
        let path = self.script(Path::new(".tenter/hooks").join(name), body);
        self.approve_own_edit();
        path
    }

    /// What the user does after editing a live tree in the midst of a turn.
    pub fn approve_own_edit(&self) {
        let has = |files: &str| {
            let pattern = self.home.join(".local/state/tenter").join(files);
            glob::glob(pattern.to_str().unwrap()).unwrap().next().is_some()
        };
        if has("work/open/*.json") && has("trust/*/live-*.json") {
            self.tenter(&["trust"]).ok();
        }
    }

    /// Writes a script into the user's tree, which needs no trust.
    pub fn user_hook(&self, name: &str, body: &str) -> PathBuf {
        self.script(self.home.join(".config/tenter/hooks").join(name), body)
    }

    pub fn commit_all(&self, message: &str) {
        self.command("git").args(["add", "."]).run().ok();
        self.command("git").args(["commit", "-qm", message]).run().ok();
    }

    /// A recorded message such as `("claude", "PreToolUse-Bash")`, as if sent from this sandbox.
    pub fn payload(&self, agent: &str, name: &str) -> Value {
        let file = repository(&format!("tests/recordings/{agent}/payloads/{name}.json"));
        let text =
            fs::read_to_string(&file).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
        let project = self.project.to_str().unwrap();
        let text = text.replace("/home/user/project", project).replace("/home/user/proj", project);
        serde_json::from_str(&text.replace("/home/user", self.home.to_str().unwrap())).unwrap()
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Run {
        let mut words = self.prefix.iter().map(OsStr::new).chain([program.as_ref()]);
        let mut command = Command::new(words.next().unwrap());
        command.args(words).env_clear().envs(&self.variables).current_dir(&self.project);
        let (project, transcript) = (self.project.clone(), self.transcript.clone());
        Run { command, prefix: self.prefix.len(), stdin: vec![], project, transcript }
    }

    /// `tenter ARGS`, to be adjusted and then run.
    pub fn tenter_with(&self, args: &[&str]) -> Run {
        self.command(self.bin.join("tenter")).args(args)
    }

    pub fn tenter(&self, args: &[&str]) -> Output {
        self.tenter_with(args).run()
    }

    /// Hands `message` to `tenter hook AGENT`, as the agent would.
    pub fn hook(&self, agent: &str, message: &Value) -> Output {
        self.tenter_with(&["hook", agent]).stdin(message.to_string()).run()
    }

    /// The ids of the processes that run in this sandbox.
    pub fn processes(&self) -> Vec<u32> {
        processes::belonging_to(&self.root)
    }

    /// Sends a signal to one of [`Self::processes`].
    pub fn signal(&self, pid: u32, signal: rustix::process::Signal) {
        assert!(self.processes().contains(&pid), "process {pid} is not of this sandbox");
        processes::signal(pid, signal);
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        processes::end_all(&self.root);
        if thread::panicking() && env::var_os("TENTER_TEST_KEEP").is_some() {
            self.folder.disable_cleanup(true);
            let _ = writeln!(std::io::stderr(), "kept {}", self.root.display());
        }
    }
}

/// A command in a sandbox.
#[must_use]
pub struct Run {
    command: Command,
    /// How many of its words only enter a namespace.
    prefix: usize,
    stdin: Vec<u8>,
    project: PathBuf,
    transcript: Arc<Transcript>,
}

impl Run {
    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// The working folder, seen from the project.
    pub fn cwd(mut self, folder: impl AsRef<Path>) -> Self {
        self.command.current_dir(self.project.join(folder));
        self
    }

    pub fn stdin(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.stdin = bytes.into();
        self
    }

    /// For a test that wires the streams itself.
    pub fn into_command(self) -> Command {
        self.command
    }

    /// Starts it. Output goes to files, so that a process it leaves behind holds nothing up.
    pub fn spawn(mut self) -> Running {
        let [stdout, stderr] = [(); 2].map(|()| tempfile::tempfile().unwrap());
        let stdin = if self.stdin.is_empty() { Stdio::null() } else { Stdio::piped() };
        self.command
            .stdin(stdin)
            .stdout(stdout.try_clone().unwrap())
            .stderr(stderr.try_clone().unwrap());
        let program = self.command.get_program().display().to_string();
        let mut child =
            self.command.spawn().unwrap_or_else(|error| panic!("cannot start {program}: {error}"));
        let words = [self.command.get_program()].into_iter().chain(self.command.get_args());
        let command = words.skip(self.prefix).map(|word| word.to_string_lossy().into()).collect();
        if let Some(mut pipe) = child.stdin.take() {
            thread::spawn(move || pipe.write_all(&self.stdin));
        }
        Running { child, command, stdout, stderr, transcript: self.transcript }
    }

    #[track_caller]
    pub fn run(self) -> Output {
        self.spawn().wait()
    }
}

pub struct Running {
    pub child: Child,
    command: Vec<String>,
    stdout: File,
    stderr: File,
    transcript: Arc<Transcript>,
}

impl Running {
    /// What it has printed so far.
    pub fn stdout(&self) -> String {
        text_of(&self.stdout)
    }

    #[track_caller]
    pub fn wait(mut self) -> Output {
        let status = poll(|| self.child.try_wait().unwrap());
        let code = status.and_then(|status| status.code()).unwrap_or(-1);
        let (stdout, stderr) = (self.stdout(), text_of(&self.stderr));
        let Self { command, transcript, .. } = self;
        let output = Output { command, code, stdout, stderr, transcript };
        assert!(status.is_some(), "the command did not end:\n{output}");
        output
    }
}

/// Reads by position, since the writer shares the file's offset.
fn text_of(file: &File) -> String {
    let mut bytes = vec![0; usize::try_from(file.metadata().unwrap().len()).unwrap()];
    std::os::unix::fs::FileExt::read_exact_at(file, &mut bytes, 0).unwrap();
    String::from_utf8_lossy(&bytes).into_owned()
}

#[derive(Debug)]
pub struct Output {
    pub command: Vec<String>,
    /// -1 if a signal ended it.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
    pub transcript: Arc<Transcript>,
}

impl Output {
    /// Holds all of it to the test's snapshot, under `tests/cli/transcripts`.
    pub fn matches_snapshot(self) -> Self {
        self.transcript.add(&self, &self.stdout);
        self
    }

    /// The same for the findings of `doctor`, whose other lines describe the machine.
    pub fn findings_match_snapshot(self) -> Self {
        let marks = ["!", "hint:", "note:"];
        let is_a_finding = |line: &&str| marks.iter().any(|it| line.trim_start().starts_with(it));
        let findings: String = self.stdout.split_inclusive('\n').filter(is_a_finding).collect();
        self.transcript.add(&self, &findings);
        self
    }

    /// Asserts exit code 0.
    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{self}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("stdout is not JSON ({error}):\n{self}"))
    }

    /// Whether either stream holds `text`.
    pub fn says(&self, text: &str) -> bool {
        self.stdout.contains(text) || self.stderr.contains(text)
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "exit code: {}\n--- stdout\n{}--- stderr\n{}",
            self.code, self.stdout, self.stderr
        )
    }
}
