//! Terminal devices, and this process's standard streams.

use std::fs::{File, OpenOptions};
use std::io::{self, IsTerminal, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fd::{AsRawFd, BorrowedFd};

/// The terminal that controls this process.
pub const OWN: &str = "/dev/tty";

pub fn of_stdin() -> Option<PathBuf> {
    Some(rustix::termios::ttyname(rustix::stdio::stdin(), Vec::new()).ok()?.to_str().ok()?.into())
}

/// Returns whether `device` is a terminal and took the text.
pub fn write(device: &Path, text: &str) -> bool {
    let opened = open(device, OpenOptions::new().write(true));
    opened.is_ok_and(|mut tty| tty.is_terminal() && tty.write_all(text.as_bytes()).is_ok())
}

fn open(device: &Path, options: &mut OpenOptions) -> io::Result<File> {
    options.custom_flags(libc::O_NOCTTY | libc::O_NONBLOCK).open(device)
}

/// Its rows and columns.
pub fn size(device: &Path) -> Option<(u16, u16)> {
    let size =
        rustix::termios::tcgetwinsize(open(device, OpenOptions::new().read(true)).ok()?).ok()?;
    Some((size.ws_row, size.ws_col))
}

/// Whether `device` is a terminal that is out of line mode.
pub fn gives_single_keys(device: &Path) -> bool {
    use rustix::termios::{LocalModes, tcgetattr};
    open(device, OpenOptions::new().read(true)).is_ok_and(|tty| {
        tcgetattr(tty).is_ok_and(|modes| !modes.local_modes.contains(LocalModes::ICANON))
    })
}

/// From then on, this process and its children can neither read its terminal nor draw on it.
pub fn give_up() {
    if let Ok(terminal) = File::open(OWN) {
        // SAFETY: the descriptor is open, and this request takes no argument.
        unsafe { libc::ioctl(terminal.as_raw_fd(), libc::TIOCNOTTY as _) };
    }
}

pub fn redirect_stderr(file: &File) -> io::Result<()> {
    Ok(rustix::stdio::dup2_stderr(file)?)
}

/// Whether stdout is a pipe that nobody reads any more. For commands that may not write for hours.
pub fn reader_has_left() -> bool {
    is_unread(rustix::stdio::stdout())
}

/// macOS watches only for the events that are asked for, and reports a lost reader as a hang-up
/// among them. Linux reports it as an error in any case.
fn is_unread(stream: BorrowedFd) -> bool {
    let mut fds = [PollFd::new(&stream, PollFlags::OUT)];
    poll(&mut fds, Some(&Timespec::default())).is_ok()
        && fds[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
}

#[cfg(test)]
mod tests {
    use std::os::unix::net::UnixStream;
    use std::time::Duration;

    use rustix::fd::{AsFd, OwnedFd};

    use super::*;

    #[test]
    fn a_pipe_or_socket_is_unread_only_once_its_reader_has_left_even_if_it_is_full() {
        let ((reader, writer), (near, far)) = (io::pipe().unwrap(), UnixStream::pair().unwrap());
        for (reader, writer) in
            [(reader.into(), writer.into()), (far.into(), near.into())] as [(OwnedFd, OwnedFd); 2]
        {
            assert!(!is_unread(writer.as_fd()));
            rustix::io::ioctl_fionbio(&writer, true).unwrap();
            while rustix::io::write(&writer, &[0; 4096]).is_ok() {}
            assert!(!is_unread(writer.as_fd()));
            drop(reader);
            // A child of another test may keep it open for a moment.
            let (patience, pause) = (Duration::from_mins(1), Duration::from_millis(10));
            assert!(
                crate::os::wait::until(patience, pause, || is_unread(writer.as_fd()).then_some(()))
                    .is_some()
            );
        }
    }
}
