//! Leaves the user's terminal usable when the relay has died, and the agent can reach it no more.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use rustix::stdio::stdin;
use rustix::termios::{OptionalActions, OutputModes, Termios, tcgetattr, tcsetattr};

/// Switches off what an agent may have switched on: the keyboard protocols, held output, the second
/// screen, reports of the mouse and the focus, marked pastes, a hidden cursor and styles.
const RESET: &str = "\x18\x1b[<9u\x1b[?2026l\x1b[?1047l\x1b[<9u\x1b[>4m\
    \x1b[?1000;1002;1003;1004;1006;2004l\x1b[?25h\x1b[m\r\n";

pub struct Rescue {
    terminal: File,
    modes: Termios,
}

impl Rescue {
    /// To be called on the agent's pty while that still has the modes of the user's `terminal`.
    pub fn prepare(terminal: &Path) -> Option<Self> {
        let terminal = File::options().write(true).custom_flags(libc::O_NOCTTY).open(terminal);
        Some(Self { terminal: terminal.ok()?, modes: tcgetattr(stdin()).ok()? })
    }

    pub fn carry_out(&self) {
        // Most shells put the modes back themselves, and have set their own since.
        if tcgetattr(&self.terminal).is_ok_and(|now| !now.output_modes.contains(OutputModes::OPOST))
        {
            let _ = tcsetattr(&self.terminal, OptionalActions::Now, &self.modes);
        }
        let _ = (&self.terminal).write_all(RESET.as_bytes());
    }
}
