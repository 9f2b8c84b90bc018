//! Every command and the board, at a usual size and at ten times that.

use std::collections::BTreeMap;
use std::time::Duration;

use itertools::Itertools;
use serde_json::json;

use super::race::{Race, median, time, verdict};
use super::stage::{Project, home_for, shell, start_daemon};
use super::{board, checkpoints, history};
use crate::support::{Sandbox, Tmux, wait_for};

const ROUNDS: usize = 11;
/// Each round runs them in this order, so each finds what it needs and the last leaves all as it
/// was. `S` is the session of the large project, and `T` is a stand-in for an agent in tmux.
const COMMANDS: &str = "; --help; status; status --json; status --format tmux; why S; \
    wait S --for needs-input; answer; allow S; history -n 50; history --blocked; \
    history --sessions; history --turns -n 25; history --summary; logs; list; events; doctor; \
    test; test tool_use --command 'git push'; emit deploy; replay guard-commands; diff S; \
    undo S --yes; undo S --yes --redo; checkpoint; init; trust --yes; \
    rule no-npm --block --runs npm --force; disable no-npm; enable no-npm; \
    install deploy ../note.sh --force; recipe list; recipe add lint; recipe update --yes; \
    untrust; trust --live --yes; import claude --dry-run; connect claude codex; \
    disconnect claude codex; off; on; send T hello; callback set --session T --after 9h hello; \
    callback list; jump T; notify --session pane --status running; \
    session-ref --session pane --agent-session x; resume ended --print; daemon status; \
    completions zsh; demo";
const TOY: &str = "screen = [{ look = 'working', matches = '^working\\z' }, \
    { look = 'idle', matches = '^toy>.*\\z' }]\nempty_input = [{ matches = '^toy>\\z' }]";

fn send(sandbox: &Sandbox, session: &str, folder: &str, recording: &str) {
    let mut message = sandbox.payload("claude", recording);
    (message["session_id"], message["cwd"]) = (json!(session), json!(sandbox.path(folder)));
    sandbox.hook("claude", &message).ok();
}

/// A turn that changes some files, and in which a call is blocked.
fn take_a_turn(project: &Project, times: usize, round: usize) {
    let sandbox = project.sandbox;
    send(sandbox, "S", "large", "UserPromptSubmit");
    send(sandbox, "S", "large", "PreToolUse-Bash");
    let files = (0..5 * times).map(|number| checkpoints::name_of(number * 97)).join(" ");
    shell(sandbox, "large", &format!("for file in {files}; do echo more >>$file; done"));
    send(sandbox, "S", "large", "PostToolUse-Bash");
    // `allow` has let the last round's command through.
    let push = format!("git push --force origin b{round}");
    let call = json!({"hook_event_name": "PreToolUse", "session_id": "S", "tool_name": "Bash",
        "cwd": sandbox.path("large"), "tool_input": {"command": push}});
    assert!(sandbox.hook("claude", &call).says("deny"));
    send(sandbox, "S", "large", "Stop");
}

/// They work, ask or have finished.
fn add_sessions(sandbox: &Sandbox, count: usize, folders: usize) {
    for number in 0..count {
        let folder = format!("../project-{}", number % folders);
        sandbox.stage_branch(&folder[3..], "main");
        let last = ["PreToolUse-Bash", "PermissionRequest-Bash", "Stop"][number % 3];
        for name in ["UserPromptSubmit", last] {
            send(sandbox, &format!("session-{number}"), &folder, name);
        }
    }
}

fn set_up(sandbox: &Sandbox, times: usize) -> Project<'_> {
    let project = checkpoints::repository(sandbox, 2000 * times);
    shell(sandbox, "", "tenter recipe add --user guard-commands guard-services protect-secrets");
    project.scripts(".tenter/hooks/tool_use/sync-", 3 * times);
    sandbox.script("note.sh", "exit 0");
    history::fill(&project, 10_000 * times as u64);
    let config = sandbox.home.join(".config/tenter/config.toml");
    sandbox.write(&config, sandbox.read(&config) + "\n[alerts]\nchannel = 'none'\n");
    add_sessions(sandbox, 20 * times, 20 * times);
    for name in ["UserPromptSubmit", "SessionEnd-other"] {
        send(sandbox, "ended", "large", name);
    }
    sandbox.write(sandbox.home.join(".config/tenter/agents/toy.toml"), TOY);
    sandbox.script(sandbox.bin.join("toy"), include_str!("../../../tests/cli/steering/toy.sh"));
    project
}

