//! `connect --shell`, under real shells.

use std::os::unix::fs::symlink;

use crate::support::{Pane, Sandbox, Tmux};

/// With their startup files.
const SHELLS: [(&str, &str); 3] = [
    ("bash", if cfg!(target_os = "macos") { ".bash_profile" } else { ".bashrc" }),
    ("zsh", ".zshrc"),
    ("fish", ".config/fish/config.fish"),
];

fn with_shell(shell: &str) -> Sandbox {
    let mut sandbox = Sandbox::new();
    let program = which::which_global(shell).expect("scripts/test installs the shells");
    sandbox.set_env("SHELL", program);
    let agent = r#"printf '%s|' "${TENTER_PANE_ID:+relayed}" "$@" >>"$HOME/started"; exit 7"#;
    sandbox.script(sandbox.bin.join("pi"), agent);
    // Or fish would read all manual pages first.
    sandbox.write(sandbox.home.join(".local/share/fish/generated_completions/none"), "");
    sandbox
}

fn open(sandbox: &Sandbox) -> Pane {
    let (pane, shell) = (Tmux::start(sandbox).new_window(), &sandbox.variables()["SHELL"]);
    let flag = if cfg!(target_os = "macos") { "-l" } else { "-i" };
    pane.enter(&format!("unset TMUX TMUX_PANE; exec {} {flag}", shell.display()));
    pane
}

/// What the agent has noted, and its exit code.
#[track_caller]
fn typing(sandbox: &Sandbox, pane: &Pane, line: &str) -> String {
    let is_fish = sandbox.variables()["SHELL"].to_str().unwrap().ends_with("fish");
    let (code, started) = (if is_fish { "$status" } else { "$?" }, sandbox.home.join("started"));
    sandbox.write(&started, "");
    pane.enter(&format!("{line}; echo {code} >>~/started"));
    pane.wait_for("its end", || sandbox.read(&started).ends_with('\n'));
    sandbox.read(started).trim().to_owned()
}

#[test]
fn a_typed_agent_has_the_relay_whatever_the_startup_file_holds_and_that_comes_back() {
    for (shell, file) in SHELLS {
        let sandbox = with_shell(shell);
        let text = "# -*- mode: sh -*-\nalias pi='pi --from-alias'\nreturn\n# no line end";
        let (real, link) = (sandbox.write("dotfiles/rc", text), sandbox.home.join(file));
        std::fs::create_dir_all(link.parent().unwrap()).unwrap();
        symlink(&real, &link).unwrap();
        let text = if shell == "fish" { "set fish_greeting\nreturn" } else { text };
        sandbox.write(&real, text);

        sandbox.tenter(&["connect", "pi", "--shell"]).ok().matches_snapshot();
        sandbox.tenter(&["connect", "--shell"]).ok().matches_snapshot();
        let (pane, alias) = (open(&sandbox), if shell == "fish" { "" } else { "--from-alias|" });
        let typed = typing(&sandbox, &pane, "pi -- 'a b' '' --help --strict");
        assert_eq!(typed, format!("relayed|{alias}--|a b||--help|--strict|7"), "{shell}");
        assert_eq!(typing(&sandbox, &pane, "command pi"), "|7", "{shell}");

        sandbox.tenter(&["disconnect"]).ok().matches_snapshot();
        assert!(link.is_symlink() && sandbox.read(&real) == text, "{}", sandbox.read(&real));
        assert!(!sandbox.home.join(".config/fish/conf.d/tenter.fish").exists());
    }
}

#[test]
fn the_agent_starts_once_tenter_is_gone_in_an_open_terminal_and_a_new_one() {
    for (shell, _) in SHELLS {
        let sandbox = with_shell(shell);
        sandbox.tenter(&["connect", "pi", "--shell"]).ok();
        let pane = open(&sandbox);
        assert_eq!(typing(&sandbox, &pane, "pi"), "relayed|7", "{shell}");
        std::fs::remove_file(sandbox.bin.join("tenter")).unwrap();
        for pane in [pane, open(&sandbox)] {
            assert_eq!(typing(&sandbox, &pane, "pi a"), "|a|7", "{shell}");
            assert!(!pane.screen().contains("bin/tenter"), "{}", pane.screen());
        }
    }
}

#[test]
fn a_suspended_agent_keeps_its_exit_code_and_in_zsh_its_name() {
    // Fish keeps no program's.
    for (shell, file) in &SHELLS[..2] {
        let sandbox = with_shell(shell);
        let agent = r#"echo "${TENTER_PANE_ID:+relayed} $*."; read -r _; exit 7"#;
        sandbox.script(sandbox.bin.join("pi"), agent);
        sandbox.write(sandbox.home.join(file), "alias pi='pi --from-alias'\nset -u\n");
        sandbox.tenter(&["connect", "pi", "--shell"]).ok();
        let pane = open(&sandbox);
        pane.enter("pi 'a b'");
        pane.wait_for_text("relayed --from-alias a b.");
        pane.keys(&["C-z"]);
        pane.wait_for_text(if *shell == "zsh" { "suspended  pi --from-alias" } else { "Stopped" });
        pane.enter("echo resuming$?; fg; echo ended $?; typeset -f pi >~/function; echo over$?");
        pane.wait_for("the shell", || pane.screen().lines().any(|it| it.starts_with("resuming")));
        pane.enter("");
        pane.wait_for_text("over0");
        assert!(pane.screen().contains("ended 7"), "{}", pane.screen());
    }
}

#[test]
fn zsh_s_own_folder_is_found_and_a_function_of_the_user_s_stays() {
    let mut sandbox = with_shell("zsh");
    sandbox.write(sandbox.home.join(".zshenv"), "echo hello; ZDOTDIR=~/zsh; pi() { return 5; }");
    sandbox.tenter(&["connect", "pi", "--shell"]).ok();
    assert!(sandbox.read(sandbox.home.join("zsh/.zshrc")).contains("shell-functions"));
    assert_eq!(typing(&sandbox, &open(&sandbox), "pi"), "5");

    sandbox.set_env("SHELL", "/bin/csh");
    sandbox.tenter(&["connect", "pi", "--shell"]).exits(1).matches_snapshot();
    sandbox.tenter(&["disconnect", "--shell"]).ok();
    assert!(!sandbox.home.join("zsh").exists() && !sandbox.home.join(".zshrc").exists());
    sandbox.tenter(&["connect", "pi"]).ok().matches_snapshot();
}

#[test]
fn a_startup_file_comes_back_however_it_was_saved() {
    let (shell, file) = SHELLS[0];
    let sandbox = with_shell(shell);
    let file = sandbox.home.join(file);
    for text in [&b""[..], b"# one line", b"# caf\xe9\n\xff", b"a\r\nb\r\n", b"\xef\xbb\xbfa\n"] {
        sandbox.write(&file, text);
        for _ in 0..2 {
            sandbox.tenter(&["connect", "pi", "--shell"]).ok();
            assert_eq!(sandbox.read(&file).matches("shell-functions").count(), 1);
        }
        sandbox.tenter(&["disconnect", "--shell"]).ok();
        assert_eq!(std::fs::read(&file).unwrap(), text);
    }
}
