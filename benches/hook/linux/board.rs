//! How soon the board draws.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Command;
use std::time::{Duration, Instant};

use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};

/// From the start until the last line of a frame with sessions in it has reached the terminal,
/// and from a key until the picture that answers it.
pub fn first_frame_and_key(mut command: Command) -> [Duration; 2] {
    let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
    let name = ptsname(&master, Vec::new()).unwrap().into_string().unwrap();
    let twin = File::options().read(true).write(true).open(name).unwrap();
    tcsetwinsize(&twin, Winsize { ws_row: 50, ws_col: 160, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
    command.stdin(twin.try_clone().unwrap()).stdout(twin);
    // SAFETY: `setsid` is safe between fork and exec. It keeps the board off the tester's own
    // terminal.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(&mut command, || {
            Ok(rustix::process::setsid().map(drop)?)
        })
    };
    let (terminal, mut buffer) = (File::from(master), vec![0; 64 << 10]);
    let mut read_until = |word: &str| {
        let mut drawn = String::new();
        while !drawn.contains(word) {
            let length = (&terminal).read(&mut buffer).ok().filter(|length| *length > 0);
            drawn += &String::from_utf8_lossy(&buffer[..length.expect("the board draws")]);
        }
        drawn
    };

    let start = Instant::now();
    let mut board = command.spawn().unwrap();
    drop(command);
    assert!(read_until("keys").contains("project-"));
    let (frame, start) = (start.elapsed(), Instant::now());
    // The second key shows that the board has got through the first.
    (&terminal).write_all(b"j?").unwrap();
    read_until("interrupt");
    let key = start.elapsed();

    board.kill().and_then(|()| board.wait()).unwrap();
    [frame, key]
}
