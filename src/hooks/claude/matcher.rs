//! A hook's `matcher`, read as Claude Code reads it.

use regex_lite::Regex;

#[derive(Debug, Clone)]
pub enum Matcher {
    Any,
    /// `Edit|Write` or `Edit, Write`: each must be the whole name.
    Names(Vec<String>),
    /// Anything else may match a part of the name.
    Pattern(Regex),
}

impl Matcher {
    pub fn parse(text: &str) -> Result<Self, regex_lite::Error> {
        if matches!(text, "" | "*") {
            return Ok(Self::Any);
        }
        if text.chars().all(|c| c.is_ascii_alphanumeric() || "_-|, ".contains(c)) {
            return Ok(Self::Names(
                text.split(['|', ',']).map(|name| name.trim().to_owned()).collect(),
            ));
        }
        Regex::new(text).map(Self::Pattern)
    }

    pub fn matches(&self, name: &str) -> bool {
        match self {
            Self::Any => true,
            Self::Names(names) => names.iter().any(|each| each == name),
            Self::Pattern(pattern) => pattern.is_match(name),
        }
    }

    /// The same matcher without white space, which would end an option.
    pub fn to_word(&self) -> String {
        match self {
            Self::Any => "*".to_owned(),
            Self::Names(names) => names.join("|").replace(' ', "-"),
            Self::Pattern(pattern) => pattern.as_str().replace(char::is_whitespace, r"\s"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each of these was tried on Claude Code with a call of `Bash`.
    #[test]
    fn lists_match_whole_names_and_patterns_match_parts() {
        let fires = [
            "",
            "*",
            "Bash",
            " Bash",
            "Edit, Bash",
            "Edit,Bash",
            "Edit | Bash",
            "as.",
            "^Bash$",
            "B.*",
        ];
        let silent = ["bash", "Bas", "Bas-", "Edit|Bas", "Bas |x", "Edit Bash", "Bash(echo:*)"];
        for text in fires.iter().chain(&silent) {
            let matcher = Matcher::parse(text).unwrap();
            assert_eq!(matcher.matches("Bash"), fires.contains(text), "{text:?}");
            assert_eq!(
                Matcher::parse(&matcher.to_word()).unwrap().matches("Bash"),
                fires.contains(text),
                "{text:?}"
            );
        }
    }
}
