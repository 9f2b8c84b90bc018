//! Waits within this process, with a time limit.

use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

/// Calls `probe` until it gives something or `timeout` has passed. The pauses grow to `interval`.
pub fn until<T>(
    timeout: Duration,
    interval: Duration,
    mut probe: impl FnMut() -> Option<T>,
) -> Option<T> {
    let (start, mut pause) = (Instant::now(), interval / 64);
    loop {
        match probe() {
            None if start.elapsed() < timeout => thread::sleep(pause),
            found => return found,
        }
        pause = (pause * 2).min(interval);
    }
}

/// Runs `work` on a new thread, which is left to itself once `timeout` has passed.
pub fn for_thread<T: Send + 'static>(
    thread: thread::Builder,
    timeout: Duration,
    work: impl FnOnce() -> Option<T> + Send + 'static,
) -> Option<T> {
    let (sender, receiver) = mpsc::channel();
    let work = move || {
        super::crash::prepare_thread();
        let _ = sender.send(work());
    };
    thread.spawn(work).ok()?;
    receiver.recv_timeout(timeout).ok().flatten()
}

/// Drives `future` on this thread until it ends, or `is_wanted`, which is asked every `interval`,
/// turns false.
#[cfg(target_os = "linux")]
pub fn for_future(
    mut future: std::pin::Pin<&mut impl Future>,
    interval: Duration,
    is_wanted: impl Fn() -> bool,
) {
    use std::task::{Context, Wake, Waker};
    struct Unpark(thread::Thread);
    impl Wake for Unpark {
        fn wake(self: std::sync::Arc<Self>) {
            self.0.unpark();
        }
    }
    let waker = Waker::from(std::sync::Arc::new(Unpark(thread::current())));
    while future.as_mut().poll(&mut Context::from_waker(&waker)).is_pending() && is_wanted() {
        thread::park_timeout(interval);
    }
}
