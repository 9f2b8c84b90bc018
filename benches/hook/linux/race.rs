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
    messages: [String; 2],
    milliseconds: Vec<f64>,
}

#[derive(Default)]
pub struct Race(Vec<Runner>);

impl Race {
    pub fn enter(&mut self, name: &str, command: Command, messages: [String; 2]) {
        self.0.push(Runner { name: name.to_owned(), command, messages, milliseconds: Vec::new() });
    }

    /// Each command's median, in milliseconds. No other child of this process may be running.
    pub fn run(mut self, rounds: usize) -> BTreeMap<String, f64> {
        let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[1; 32]);
        // Detached scripts become children of this process, which can so wait until they are over.
        set_child_subreaper(Some(getpid())).unwrap();
        for round in 0..WARM_UP + rounds {
            self.0.sort_by_cached_key(|_| random.random::<u64>());
            for runner in &mut self.0 {
                let took = time(&mut runner.command, &runner.messages[round % 2]);
                runner.milliseconds.extend((round >= WARM_UP).then_some(took.as_secs_f64() * 1000.0));
                while wait(WaitOptions::empty()).is_ok() {}
            }
        }
        set_child_subreaper(None).unwrap();
        self.0.into_iter().map(|runner| (runner.name, median(runner.milliseconds))).collect()
    }
}

/// From the start until it has both exited and closed its output, as an agent waits.
fn time(command: &mut Command, message: &str) -> Duration {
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

    assert!(
        status.success() && !output.starts_with('{'),
        "{}: {status} {output}",
        command.get_program().display()
    );
    took
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

pub fn verdict(holds: bool) -> &'static str {
    if holds { "met" } else { "**missed**" }
}
