//! The options in a script's first lines, such as `# tenter: timeout=600`.

use std::time::Duration;

use crate::config::parse_duration;
use crate::problem::Problem;
use crate::text;

const LINES: usize = 10;
const KNOWN: [&str; 1] = ["timeout"];
/// Longer limits would overflow the clock's arithmetic, and mean "none" anyway.
const LONGEST: Duration = Duration::from_hours(24 * 365);

#[derive(Debug, Default, Clone, PartialEq)]
pub struct Options {
    pub timeout: Option<Duration>,
    /// What could not be read. Such an option is passed over.
    pub mistakes: Vec<Problem>,
}

impl Options {
    pub fn parse(source: &str) -> Self {
        let mut options = Self::default();
        for (index, line) in source.lines().enumerate() {
            let Some(words) = option_words(line) else { continue };
            if index >= LINES {
                if KNOWN.iter().any(|name| words.starts_with(name)) {
                    let cause = format!("the options on line {} are not read", index + 1);
                    options
                        .mistakes
                        .push(Problem::new(cause, format!("move them into the first {LINES} lines")));
                }
                continue;
            }
            let tight = words.split('=').map(str::trim).collect::<Vec<_>>().join("=");
            for word in tight.split_whitespace().take_while(|word| !word.starts_with('#')) {
                let (name, value) = word.split_once('=').unwrap_or((word, ""));
                options.set(&name.to_lowercase(), value.trim_matches(['"', '\'']));
            }
        }
        options
    }

    /// The options that are set, for a listing.
    pub fn summary(&self) -> String {
        self.timeout.map(|limit| format!("timeout={}", limit.as_secs_f64())).unwrap_or_default()
    }

    fn set(&mut self, name: &str, value: &str) {
        match name {
            "timeout" => match parse_duration(value) {
                Ok(limit) if !limit.is_zero() => self.timeout = Some(limit.min(LONGEST)),
                _ => self.mistakes.push(Problem::new(
                    format!("timeout={} is not a number of seconds above 0", text::one_line(value, 40)),
                    "write it like `timeout=60`",
                )),
            },
            _ => self.mistakes.push(Problem::new(
                format!("unknown option `{}`", text::one_line(name, 40)),
                match text::closest(name, KNOWN) {
                    Some(meant) => format!("did you mean `{meant}`?"),
                    None => format!("the options are {}", KNOWN.join(", ")),
                },
            )),
        }
    }
}

/// What follows `tenter:` in a comment.
fn option_words(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let comment = ["#", "//", "--", ";"].iter().find_map(|mark| line.strip_prefix(mark))?;
    let (word, rest) = comment.trim_start_matches(['#', '/']).split_once(':')?;
    word.trim().eq_ignore_ascii_case("tenter").then(|| rest.trim())
}
