//! Turns a word as written into the text that a program would get.

use std::ops::Range;

use brush_parser::ParserOptions;
use brush_parser::word::{
    self, BraceExpressionMember, BraceExpressionOrText, Parameter, ParameterExpr, TildeExpr,
    WordPiece, WordPieceWithSource,
};
use itertools::Itertools;

use super::parse;
use super::variables::{Kind, Value};
use super::walk::Walker;
use crate::text::lists;

const MAX_BRACE_WORDS: usize = 256;

#[derive(Debug, Default, Clone)]
pub struct Word {
    pub text: String,
    /// Part of `text` is an expansion left as written.
    pub unknown: bool,
    /// Such a part stands outside quotes, where it may become several words.
    pub may_split: bool,
    pub glob: bool,
    /// All that it can be at run time, where that can be told.
    pub values: Option<Vec<Value>>,
    /// Where it cannot: all that it can start with, and how it ends.
    pub starts: Vec<Value>,
    pub end: String,
    /// The commands, by their place in the line, that run inside this word.
    pub substitutions: Range<usize>,
}

impl Word {
    pub fn literal(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            values: Some(Value::one(text, Kind::Text)),
            ..Self::default()
        }
    }

    /// All that it can be. `None` if that is known only at run time.
    pub fn texts(&self) -> Option<Vec<String>> {
        let values = self.values.as_ref().filter(|_| !self.text.contains(super::PLACEHOLDER))?;
        Some(values.iter().map(|value| value.text.clone()).collect())
    }

    pub fn first_text(&self) -> String {
        self.texts().and_then(|texts| texts.into_iter().next()).unwrap_or_else(|| self.text.clone())
    }

    /// The end of the word, such as an option's value.
    pub fn ending(&self, text: &str) -> Self {
        let kind = if self.glob { Kind::Glob } else { Kind::Text };
        let start = self.text.strip_suffix(text).unwrap_or("\0");
        let end = |value: &Value| {
            Some(Value { text: value.text.strip_prefix(start)?.to_owned(), ..*value })
        };
        let values = if self.unknown {
            self.values.as_ref().and_then(|all| all.iter().map(end).collect())
        } else {
            Some(Value::one(text, kind))
        };
        let (starts, end) = Default::default();
        Self { text: text.to_owned(), values, starts, end, ..self.clone() }
    }
}

impl Walker {
    /// The words that one argument becomes: several where it has braces, as in `a.{c,h}`.
    pub(super) fn argument(&mut self, source: &str) -> Option<Vec<Word>> {
        let may_have_braces =
            source.contains('{') && (source.contains(',') || source.contains(".."));
        if may_have_braces
            && !source.contains("$(")
            && let Ok(Some(parts)) = word::parse_brace_expansions(source, &ParserOptions::default())
            && parts.iter().any(|part| matches!(part, BraceExpressionOrText::Expr(_)))
        {
            self.line.dynamic = true;
            if let Some(sources) = expand_braces(&parts) {
                return sources.iter().map(|source| self.word(source)).collect();
            }
            return Some(vec![Word { values: None, ..self.word(source)? }]);
        }
        Some(vec![self.word(source)?])
    }

    pub(super) fn word(&mut self, source: &str) -> Option<Word> {
        self.spend(source.len())?;
        let pieces = parse::word(source)?;
        self.join(source, &pieces, false)
    }

    /// Text in which quotes mean nothing but expansions happen: a heredoc, or arithmetic.
    pub(super) fn expanding_text(&mut self, source: &str) -> Option<Word> {
        self.spend(source.len())?;
        let pieces = word::parse_heredoc(source, &ParserOptions::default()).ok()?;
        self.join(source, &pieces, true)
    }

    fn join(&mut self, source: &str, pieces: &[WordPieceWithSource], quoted: bool) -> Option<Word> {
        let first = self.line.commands.len();
        let mut word = Word::literal("");
        for piece in pieces {
            self.piece(source, piece, quoted, &mut word)?;
        }
        word.substitutions = first..self.line.commands.len();
        self.line.dynamic |= word.unknown || word.glob;
        for value in word.values.iter_mut().flatten().filter(|_| word.glob) {
            value.kind = value.kind.max(Kind::Glob);
        }
        // Patterns such as `@(a|b)` and `[[:alpha:]]` are not looked up.
        word.values.take_if(|_| word.glob && (word.text.contains('(') || word.text.contains("[:")));
        self.unknown_words += usize::from(word.unknown);
        Some(word)
    }

