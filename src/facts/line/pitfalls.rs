//! What a shell takes without a syntax error, though it is not what the script's author meant.

use brush_parser::Token;

use super::{limits, parse};

#[derive(Debug, PartialEq, Eq)]
pub struct Pitfall {
    pub line: usize,
    pub cause: String,
    pub hint: &'static str,
}

const USE_BASH: &str = "start the file with `#!/usr/bin/env bash`";
/// What a web page or a word processor puts in place of a space, a quote or a dash.
const PASTED: [(&[char], &str); 3] = [
    (
        &['\u{a0}', '\u{202f}', '\u{2007}', '\u{200b}'],
        "a no-break space, which a shell takes for part of a word",
    ),
    (&['“', '”', '‘', '’'], "a curly quote, which quotes nothing"),
    (&['–', '—'], "a long dash, which does not start an option"),
];

/// `is_posix` says that plain `sh` reads the script.
pub fn pitfalls(script: &str, is_posix: bool) -> Vec<Pitfall> {
    let text = script.to_owned();
    let tokens = limits::bounded(script, move || parse::tokens(&text)).unwrap_or_default();
    let (mut found, mut program, mut heredoc_parts) = (Vec::new(), None, 0);
    for token in &tokens {
        let mut add = |cause: String, hint| {
            found.push(Pitfall { line: token.location().start.line, cause, hint });
        };
        let mut bash_only = |what: &str| {
            if is_posix {
                add(format!("`{what}` needs Bash, and `sh` runs this script"), USE_BASH);
            }
        };
        let word = match token {
            // Its delimiter, its text, and its delimiter again.
            Token::Operator(operator, _) if operator == "<<" || operator == "<<-" => {
                heredoc_parts = 3;
                continue;
            }
            Token::Operator(operator, _) => {
                if operator.starts_with("&>") {
                    bash_only(operator);
                }
                program.take_if(|_| !operator.contains(['<', '>']));
                continue;
            }
            Token::Word(..) if heredoc_parts > 0 => {
                heredoc_parts -= 1;
                continue;
            }
            Token::Word(word, _) => word.as_str(),
        };
        match (program, word) {
            (None, "if" | "then" | "elif" | "else" | "while" | "until" | "do" | "!" | "{") => {
                continue;
            }
            (None, "[[" | "source" | "declare" | "mapfile" | "shopt")
            | (Some("[" | "test"), "==") => {
                bash_only(word);
            }
            _ => {}
        }
        let program = *program.get_or_insert(word);
        let bare = outside_quotes(word);
        // In a message a dash or an apostrophe is meant as it stands.
        let kinds = if matches!(program, "echo" | "printf") { &PASTED[..1] } else { &PASTED };
        if let Some((_, what)) = kinds.iter().find(|(marks, _)| bare.contains(*marks)) {
            add(format!("it has {what}"), "type that line again");
        }
    }
    found.dedup_by(|next, first| next.cause == first.cause);
    found
}

fn outside_quotes(word: &str) -> String {
    let (mut quote, mut escaped) = (None, false);
    let is_bare = |c: &char| {
        match (std::mem::take(&mut escaped), quote, *c) {
            (false, None | Some('"'), '\\') => escaped = true,
            (false, None, '"' | '\'') => quote = Some(*c),
            (false, Some(open), _) if open == *c => quote = None,
            _ => {}
        }
        quote.is_none()
    };
    word.chars().filter(is_bare).collect()
}
