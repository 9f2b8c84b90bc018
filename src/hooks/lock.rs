//! The `lock` option: one script at a time.

use std::fs::{File, OpenOptions, TryLockError};
use std::time::{Duration, Instant};

use crate::config::Env;
use crate::{files, text};

const LONGEST_PAUSE: Duration = Duration::from_millis(50);

/// The lock is held until the file is dropped or Tenter dies. The script does not inherit it, so a
/// child that it leaves behind holds nobody up.
pub fn take(env: &Env, name: &str, patience: Duration) -> Result<File, String> {
    let shown = text::one_line(name, 80);
    let failed = |error: std::io::Error| format!("the lock `{shown}` cannot be taken: {error}");
    let folder = env.state_dir().map_err(|problem| problem.sentence())?.join("script-locks");
    let path = folder.join(text::safe_name(name).as_ref());
    let file = files::open_private(&path, OpenOptions::new().write(true)).map_err(failed)?;
    let start = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(failed(error)),
            Err(TryLockError::WouldBlock) if start.elapsed() >= patience => {
                return Err(format!("another script held the lock `{shown}` for all of its time limit"));
            }
            Err(TryLockError::WouldBlock) => {
                std::thread::sleep((start.elapsed() / 4).clamp(Duration::from_millis(1), LONGEST_PAUSE));
            }
        }
    }
}
