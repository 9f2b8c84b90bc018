//! What holds for every command: help, the reference, colour and pipes.

use std::fmt::Write;
use std::process::Stdio;

use crate::scene::{assert_has, until};
use crate::support::sandbox::repository;
use crate::support::{Sandbox, Tmux};

fn commands() -> Vec<clap::Command> {
    tenter::cli::definition()
        .get_subcommands()
        .filter(|command| !command.is_hide_set())
        .cloned()
        .collect()
}

#[test]
fn every_command_has_help_with_an_example_that_parses() {
    let sandbox = Sandbox::new();
    for command in commands() {
        let name = command.get_name();
        let help = sandbox.tenter(&[name, "--help"]).ok().saying(&["Usage:", "Example"]).stdout;
        let examples = help.split_once("Example").unwrap().1;
        let start = examples
            .find(&format!("tenter {name}"))
            .unwrap_or_else(|| panic!("no example of {name}"));
        let words =
            shlex::split(examples[start..].lines().next().unwrap().trim_end_matches(')')).unwrap();
        let own = words
            .iter()
            .take_while(|word| !["<", ">", ">>", "|", "&&", "||"].contains(&word.as_str()));
        tenter::cli::definition()
            .try_get_matches_from(own)
            .unwrap_or_else(|error| panic!("{words:?}: {error}"));
    }
}

#[test]
fn the_overview_has_every_command_once() {
    let help = Sandbox::new().tenter(&["--help"]).ok().stdout;
    let (daily, others) = help.split_once("More commands:").unwrap();
    let [daily, others] =
        [daily, others].map(|part| part.lines().filter_map(|it| it.strip_prefix("  ")));
    let daily = daily.filter_map(|line| line.split(' ').next());
    let mut listed: Vec<&str> =
        daily.chain(others.flat_map(|it| it.split_whitespace().skip(1))).collect();
    listed.sort_unstable();
    let mut all: Vec<String> =
        commands().iter().map(|command| command.get_name().to_owned()).collect();
    all.sort();
    assert_eq!(listed, all);
}

fn reference() -> String {
    let mut page = "# Commands\n\n<!-- Generated from the definitions: UPDATE_DOCS=1 cargo test \
        --test cli reference -->\n\nA command exits with 0 if all is well, 1 if it is blocked or \
        fails, and 2 for wrong usage. The [README](../README.md) and `tenter --help` give an \
        overview.\n"
        .to_owned();
    for command in commands() {
        let name = command.get_name().to_owned();
        let about = command.get_long_about().or(command.get_about()).unwrap().to_string();
        let bare =
            command.bin_name(format!("tenter {name}")).disable_help_flag(true).term_width(100);
        let help = bare
            .help_template("{usage-heading} {usage}\n\n{all-args}{after-help}")
            .render_help()
            .to_string();
        let lines: Vec<&str> = help.trim().lines().map(str::trim_end).collect();
        let help = lines.join("\n").replace("\n\n\n\n", "\n\n").replace("\n\n\n", "\n\n");
        write!(page, "\n## {name}\n\n{about}\n\n```text\n{help}\n```\n").unwrap();
    }
    page
}

#[test]
#[expect(clippy::disallowed_methods, reason = "a switch for whoever runs the test")]
fn the_command_reference_comes_from_the_definitions() {
    let path = repository("docs/commands.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, reference()).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == reference(),
        "docs/commands.md is out of date; run `UPDATE_DOCS=1 cargo test --test cli reference`"
    );
}

#[test]
fn man_pages_and_completions_cover_every_command() {
    let sandbox = Sandbox::new();
    sandbox.tenter(&["completions", "--man", "man"]).ok();
    let scripts =
        ["bash", "zsh", "fish"].map(|shell| sandbox.tenter(&["completions", shell]).ok().stdout);
    for command in commands() {
        assert_has(
            &sandbox.read(format!("man/tenter-{}.1", command.get_name())),
            &[".SH SYNOPSIS"],
        );
        assert!(scripts.iter().all(|script| script.contains(command.get_name())));
    }
    let complete = "eval \"$(tenter completions bash)\"; COMP_WORDS=(tenter disc) COMP_CWORD=1; \
        _tenter tenter disc tenter; echo $COMPREPLY";
    assert_eq!(sandbox.command("bash").args(["-c", complete]).run().stdout, "disconnect\n");
}

