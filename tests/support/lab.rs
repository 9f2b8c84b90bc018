//! A sandbox with real agents in it: a network of only a loopback, and the scripted model on that.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};
use std::path::PathBuf;

use serde_json::Value;

use super::agent::{Agent, Extras};
use super::sandbox::{Output, Run, Running, Sandbox, lab_folder, repository, wait_for};
use super::tmux::{Pane, Tmux};
use super::ui::Ui;

pub struct Lab {
    /// The agent that the short forms act on. [`Lab::launch_of`] starts others beside it.
    pub agent: Agent,
    sandbox: Sandbox,
    /// The process that holds the network namespace, then the model. Reaped on drop.
    helpers: RefCell<Vec<Running>>,
    port: OnceCell<u16>,
    tmux: OnceCell<Tmux>,
    expects_unguarded: Cell<bool>,
    /// Of its agent, in place of the pinned one.
    version: Option<&'static str>,
}

impl Lab {
    pub fn new(agent: Agent) -> Self {
        let mut sandbox = Sandbox::new();
        let network = enter_own_network(&mut sandbox);
        let lab = Self {
            agent,
            sandbox,
            helpers: vec![network].into(),
            port: OnceCell::new(),
            tmux: OnceCell::new(),
            expects_unguarded: Cell::new(false),
            version: None,
        };
        lab.install(agent);
        lab
    }

    /// A lab in which `tenter connect AGENT` has been run.
    pub fn connected(agent: Agent) -> Self {
        let lab = Self::new(agent);
        lab.tenter(&["connect", agent.name()]).ok();
        lab
    }

    /// Changes to one of the `older` versions of `tests/lab/install.sh`, or back to the pinned.
    pub fn with_version(mut self, version: Option<&'static str>) -> Self {
        self.version = version;
        self.install(self.agent);
        self
    }

    /// Lets the daemon start by itself. Call it before the first launch.
    pub fn with_daemon(mut self) -> Self {
        self.unset_env("TENTER_DAEMON");
        self
    }

    /// Any other test fails at its end if one of its sessions has shown a sign of being unguarded.
    pub fn expect_unguarded(&self) {
        self.expects_unguarded.set(true);
    }

