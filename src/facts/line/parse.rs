//! Calls brush-parser, and mends the places where it reads a line otherwise than Bash does.

use std::ops::Range;

use brush_parser::word::{self, WordPiece, WordPieceWithSource};
use brush_parser::{ParserOptions, Token, ast};

pub fn program(text: &str) -> Option<ast::Program> {
    brush_parser::parse_tokens(&tokens(text)?, &ParserOptions::default()).ok()
}

pub fn tokens(text: &str) -> Option<Vec<Token>> {
    let options = ParserOptions::default();
    // The tokenizer can loop for ever if the text ends on the line that opens a heredoc.
    let text = format!("{text}\n\n\n");
    let mut tokens = Vec::new();
    for mut token in
        brush_parser::uncached_tokenize_str(&text, &options.tokenizer_options()).ok()?
    {
        part_subshells(&mut tokens, &token);
        refill_substitutions(&mut tokens, &mut token, &text);
        tokens.push(token);
    }
    Some(tokens)
}

/// The parser takes the subshells of `( (a) )` for arithmetic, unless a line end parts them.
fn part_subshells(tokens: &mut Vec<Token>, next: &Token) {
    if let (Some(Token::Operator(before, first)), Token::Operator(after, second)) =
        (tokens.last(), next)
        && before == "("
        && after == "("
        && first.end.index != second.start.index
    {
        tokens.push(Token::Operator("\n".to_owned(), second.clone()));
    }
}

/// On the line that opens a heredoc, the tokenizer empties each substitution and puts its tokens
/// before the word: `cat <<EOF >${a}` comes out as `cat <<EOF >a ${}`.
fn refill_substitutions(tokens: &mut Vec<Token>, next: &mut Token, text: &str) {
    let Token::Word(word, span) = next else { return };
    let opens_one = |operator: &str| ["<<", "<<-"].contains(&operator);
    let is_body = matches!(&tokens[..], [.., Token::Operator(before, _), _] if opens_one(before));
    if is_body || !["$()", "${}", "$(())", "$[]"].iter().any(|empty| word.contains(empty)) {
        return;
    }
    let (start, end) = (span.start.index, span.end.index);
    while tokens
        .last()
        .map(Token::location)
        .is_some_and(|at| start < at.start.index && at.end.index < end)
    {
        tokens.pop();
    }
    text.chars().take(end).skip(start).collect::<String>().trim_start().clone_into(word);
}

/// Bash joins the continued lines of a heredoc before it looks for the end. The parser does not.
pub fn ends_as_in_bash(here: &ast::IoHereDocument) -> bool {
    let joined = here.doc.value.replace("\\\n", "");
    !here.doc.value.ends_with("\\\n") && joined.lines().all(|line| line != here.here_end.value)
}

/// The pieces of a word. Take a substitution's text from `source`, by the piece's range.
///
/// The word parser knows no heredocs, so a `)` in one would close the substitution around it, as in
/// `git commit -m "$(cat <<EOF …`. It therefore reads the word with their bodies blanked.
pub fn word(source: &str) -> Option<Vec<WordPieceWithSource>> {
    let options = ParserOptions::default();
    let bodies = heredoc_bodies(source);
    if !bodies.is_empty() {
        let mut blanked = source.to_owned();
        for body in &bodies {
            blanked.replace_range(body.clone(), &" ".repeat(body.len()));
        }
        if let Ok(pieces) = word::parse(&blanked, &options)
            && bodies.iter().all(|body| in_substitution(&pieces, body))
        {
            return Some(pieces);
        }
    }
    word::parse(source, &options).ok()
}

fn heredoc_bodies(source: &str) -> Vec<Range<usize>> {
    let mut bodies = Vec::new();
    let mut open: Option<(&str, usize)> = None;
    let mut start = 0;
    for line in source.split_inclusive('\n') {
        let end = start + line.len();
        match open {
            Some((delimiter, body)) if line.trim_matches(['\t', '\n']) == delimiter => {
                bodies.push(body..start);
                open = None;
            }
            Some(_) => {}
            None => open = delimiter(line).map(|delimiter| (delimiter, end)),
        }
        start = end;
    }
    bodies
}

fn delimiter(line: &str) -> Option<&str> {
    let after = line.split_once("<<")?.1.trim_start_matches(['-', ' ', '\'', '"', '\\']);
    after.split(|c: char| !c.is_alphanumeric() && c != '_').next().filter(|name| !name.is_empty())
}

fn in_substitution(pieces: &[WordPieceWithSource], body: &Range<usize>) -> bool {
    pieces.iter().any(|at| match &at.piece {
        WordPiece::DoubleQuotedSequence(pieces) => in_substitution(pieces, body),
        WordPiece::CommandSubstitution(_) => at.start_index < body.start && body.end < at.end_index,
        _ => false,
    })
}
