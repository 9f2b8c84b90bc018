//! Waits for terminals. On macOS `poll` refuses some of them, such as `/dev/tty`, and `select` does
//! not.

use std::os::fd::{AsRawFd, BorrowedFd};

use rustix::event::{
    FdSetElement, FdSetIter, Timespec, fd_set_insert, fd_set_num_elements, select,
};

/// Until one of `readers` can be read or has ended, or `writer` takes more. Returns which readers
/// are ready, or `None` if the time was up.
pub fn wait<const N: usize>(
    readers: [Option<BorrowedFd>; N],
    writer: Option<BorrowedFd>,
    timeout: Option<&Timespec>,
) -> rustix::io::Result<Option<[bool; N]>> {
    let bound =
        readers.iter().flatten().chain(&writer).map(|fd| fd.as_raw_fd() + 1).max().unwrap_or(0);
    let set_of = |fds: &[Option<BorrowedFd>]| {
        let mut set = vec![FdSetElement::default(); fd_set_num_elements(fds.len(), bound)];
        fds.iter().flatten().for_each(|fd| fd_set_insert(&mut set, fd.as_raw_fd()));
        set
    };
    rustix::io::retry_on_intr(|| {
        let (mut readable, mut writable) = (set_of(&readers), set_of(&[writer]));
        // SAFETY: the descriptors are borrowed, and so stay open.
        let count =
            unsafe { select(bound, Some(&mut readable), Some(&mut writable), None, timeout) }?;
        let is_ready =
            |fd: BorrowedFd| FdSetIter::new(&readable).any(|ready| ready == fd.as_raw_fd());
        Ok((count > 0).then(|| readers.map(|fd| fd.is_some_and(is_ready))))
    })
}