    /// The journal has the signs that were withdrawn, and the records those of sessions without a
    /// status.
    fn assert_no_false_alarm(&self) {
        let moved = self.variables().get("XDG_STATE_HOME").map(PathBuf::from);
        let state = moved.unwrap_or_else(|| self.home.join(".local/state")).join("tenter");
        let files = ["journal", "records"].map(|folder| std::fs::read_dir(state.join(folder)));
        for file in files.into_iter().flatten().flatten().flatten() {
            let text = std::fs::read_to_string(file.path()).unwrap_or_default();
            for line in text.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()) {
                let signs = [&line["row"]["unguarded"], &line["state"]["watch"]["sign"]];
                assert!(signs.iter().all(|sign| sign.is_null()), "a false alarm: {signs:?}");
            }
        }
    }

    /// Puts an agent on the sandbox's `PATH`, with the runtime that it needs.
    pub fn install(&self, agent: Agent) {
        let needs = agent.facts().needs;
        for name in needs.iter().copied().filter(|name| *name != "rg").chain([agent.name()]) {
            let version = self.version.filter(|_| name == self.agent.name());
            let file = version.map_or_else(|| name.to_owned(), |it| format!("{name}@{it}"));
            let program = lab_folder().join("bin").join(file);
            assert!(
                program.exists(),
                "{} is missing: run scripts/test, or set TENTER_LAB",
                program.display()
            );
            let _ = std::fs::remove_file(self.bin.join(name));
            self.link(name, program);
        }
        // They would download ripgrep. Codex comes with one.
        if needs.contains(&"rg") && !self.bin.join("rg").exists() {
            let pattern =
                lab_folder().join("pkg/codex/node_modules/@openai/codex-*/vendor/*/codex-path/rg");
            let found = glob::glob(pattern.to_str().unwrap()).unwrap().next();
            self.link("rg", found.expect("Codex is installed in the lab").unwrap());
        }
    }

    /// Gives the agent the MCP server `lab`. Call it before connecting.
    pub fn add_mcp_server(&self) {
        let server = repository("tests/lab/mock/mcp.py");
        let body =
            format!("exec python3 '{}' '{}/mcp-calls'", server.display(), self.root.display());
        let command = self.script(self.root.join("mcp-server"), &body);
        let (file, entry) = self.agent.facts().mcp;
        let file = self.home.join(file);
        self.write(
            &file,
            self.read(&file) + &entry.replace("{command}", command.to_str().unwrap()),
        );
    }

    /// The text of each call that reached the MCP server.
    pub fn mcp_calls(&self) -> Vec<String> {
        self.lines(self.root.join("mcp-calls"))
    }

    /// The lab's tmux server, started on first use.
    pub fn tmux(&self) -> &Tmux {
        self.tmux.get_or_init(|| Tmux::start(&self.sandbox))
    }

    /// What every pane shows, for the message of a failed test.
    pub fn screens(&self) -> String {
        let Some(tmux) = self.tmux.get() else { return String::new() };
        let panes = tmux.run(&["list-panes", "-a", "-F", "#{pane_id}"]);
        panes.lines().map(|pane| tmux.run(&["capture-pane", "-p", "-t", pane]) + "\n").collect()
    }

    pub fn launch(&self) -> Launch<'_> {
        self.launch_of(self.agent)
    }

    pub fn launch_of(&self, agent: Agent) -> Launch<'_> {
        self.install(agent);
        Launch {
            lab: self,
            agent,
            mode: agent.facts().unattended,
            args: vec![],
            variables: BTreeMap::new(),
            folder: self.project.clone(),
            reviewed: true,
        }
    }

    /// One turn without a UI, with tools allowed.
    #[track_caller]
    pub fn headless(&self, prompt: &str) -> Output {
        self.launch().headless(prompt)
    }

    /// The agent's UI, ready for a prompt, with tools allowed.
    #[track_caller]
    pub fn open(&self) -> Ui {
        self.launch().open()
    }

    /// The body of each request that a model has got, oldest first.
    pub fn requests(&self) -> Vec<Value> {
        self.read(self.request_log())
            .lines()
            .filter_map(|line| serde_json::from_str(line).ok())
            .collect()
    }

    /// Whether any request holds `text`, which must need no escaping in JSON.
    pub fn model_saw(&self, text: &str) -> bool {
        self.read(self.request_log()).contains(text)
    }

    fn request_log(&self) -> PathBuf {
        self.root.join("requests.jsonl")
    }

    /// The port of the scripted model, which is started on first use.
    pub fn port(&self) -> u16 {
        *self.port.get_or_init(|| {
            let model =
                self.command(env!("CARGO_BIN_EXE_tenter")).args([tenter::model::COMMAND, "8111"]);
            let model = model.arg(self.request_log()).spawn();
            wait_for("the model", || model.stdout().contains("listening"));
            self.helpers.borrow_mut().push(model);
            8111
        })
    }
}

/// Makes every later command of the sandbox start in a network namespace with only a loopback.
pub fn enter_own_network(sandbox: &mut Sandbox) -> Running {
    let is_root = rustix::process::geteuid().is_root();
    let hold = "ip link set lo up && echo up && exec sleep 86400; echo failed";
    let unshare = sandbox.command("unshare").arg(if is_root { "-n" } else { "-rn" });
    let mut holder = unshare.args(["sh", "-c", hold]).spawn();
    wait_for("a network namespace", || {
        !holder.stdout().is_empty() || holder.child.try_wait().unwrap().is_some()
    });
    assert!(holder.stdout() == "up\n", "the lab needs `unshare -rn` and `ip`:\n{}", holder.wait());
    let user = if is_root { "" } else { "--user --preserve-credentials" };
    let prefix = format!("nsenter --target {} --net {user} --", holder.child.id());
    sandbox.start_commands_through(prefix.split_whitespace().map(str::to_owned).collect());
    holder
}

impl Deref for Lab {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl DerefMut for Lab {
    fn deref_mut(&mut self) -> &mut Sandbox {
        &mut self.sandbox
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        for helper in self.helpers.get_mut() {
            let _ = helper.child.kill();
            let _ = helper.child.wait();
        }
        if !self.expects_unguarded.get() && !std::thread::panicking() {
            self.assert_no_false_alarm();
        }
    }
}

/// One start of an agent.
#[must_use]
pub struct Launch<'a> {
    lab: &'a Lab,
    agent: Agent,
    mode: &'static [&'static str],
    args: Vec<String>,
    variables: BTreeMap<String, String>,
    folder: PathBuf,
    reviewed: bool,
}

