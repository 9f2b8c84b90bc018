//! Times commands against each other, shuffled anew in each round.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use rustix::process::{WaitOptions, getpid, set_child_subreaper, wait};

const WARM_UP: usize = 3;
const PIPE_BYTES: usize = 64 << 10;

struct Runner {
    name: String,
    command: Command,
    /// Taken in turn, so that each one changes the session's status.
    messages: Vec<String>,
    may_answer: bool,
    milliseconds: Vec<f64>,
}

#[derive(Default)]
pub struct Race(Vec<Runner>);

impl Race {
    pub fn enter(&mut self, name: &str, command: Command, messages: impl Into<Vec<String>>) {
        let (name, messages) = (name.to_owned(), messages.into());
        self.0.push(Runner {
            name,
            command,
            messages,
            may_answer: false,
            milliseconds: Vec::new(),
        });
    }

    /// A command that may approve a call or change its output, but stops none.
    pub fn enter_answering(
        &mut self,
        name: &str,
        command: Command,
        messages: impl Into<Vec<String>>,
    ) {
        self.enter(name, command, messages);
        self.0.last_mut().unwrap().may_answer = true;
    }

    /// Each command's median, in milliseconds.
    pub fn run(self, rounds: usize) -> BTreeMap<String, f64> {
        self.run_for_all_times(rounds)
            .into_iter()
            .map(|(name, times)| (name, median(times)))
            .collect()
    }

    /// No other child of this process may be running.
    pub fn run_for_all_times(mut self, rounds: usize) -> BTreeMap<String, Vec<f64>> {
        let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[1; 32]);
        // Detached scripts become children of this process, which can so wait until they are over.
        set_child_subreaper(Some(getpid())).unwrap();
        for round in 0..WARM_UP + rounds {
            self.0.sort_by_cached_key(|_| random.random::<u64>());
            for runner in &mut self.0 {
                let message = &runner.messages[round % runner.messages.len()];
                let (took, output) = time(&mut runner.command, message);
                let stops = output.contains(r#""deny""#) || output.contains(r#""ask""#);
                assert!(
                    !output.starts_with('{') || (runner.may_answer && !stops),
                    "{}: {output}",
                    runner.name
                );
                runner
                    .milliseconds
                    .extend((round >= WARM_UP).then_some(took.as_secs_f64() * 1000.0));
                while wait(WaitOptions::empty()).is_ok() {}
            }
        }
        set_child_subreaper(None).unwrap();
        self.0.into_iter().map(|runner| (runner.name, runner.milliseconds)).collect()
    }
}

/// From the start until it has both exited and closed its output, as an agent waits.
pub fn time(command: &mut Command, message: &str) -> (Duration, String) {
    let (stdin, mut pipe) = std::io::pipe().unwrap();
    let (early, late) =
        message.as_bytes().split_at(if message.len() < PIPE_BYTES { message.len() } else { 0 });
    pipe.write_all(early).unwrap();
    let pipe = (!late.is_empty()).then_some(pipe);
    command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut output = String::new();

    let start = Instant::now();
    let mut child = command.spawn().unwrap();
    if let Some(mut pipe) = pipe {
        pipe.write_all(late).unwrap();
    }
    child.stdout.take().unwrap().read_to_string(&mut output).unwrap();
    let status = child.wait().unwrap();
    let took = start.elapsed();

    assert!(status.success(), "{:?}: {status} {output}", command.get_args());
    (took, output)
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

pub fn verdict(holds: bool) -> &'static str {
    if holds { "met" } else { "**missed**" }
}
