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

fn read(file: &Path) -> Option<Failure> {
    stored::parse(&fs::read(file).ok()?).ok()
}

/// Notes how a run that has just ended went. It only explains, so it may fail in silence.
pub fn note(store: &Store, run: &Run, secrets: &Secrets) {
    let script = Path::new(&run.tree).join(&run.script);
    let file = folder(store)
        .join(format!("{}.json", text::digest(script.as_os_str().as_encoded_bytes(), 16)));
    let length = Duration::from_millis(run.ms.unwrap_or_default());
    if run.exit_code() == Some(0) {
        // The phone's script stays for an answer, so a run that ends now may have sent its alert long ago.
        if read(&file).is_some_and(|failure| {
            failure.time > Time::now() || Time::now().since(failure.time) >= length
        }) {
            let _ = fs::remove_file(file);
        }
        return;
    }
    let said = [&run.stderr, &run.stdout]
        .into_iter()
        .map(|text| text.trim())
        .find(|text| !text.is_empty());
    let cause =
        said.map_or_else(|| run.result.to_string(), |said| format!("{}: {said}", run.result));
    let cause = text::one_line(&cause, 400);
    let time = Time(Time::now().0.saturating_sub_unsigned(run.ms.unwrap_or_default()));
    if let Ok(bytes) = secrets.hide_json(&Failure { v: stored::VERSION, script, time, cause }) {
        let _ = files::write_private(&file, &bytes);
    }
    for (_, old) in files::newest_first(&folder(store)).into_iter().skip(MAX_KEPT) {
        let _ = fs::remove_file(old);
    }
}

/// One for each such script that is still there and switched on.
pub fn problems(env: &Env) -> Vec<Problem> {
    let files =
        Store::open(env).map(|store| files::newest_first(&folder(&store))).unwrap_or_default();
    let failures =
        files.iter().filter_map(|(_, file)| read(file)).filter(|failure| failure.script.exists());
    let problem = |Failure { script, time, cause, .. }| {
        let age = text::short_duration(Time::now().since(time));
        Problem::new(
            format!("an alert was not delivered {age} ago by {} ({cause})", env.relative(&script)),
            "mend that; after a change of proxy or certificates, also run `tenter daemon stop`",
        )
    };
    failures.map(problem).collect()
}