#[test]
fn wrong_usage_exits_with_2_and_says_what_to_do() {
    let sandbox = Sandbox::with_live_tree();
    let deep = "[".repeat(200);
    for args in [
        &["lst"][..],
        &["emit"],
        &["emit", "../x"],
        &["emit", "all"],
        &["test", "logs"],
        &["list", "--event", "a/b"],
        &["install", "tool_use/../..", "x"],
        &["emit", "x", "--data", "{a:1}"],
        &["test", "x", "--data", ""],
        &["emit", "x", "--data", &deep],
        &["test", "compact", "--command", "ls"],
        &["connect", "codx"],
        &["events", "--agent", "x"],
        &["run", "vim"],
        &["disconnect", "--purge", "claude"],
        &["get", "tool"],
        &["reply", "--allow"],
        &["reply"],
    ] {
        assert_eq!(sandbox.tenter(args).exits(2).matches_snapshot().stdout, "");
    }
}

#[test]
fn a_failure_exits_with_1_and_names_its_mend() {
    let sandbox = Sandbox::new();
    for args in [
        &["trust"][..],
        &["install", "tool_use", "gone.sh"],
        &["disable", "gone.sh"],
        &["test", "tool_use", "gone.sh"],
        &["why", "nobody"],
        &["connect"],
        &["run", "codex"],
    ] {
        sandbox.tenter(args).exits(1).matches_snapshot();
    }
}

#[test]
fn colour_shows_on_a_terminal_only() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_use/sync-a.sh", "exit 1");
    for command in [
        "--help",
        "events",
        "list",
        "test tool_use",
        "emit tool_use",
        "logs",
        "why",
        "doctor",
        "enable x",
    ] {
        let output =
            sandbox.tenter_with(&command.split(' ').collect::<Vec<_>>()).env("TERM", "xterm").run();
        assert!(!output.says("\x1b") && output.says("e"), "{output}");
    }
    let pane = Tmux::start(&sandbox).new_window();
    for (prefix, is_coloured) in [("", true), ("NO_COLOR=1", false)] {
        pane.enter(&format!(
            "clear; {prefix} tenter list; echo shown-$(({}))",
            u8::from(is_coloured)
        ));
        pane.wait_for("the list", || {
            pane.screen().contains(&format!("shown-{}", u8::from(is_coloured)))
        });
        assert_eq!(
            pane.tmux.run(&["capture-pane", "-e", "-p", "-t", &pane.id]).contains("\x1b[32m"),
            is_coloured
        );
    }
}

#[test]
fn a_closed_pipe_is_success_but_hides_no_block() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("tool_use/sync-a.sh", "tenter reply --context words; exit 1");
    for (args, code) in
        [(&["events"][..], 0), (&["emit", "tool_use"], 1), (&["test", "tool_use"], 1)]
    {
        let (_, writer) = std::io::pipe().unwrap();
        let status =
            sandbox.tenter_with(args).into_command().stdout(writer).stderr(Stdio::null()).status();
        assert_eq!(status.unwrap().code(), Some(code), "{args:?}");
    }
}

#[test]
fn a_silent_command_shows_its_progress_on_a_terminal_and_leaves_no_trace_of_it() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("deploy/sync-slow.sh", &format!("{}; echo no >&2; exit 1", until("go")));
    let pane = Tmux::start(&sandbox).new_window();
    pane.enter("clear; tenter emit deploy");
    pane.wait_for_text("Running the scripts… ");
    sandbox.write(sandbox.home.join("go"), "");
    pane.wait_for_text("blocked:");
    assert_eq!(pane.screen().lines().next(), Some("blocked: sync-slow.sh: no"));
}

#[test]
fn no_word_is_broken_on_a_terminal_of_80_columns() {
    let sandbox = Sandbox::new();
    sandbox.tenter(&["connect", "claude", "--guards"]).ok();
    sandbox.before_command("git push --force origin a-branch-with-a-rather-long-name");
    let pane = Tmux::start(&sandbox).new_window();
    pane.resize(80, 24);
    for command in [
        "status",
        "list",
        "events",
        "events --agent codex",
        "recipe list",
        "history --sessions",
        "test tool_use --command 'git push -f'",
        "send s1 hello",
    ] {
        pane.enter(&format!("clear; tenter {command}; echo \"end of\" {}", command.len()));
        pane.wait_for_text(&format!("end of {}", command.len()));
        // This joins the lines that the terminal has broken.
        let screen = pane.tmux.run(&["capture-pane", "-p", "-J", "-t", &pane.id]);
        assert!(screen.lines().all(|line| line.trim_end().chars().count() <= 80), "{screen}");
    }
}
