//! An entry of `hosts`.

use serde::Deserialize;

/// The way to another machine.
#[derive(Debug, Default, Clone, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Entry")]
pub struct Link {
    pub name: String,
    /// It runs the words that follow it there. Without one, the name is for `ssh`.
    pub command: Vec<String>,
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = r#"a host is "NAME" for ssh, or { name = "NAME", command = ["WORD", …] }"#)]
enum Entry {
    BySsh(String),
    ByCommand { name: String, command: Vec<String> },
}

impl Link {
    pub fn by_ssh(name: &str) -> Result<Self, String> {
        let is_odd = |c: char| c.is_whitespace() || c.is_control();
        if name.is_empty() || name.starts_with('-') || name.contains(is_odd) {
            return Err(format!("{name:?} is not the name of a host"));
        }
        Ok(Self { name: name.to_owned(), command: Vec::new() })
    }
}

impl TryFrom<Entry> for Link {
    type Error = String;

    fn try_from(entry: Entry) -> Result<Self, String> {
        match entry {
            Entry::BySsh(name) => Self::by_ssh(&name),
            Entry::ByCommand { name, command } if command.is_empty() => {
                Err(format!("the command of the host {name:?} is empty"))
            }
            Entry::ByCommand { name, command } => Ok(Self { command, ..Self::by_ssh(&name)? }),
        }
    }
}
