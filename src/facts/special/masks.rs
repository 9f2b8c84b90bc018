//! Commands that print only the names in `NAME=VALUE` lines, and those that pass such lines on.

use super::scripts::script_of;
use crate::facts::options::Arguments;
use crate::text::lists;

/// What a command prints of the lines that it reads.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum Shows {
    #[default]
    Anything,
    WholeLines,
    /// What stands before the first `=`.
    Names,
}

pub fn shows(arguments: &Arguments) -> Shows {
    let has_only = |names| {
        let is_plain = |name: &str| lists(names, name) || name[1..].parse::<u8>().is_ok();
        arguments.options.iter().all(|option| is_plain(&option.name))
    };
    let is = |name, text| arguments.value(name).is_some_and(|value| value.text == text);
    let script = || script_of(arguments).unwrap_or_default();
    let keeps_names = match arguments.name.as_str() {
        "cat" | "head" | "tail" | "sort" | "uniq" | "grep" if has_only("-n -v -E -F -i -u") => {
            return Shows::WholeLines;
        }
        "cut" => arguments.options.len() == 2 && is("-d", "=") && is("-f", "1"),
        "awk" => has_only("-F") && is("-F", "=") && script().replace(' ', "") == "{print$1}",
        "sed" => has_only("-n -E -r -e") && drops_values(&script()),
        _ => false,
    };
    if keeps_names { Shows::Names } else { Shows::Anything }
}

/// As `s/=.*/=…/` does.
fn drops_values(script: &str) -> bool {
    matches!(script.split('/').collect::<Vec<_>>()[..],
        ["s", "=.*" | "=.*$", text, "" | "p" | "g"] if !text.contains(['&', '\\', '\n']))
}