    fn piece(
        &mut self,
        source: &str,
        at: &WordPieceWithSource,
        quoted: bool,
        word: &mut Word,
    ) -> Option<()> {
        let written = source.get(at.start_index..at.end_index)?;
        let mut followed = None;
        let value = match &at.piece {
            WordPiece::Text(text) => {
                // The parser takes a substitution that it cannot close for plain text.
                if text.contains("$(") || text.contains('`') {
                    return None;
                }
                word.glob |= !quoted && text != "[" && text.contains(['*', '?', '[', '(']);
                // A bare separator means that the tokenizer misjudged where a quote ends.
                if !quoted
                    && !word.glob
                    && text.contains([' ', '\t', '\n', ';', '&', '|', '<', '>'])
                {
                    return None;
                }
                Some(text.clone())
            }
            WordPiece::SingleQuotedText(text) => Some(text.clone()),
            WordPiece::AnsiCQuotedText(text) => {
                // Shells differ in the escapes that they know.
                self.note_computed();
                Some(unescape(text))
            }
            WordPiece::EscapeSequence(text) => Some(text.get(1..)?.replace('\n', "")),
            WordPiece::DoubleQuotedSequence(pieces)
            | WordPiece::GettextDoubleQuotedSequence(pieces) => {
                return pieces.iter().try_for_each(|piece| self.piece(source, piece, true, word));
            }
            WordPiece::TildeExpansion(TildeExpr::Home) => self.variable("HOME"),
            WordPiece::TildeExpansion(_) => None,
            WordPiece::ParameterExpansion(ParameterExpr::Parameter {
                parameter: Parameter::Named(name),
                indirect: false,
            }) => {
                followed = self.values_of(name);
                self.line.dynamic = true;
                self.line.has_hidden_state |= followed.is_none() && self.variable(name).is_none();
                self.variable(name)
            }
            WordPiece::ParameterExpansion(_) | WordPiece::ArithmeticExpression(_) => {
                // A default, index or operand may hold a substitution: `${a:-$(b)}`.
                let inside = written.get(2..).unwrap_or_default();
                self.nested(|walker| walker.expanding_text(inside))?;
                let is_number =
                    written.starts_with("$((") || matches!(written, "$?" | "$$" | "$!" | "$#");
                self.line.has_hidden_state |= !matches!(written, "$?" | "$$");
                followed = is_number.then(|| Value::one("0", Kind::Fresh));
                if let Some(default) =
                    written.strip_prefix("${TMPDIR:-").and_then(|rest| rest.strip_suffix('}'))
                {
                    followed = self
                        .values_of("TMPDIR")
                        .or((default == "/tmp").then(|| Value::one(default, Kind::Text)));
                }
                None
            }
            WordPiece::CommandSubstitution(_) => {
                let script = written.strip_prefix("$(")?.strip_suffix(')')?;
                followed = self.substitution(script)?;
                None
            }
            WordPiece::BackquotedCommandSubstitution(script) => {
                followed = self.substitution(script)?;
                None
            }
        };
        let followed =
            followed.and_then(|values| if quoted { Some(values) } else { unquoted(values) });
        let ends = value.as_deref().map(|text| Value::one(text, Kind::Text)).or(followed);
        match (ends.as_deref(), &mut word.values) {
            (None, Some(starts)) => word.starts = std::mem::take(starts),
            (Some([Value { text, kind: Kind::Text }]), None) => word.end.push_str(text),
            _ => word.end.clear(),
        }
        word.values =
            word.values.take().zip(ends).and_then(|(starts, ends)| Value::join(starts, &ends));
        word.unknown |= value.is_none();
        word.may_split |= value.is_none() && !quoted;
        word.text.push_str(value.as_deref().unwrap_or(written));
        Some(())
    }

