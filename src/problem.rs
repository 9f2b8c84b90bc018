//! An error that knows its mend.

use serde::Serialize;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("{cause}")]
pub struct Problem {
    pub cause: String,
    pub mend: String,
    /// The command line was wrong, which exits with 2 instead of 1.
    #[serde(skip)]
    pub usage: bool,
}

impl Problem {
    pub fn new(cause: impl Into<String>, mend: impl Into<String>) -> Self {
        Self { cause: cause.into(), mend: mend.into(), usage: false }
    }

    pub fn usage(cause: impl Into<String>, mend: impl Into<String>) -> Self {
        Self { usage: true, ..Self::new(cause, mend) }
    }

    /// The whole chain of `error` as the cause, with the mend that it carries, else `mend`.
    pub fn of(error: &anyhow::Error, mend: &str) -> Self {
        let known = error.downcast_ref::<Self>();
        Self {
            cause: format!("{error:#}"),
            mend: known.map_or(mend, |problem| &problem.mend).to_owned(),
            usage: known.is_some_and(|problem| problem.usage),
        }
    }

    /// Cause and mend as one line.
    pub fn sentence(&self) -> String {
        if self.mend.is_empty() { self.cause.clone() } else { format!("{}; {}", self.cause, self.mend) }
    }
}
