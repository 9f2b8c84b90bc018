//! The `alert` scripts whose last run failed. Nobody sees their output, and the alert never came.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Store;
use crate::config::Env;
use crate::event::{Run, Time};
use crate::facts::secrets::Secrets;
use crate::os::files;
use crate::problem::Problem;
use crate::{stored, text};

const MAX_KEPT: usize = 20;

#[derive(Serialize, Deserialize)]
struct Failure {
    v: u32,
    script: PathBuf,
    /// When the run began.
    time: Time,
    cause: String,
}

fn folder(store: &Store) -> PathBuf {
    store.root().join("undelivered")
}

/// Notes how a run that has just ended went. It only explains, so it may fail in silence.
pub fn note(store: &Store, run: &Run, secrets: &Secrets) {
    let script = Path::new(&run.tree).join(&run.script);
    let file = folder(store).join(format!("{}.json", text::digest_of_path(&script, 16)));
    let (now, length) = (Time::now(), Duration::from_millis(run.ms.unwrap_or_default()));
    if run.exit_code() == Some(0) {
        // The phone's script stays for an answer, so a run that ends now may have sent its alert
        // long ago.
        let is_earlier = |Failure { time, .. }| time > now || now.since(time) >= length;
        if stored::read(&file).is_some_and(is_earlier) {
            let _ = fs::remove_file(file);
        }
        return;
    }
    let said = [run.stderr.trim(), run.stdout.trim()].into_iter().find(|text| !text.is_empty());
    let said = said.map(|said| format!(": {said}")).unwrap_or_default();
    let (cause, time) = (text::one_line(&format!("{}{said}", run.result), 400), now.minus(length));
    if let Ok(bytes) = secrets.hide_json(&Failure { v: stored::VERSION, script, time, cause }) {
        let _ = files::write_private(&file, &bytes);
    }
    files::keep_newest(&folder(store), MAX_KEPT);
}

/// One for each such script that is still there and switched on.
pub fn problems(env: &Env) -> Vec<Problem> {
    let files =
        Store::open(env).map(|store| files::newest_first(&folder(&store))).unwrap_or_default();
    let failures = files.iter().filter_map(|(_, file)| stored::read::<Failure>(file));
    let problem = |Failure { script, time, cause, .. }| {
        let age = text::short_duration(Time::now().since(time));
        Problem::new(
            format!("an alert was not delivered {age} ago by {} ({cause})", env.relative(&script)),
            "remove the cause; if you change the proxy or the certificates, also run `tenter \
             daemon stop`",
        )
    };
    failures.filter(|failure| failure.script.exists()).map(problem).collect()
}