    /// Walks the script of `$(…)`, and gives what it prints where that can be told.
    #[expect(clippy::option_option, reason = "the outer one is every step's own")]
    fn substitution(&mut self, script: &str) -> Option<Option<Vec<Value>>> {
        let (first, unknown_before) = (self.line.commands.len(), self.unknown_words);
        self.subshell(|walker| walker.script(script))?;
        let [command] = &self.line.commands[first..] else { return Some(None) };
        Some(match command[0].as_str() {
            "mktemp" => Some(Value::one(super::FRESH, Kind::Fresh)),
            "uuidgen" => Some(Value::one("0", Kind::Fresh)),
            "date" if is_to_the_second(&command[1..]) => Some(Value::one("0", Kind::Fresh)),
            "pwd" => self.variable("PWD").map(|folder| Value::one(&folder, Kind::Text)),
            // `printf` is read only roughly.
            "cat" | "echo" if self.unknown_words == unknown_before => {
                self.stdout.as_ref().map(|text| Value::one(text.trim_end_matches('\n'), Kind::Text))
            }
            _ => None,
        })
    }
}

/// Whether `date` prints the present second, as a word that names no folder.
fn is_to_the_second(arguments: &[String]) -> bool {
    let Ok(format) = arguments.iter().filter(|it| *it != "-u").exactly_one() else { return false };
    ["%s", "%S", "%T"].iter().any(|it| format.contains(it)) && !format.contains(['/', ' ', '$'])
}

/// Outside quotes a value is taken for a glob, and split at blanks into words that are not
/// followed.
fn unquoted(values: Vec<Value>) -> Option<Vec<Value>> {
    let read = |Value { text, kind }| {
        let kind = if text.contains(['*', '?', '[']) { kind.max(Kind::Glob) } else { kind };
        (!text.contains(char::is_whitespace)).then_some(Value { text, kind })
    };
    values.into_iter().map(read).collect()
}

/// `None` for a sequence such as `{1..9}` and for too many words: the argument then stays as
/// written.
fn expand_braces(parts: &[BraceExpressionOrText]) -> Option<Vec<String>> {
    let mut words = vec![String::new()];
    for part in parts {
        let mut endings = Vec::new();
        match part {
            BraceExpressionOrText::Text(text) => endings.push(text.clone()),
            BraceExpressionOrText::Expr(members) => {
                for member in members {
                    let BraceExpressionMember::Child(parts) = member else { return None };
                    endings.extend(expand_braces(parts)?);
                }
            }
        }
        if words.len() * endings.len() > MAX_BRACE_WORDS {
            return None;
        }
        words = itertools::iproduct!(words, &endings).map(|(word, end)| word + end).collect();
    }
    Some(words)
}

/// What `echo` or `printf` prints, near enough to read it as a script.
pub fn printed(program: &str, arguments: &[Word]) -> Option<String> {
    let is_option = |text: &&str| lists("-- -n -e -E -ne -en -nE -En", text);
    let mut words =
        arguments.iter().map(|word| word.text.as_str()).skip_while(is_option).peekable();
    if program == "echo" {
        return Some(unescape(&words.join(" ")));
    }
    let format = unescape(words.next().filter(|_| program == "printf")?).replace("%b", "%s");
    let mut text = String::new();
    loop {
        for (index, fixed) in format.split("%s").enumerate() {
            text.extend(words.next_if(|_| index > 0));
            text.push_str(fixed);
        }
        let is_long = text.len() > super::limits::MAX_WORD_BYTES;
        if words.peek().is_none() || !format.contains("%s") || is_long {
            return Some(text);
        }
    }
}

/// Resolves the backslash escapes of `$'…'`, `printf` and `echo`.
fn unescape(text: &str) -> String {
    let mut plain = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        plain.push_str(before);
        let (character, length) = match after.chars().next() {
            Some('n') => (Some('\n'), 1),
            Some('t') => (Some('\t'), 1),
            Some(quote @ ('\\' | '\'' | '"')) => (Some(quote), 1),
            Some('0'..='7') => code_point(after, 0, 3, 8),
            Some('x') => code_point(after, 1, 2, 16),
            Some('u') => code_point(after, 1, 4, 16),
            _ => (None, 0),
        };
        plain.push(character.unwrap_or('\\'));
        rest = if character.is_some() { &after[length..] } else { after };
    }
    plain + rest
}

/// The character that up to `most` digits after `skip` bytes spell, and where they end.
fn code_point(text: &str, skip: usize, most: usize, radix: u32) -> (Option<char>, usize) {
    let end = skip + text[skip..].chars().take(most).take_while(|c| c.is_digit(radix)).count();
    (u32::from_str_radix(&text[skip..end], radix).ok().and_then(char::from_u32), end)
}