impl Launch<'_> {
    pub fn args(mut self, args: &[&str]) -> Self {
        self.args.extend(args.iter().map(|&arg| arg.to_owned()));
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.variables.insert(name.to_owned(), value.to_owned());
        self
    }

    pub fn with(self, Extras(flags, variables): Extras) -> Self {
        let root = self.lab.root.display().to_string();
        variables.iter().fold(self.args(flags), |launch, (name, value)| {
            launch.env(name, &value.replace("{root}", &root))
        })
    }

    pub fn resuming(self, session: &str) -> Self {
        let words = tenter::agents::find(self.agent.name()).unwrap().resume;
        self.args(words).args(&[session])
    }

    /// The folder to start in, seen from the project.
    pub fn cwd(mut self, folder: &str) -> Self {
        self.folder = self.lab.path(folder);
        self
    }

    /// Starts it as `tenter run AGENT ARGS`.
    pub fn through_run(self) -> Self {
        self.env("LAB_WRAP", "tenter run")
    }

    /// Switches on its approval dialog; see [`Agent::prompt_needing_approval`].
    pub fn asking(mut self) -> Self {
        self.mode = &[];
        let Some(permission) = &self.agent.facts().permission else { return self };
        self.mode = permission.flags;
        permission.variables.iter().fold(self, |launch, (name, value)| launch.env(name, value))
    }

    /// Leaves the agent's question about trusting the folder unanswered.
    pub fn untrusted(self) -> Self {
        self.env("LAB_TRUST", "0")
    }

    /// Leaves Codex's review of hooks in force, which the lab otherwise bypasses.
    pub fn unreviewed(mut self) -> Self {
        self.reviewed = false;
        self
    }

    /// The words of a command that starts it with `last` as its last arguments.
    pub fn words(&self, last: &[&str]) -> Vec<String> {
        let facts = self.agent.facts();
        let names = self.lab.variables().keys().chain(self.variables.keys());
        let passed: Vec<_> =
            names.map(String::as_str).filter(|name| !name.starts_with("LAB_")).collect();
        let mut words = vec![
            "env".to_owned(),
            format!("--chdir={}", self.folder.display()),
            format!("LAB_BIN={}", self.lab.bin.display()),
            format!("LAB_PASS={}", passed.join(" ")),
        ];
        words.extend(self.variables.iter().map(|(name, value)| format!("{name}={value}")));
        words
            .push(repository(&format!("tests/lab/agents/{}.sh", facts.name)).display().to_string());
        words.extend([self.lab.home.display().to_string(), self.lab.port().to_string()]);
        let (subcommand, last) = match last {
            [word @ ("exec" | "run" | "chat"), rest @ ..] => (Some(*word), rest),
            _ => (None, last),
        };
        let bypass = (self.agent == Agent::Codex && self.reviewed)
            .then_some("--dangerously-bypass-hook-trust");
        let flags =
            self.mode.iter().copied().chain(bypass).chain(self.args.iter().map(String::as_str));
        words.extend(
            subcommand.into_iter().chain(flags).chain(last.iter().copied()).map(str::to_owned),
        );
        words
    }

    /// The agent with these last arguments, outside tmux.
    pub fn command(&self, last: &[&str]) -> Run {
        let words = self.words(last);
        self.lab.command(&words[0]).args(&words[1..])
    }

    #[track_caller]
    pub fn headless(self, prompt: &str) -> Output {
        // Where the end of a turn has a gate, `kimi -p` is refused without `tenter run`.
        let gates = format!("{}/**/agent_complete/sync-*", self.lab.root.display());
        let needs_run = self.agent == Agent::Kimi
            && self.lab.version.is_none()
            && !self.variables.contains_key("LAB_WRAP")
            && glob::glob(&gates).unwrap().next().is_some();
        let launch = if needs_run { self.through_run() } else { self };
        let output = launch.command(&[launch.agent.facts().headless, &[prompt]].concat()).run();
        if launch.agent == Agent::Kimi {
            let is_reported = || launch.lab.processes_running(" await-exit ").is_empty();
            wait_for("the end of its turn to be reported", is_reported);
        }
        output
    }

    /// Opens its UI in a new window and waits until it takes a prompt.
    #[track_caller]
    pub fn open(self) -> Ui {
        let ui = self.start();
        ui.wait_until_ready();
        ui
    }

    /// Opens its UI in a new window without waiting.
    pub fn start(self) -> Ui {
        let pane = self.lab.tmux().new_window();
        self.start_in(pane)
    }

    /// Starts it from the shell in `pane`, by a short line that leaves no stray text on the screen.
    pub fn start_in(self, pane: Pane) -> Ui {
        let line = shlex::try_join(self.words(&[]).iter().map(String::as_str)).unwrap();
        let script = self
            .lab
            .write(self.lab.root.join(format!("start{}", pane.id)), format!("exec {line}\n"));
        pane.enter(&format!("clear; sh {}", script.display()));
        Ui::new(self.agent, pane)
    }
}
