//! The buttons of a desktop notification, under dunst.
#![cfg(target_os = "linux")]

use super::{HOSTILE, HOSTILE_SHOWN, refusal};
use crate::status::alerts::desktop;
use crate::status::{Puppet, TURN, configure};
use crate::support::{Sandbox, Tmux, wait_for};

impl Sandbox {
    fn ask_dunst(&self, method: &str, args: &[&str]) -> String {
        let call = [
            "--print-reply=literal",
            "--dest=org.freedesktop.Notifications",
            "/org/freedesktop/Notifications",
            method,
        ];
        self.command("dbus-send").args(call).args(args).run().ok().stdout
    }

    #[track_caller]
    fn wait_for_notifications(&self, count: usize) {
        let property = ["string:org.dunstproject.cmd0", "string:displayedLength"];
        let shown = || self.ask_dunst("org.freedesktop.DBus.Properties.Get", &property);
        wait_for(&format!("{count} notifications"), || {
            shown().trim().ends_with(&format!(" {count}"))
        });
    }

    /// Returns the buttons that were offered.
    fn press(&self, button: &str) -> String {
        self.wait_for_notifications(1);
        self.write("press", button);
        self.ask_dunst("org.dunstproject.cmd0.ContextMenuCall", &[]);
        self.wait_for_notifications(0);
        self.read("buttons")
    }
}

#[test]
fn buttons_answer_a_request_and_go_with_it() {
    let mut sandbox = Sandbox::new().with_daemon().with_asks("[alerts]\ndelay = 0");
    let dunst = desktop(&mut sandbox);
    let (hook, _) = sandbox.hold("s1", HOSTILE);
    let buttons = sandbox.press("Allow");
    assert!(buttons.contains("#Allow") && buttons.contains("#Deny"), "{buttons}");
    assert_eq!(refusal(hook), None);
    let escaped = HOSTILE_SHOWN.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    assert!(dunst.stdout().contains(&escaped) && !sandbox.exists("ran"), "{}", dunst.stdout());

    // What does not fit is not approved from here.
    let (hook, _) = sandbox.hold("s1", &format!("echo {}; deploy", "x".repeat(400)));
    assert!(!sandbox.press("Deny").contains("#Allow"));
    assert!(refusal(hook).unwrap().contains("The user declined"));

    let (_hook, request) = sandbox.hold("s1", "elsewhere");
    sandbox.wait_for_notifications(1);
    sandbox.answer(&request, "no").ok();
    sandbox.wait_for_notifications(0);
}

#[test]
fn a_click_goes_to_the_session() {
    let mut sandbox = Sandbox::new().with_daemon();
    configure(&sandbox, "[alerts]\ndelay = 0");
    let _dunst = desktop(&mut sandbox);
    let tmux = Tmux::start(&sandbox);
    let (terminal, puppet) = (tmux.attach(&sandbox), Puppet::start(&sandbox, &tmux, "claude"));
    puppet.send(&TURN);
    sandbox.wait_for_notifications(1);
    sandbox.ask_dunst("org.dunstproject.cmd0.NotificationAction", &["uint32:0"]);
    terminal.wait_for("the jump", || tmux.pane_in_view() == puppet.pane.id);
}