/// Each command's median, in milliseconds.
fn measure(times: usize) -> BTreeMap<String, f64> {
    let mut sandbox = home_for("STATIC");
    sandbox.set_env("TENTER_DAEMON", "0");
    let project = set_up(&sandbox, times);
    shell(&sandbox, "", "tenter daemon run --linger 3600 >/dev/null 2>&1 &");
    wait_for("the daemon", || sandbox.tenter(&["daemon", "status"]).code == 0);
    let tmux = Tmux::start(&sandbox);
    let _client = tmux.attach(&sandbox);
    let toy = tmux.new_window();
    toy.enter("tenter notify --status needs-input; toy");
    toy.wait_for_text("toy>");

    let mut all = BTreeMap::<String, Vec<Duration>>::new();
    for round in 0..ROUNDS {
        take_a_turn(&project, times, round);
        let mut note = |name: &str, took| all.entry(name.to_owned()).or_default().push(took);
        for line in COMMANDS.split("; ") {
            let words = shlex::split(&line.replace(" T", &format!(" {}", toy.id))).unwrap();
            let words = words.iter().map(String::as_str).collect_vec();
            let mut command = project.command(sandbox.bin.join("tenter"), &words);
            note(line, time(command.env_remove("TENTER_DAEMON"), "").0);
        }
        note("true", time(&mut project.command("/bin/true", &[]), "").0);
        let [frame, key] = board::first_frame_and_key(project.command("tenter", &["board"]));
        note("board", frame);
        note("a key", key);
        let callback = sandbox.callbacks()[0]["id"].as_str().unwrap().to_owned();
        sandbox.tenter(&["callback", "cancel", &callback]).ok();
    }
    let in_ms = |times: Vec<Duration>| times.iter().map(|it| it.as_secs_f64() * 1e3).collect();
    all.into_iter().map(|(name, times)| (name, median(in_ms(times)))).collect()
}

fn json_against_table(folders: usize, with_trees: bool) -> f64 {
    let sandbox = home_for("STATIC");
    start_daemon(&sandbox);
    shell(&sandbox, "", "tenter recipe add --user guard-commands guard-services protect-secrets");
    add_sessions(&sandbox, 200, folders);
    for number in (0..folders).filter(|_| with_trees) {
        shell(&sandbox, &format!("../project-{number}"), "tenter rule npm --block --runs npm");
    }
    let mut race = Race::default();
    for words in [&["status"][..], &["status", "--json"]] {
        race.enter(&words.join(" "), sandbox.tenter_with(words).into_command(), [String::new()]);
    }
    let ms = race.run(100);
    ms["status --json"] / ms["status"]
}

pub fn report() {
    let [usual, large] = [1, 10].map(measure);
    println!("\nEvery command, in ms:\n\n| command | usual | ten times |\n|---|---|---|");
    for (name, ms) in large.iter().sorted_by(|a, b| b.1.total_cmp(a.1)) {
        println!("| `{name}` | {:.1} | {ms:.1} |", usual[name]);
    }
    println!("\n| 200 sessions | `status --json` in times `status` | target |\n|---|---|---|");
    for folders in [10, 200] {
        let ratio = json_against_table(folders, false);
        println!("| in {folders} repositories | {ratio:.2} | 1.3, {} |", verdict(ratio <= 1.3));
        let ratio = json_against_table(folders, true);
        let met = verdict(ratio <= 1.3);
        println!("| the same, each with a gate of its own | {ratio:.2} | 1.3, {met} |");
    }
}
