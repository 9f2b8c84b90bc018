//! `jump` outside tmux. A pane of tmux only plays the terminal here.

use crate::support::tmux::SHELL_PROMPT;
use crate::support::{Pane, Sandbox, Tmux};

const AGENT: &str = r"printf '\033]7501;state=done\033\\'; trap 'echo size $(stty size)' WINCH
    echo started; while :; do read -r line && echo got $line; [ x$line != xquit ] || exit; done";

fn outside_tmux(tmux: &Tmux, line: &str) -> Pane {
    let pane = tmux.new_window();
    pane.enter(&format!("unset TMUX TMUX_PANE; clear; {line}"));
    pane
}

fn with_agent() -> (Sandbox, Tmux, Pane) {
    let sandbox = Sandbox::new();
    sandbox.script(sandbox.bin.join("pi"), AGENT);
    let tmux = Tmux::start(&sandbox);
    let pane = outside_tmux(&tmux, "TAB='$(touch ran) 7' tenter run pi");
    pane.wait_for_text("started");
    sandbox.statuses().try_wait(|rows| rows.len() == 1).unwrap();
    (sandbox, tmux, pane)
}

#[test]
fn where_no_row_fits_it_attaches_at_a_size_that_fits_both() {
    let (sandbox, tmux, agent) = with_agent();
    sandbox.tenter(&["jump"]).exits(1).matches_snapshot();
    let visitor = tmux.new_window();
    visitor.resize(60, 12);
    visitor.enter("stty -g >before; tenter jump; stty -g >after; echo left$?");
    visitor.wait_for_text("Ctrl-] leaves pi in project");
    visitor.wait_for_text("size 11 60");
    visitor.enter("hello");
    visitor.wait_for_text("got hello");
    agent.wait_for_text("got hello");
    visitor.keys(&["C-]"]);
    visitor.wait_for_text("left0");
    agent.wait_for_text("size 30 100");
    assert_eq!(sandbox.read("after"), sandbox.read("before"));

    visitor.enter("clear; tenter jump --attach project");
    visitor.wait_for_text("got hello");
    visitor.enter("quit");
    visitor.wait_for("the shell", || visitor.screen() == SHELL_PROMPT);
}

#[test]
fn a_row_of_the_user_s_gets_the_tab_s_variables_as_text() {
    let (sandbox, _tmux, agent) = with_agent();
    let show = sandbox.script("show", r#"printf '%s|' "$@" >"$HOME/shown""#);
    let row = |blanks: &str| {
        let show = format!("show = ['{}', {blanks}]", show.display());
        let row =
            format!("[[terminal]]\nname = 'Mine'\nprograms = ['tmux']\n{show}\nhint = 'set it'");
        sandbox.write(sandbox.home.join(".config/tenter/terminals.toml"), row);
    };
    row("'--tab={TAB}', '{TTY}'");
    sandbox.tenter(&["jump"]).ok();
    let shown = format!("--tab=$(touch ran) 7|{}|", agent.format("#{pane_tty}"));
    assert_eq!(sandbox.read(sandbox.home.join("shown")), shown);
    row("'{UNSET}'");
    sandbox.tenter(&["jump"]).exits(1).matches_snapshot();
    row("nonsense");
    sandbox.tenter(&["jump", "project"]).exits(1).matches_snapshot();
}
