//! Ends a gate's whole process group when the process that runs it dies, by whatever signal.
//! Both ways rest on a pipe whose only writer is that process.

use std::io::{self, PipeWriter};

use super::child::Child;

#[cfg(target_os = "linux")]
pub use kernel::Lifeline;
#[cfg(not(target_os = "linux"))]
pub use watchdog::Lifeline;

/// Linux can signal a group when a pipe closes, which costs no process. Gates inherit the
/// reading end, which keeps the pipe alive until then.
#[cfg(target_os = "linux")]
mod kernel {
    use std::io::PipeReader;
    use std::os::fd::AsRawFd;

    use super::{Child, PipeWriter, io};

    const F_SETSIG: libc::c_int = 10;

    pub struct Lifeline {
        reader: PipeReader,
        _writer: PipeWriter,
    }

    impl Lifeline {
        pub fn new() -> io::Result<Self> {
            let (reader, writer) = io::pipe()?;
            let lifeline = Self { reader, _writer: writer };
            lifeline.control(libc::F_SETFD, 0);
            lifeline.control(F_SETSIG, libc::SIGKILL);
            lifeline.control(libc::F_SETFL, libc::O_ASYNC);
            Ok(lifeline)
        }

        pub fn tie(&mut self, leader: &Child) {
            self.control(libc::F_SETOWN, -leader.pid().as_raw_nonzero().get());
        }

        pub fn release(&mut self) {
            self.control(libc::F_SETOWN, 0);
        }

        fn control(&self, command: libc::c_int, value: libc::c_int) {
            // SAFETY: the descriptor is open, and these commands take an integer and touch no
            // memory.
            unsafe { libc::fcntl(self.reader.as_raw_fd(), command, value) };
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod watchdog {
    use std::io::Write;
    use std::os::unix::process::CommandExt;
    use std::process::{Command, Stdio};

    use super::{Child, PipeWriter, io};

    const WATCH: &str =
        r#"while read -r line; do group=$line; done; [ -z "$group" ] || kill -9 -"$group""#;

    pub struct Lifeline {
        writer: PipeWriter,
        watchdog: std::process::Child,
    }

    impl Lifeline {
        pub fn new() -> io::Result<Self> {
            let (reader, writer) = io::pipe()?;
            let mut command = Command::new("/bin/sh");
            command.args(["-c", WATCH]).process_group(0);
            command.stdin(reader).stdout(Stdio::null()).stderr(Stdio::null());
            Ok(Self { writer, watchdog: command.spawn()? })
        }

        pub fn tie(&mut self, leader: &Child) {
            let _ = writeln!(self.writer, "{}", leader.pid().as_raw_nonzero());
        }

        pub fn release(&mut self) {
            let _ = writeln!(self.writer);
        }
    }

    impl Drop for Lifeline {
        fn drop(&mut self) {
            let _ = self.watchdog.kill();
            let _ = self.watchdog.wait();
        }
    }
}
