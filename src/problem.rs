//! An error that knows its hint.

use serde::Serialize;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("{cause}")]
pub struct Problem {
    pub cause: String,
    pub hint: String,
    /// The command line was wrong, which exits with 2 instead of 1.
    #[serde(skip)]
    pub usage: bool,
}

impl Problem {
    pub fn new(cause: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { cause: cause.into(), hint: hint.into(), usage: false }
    }

    pub fn usage(cause: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { usage: true, ..Self::new(cause, hint) }
    }

    /// The whole chain of `error` as the cause, with the hint that it carries, else `hint`.
    pub fn of(error: &anyhow::Error, hint: &str) -> Self {
        let known = error.downcast_ref::<Self>();
        Self {
            cause: format!("{error:#}"),
            hint: known.map_or(hint, |problem| &problem.hint).to_owned(),
            usage: known.is_some_and(|problem| problem.usage),
        }
    }

    /// With `subject` before its cause.
    pub fn about(self, subject: impl std::fmt::Display) -> Self {
        Self::new(format!("{subject}: {}", self.cause), self.hint)
    }

    /// The sentence as a hook tells it to the user.
    pub fn notice(&self) -> String {
        let sentence = self.sentence();
        format!("Tenter: {sentence}{}", if sentence.ends_with('?') { "" } else { "." })
    }

    /// Cause and hint as one line.
    pub fn sentence(&self) -> String {
        if self.hint.is_empty() {
            self.cause.clone()
        } else {
            format!("{}; {}", self.cause, self.hint)
        }
    }
}
