//! Appends to and removes from the arrays of a JSON file.

use jsonc_parser::ast::{Object, Value as Node};
use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::{Token, TokenAndRange};
use jsonc_parser::{CollectOptions, CommentCollectionStrategy, ParseOptions, parse_to_ast};
use serde::Serialize;
use serde_json::ser::PrettyFormatter;
use serde_json::{Value, json};

use super::{Edited, Flaw, Leftovers, newline, splice, split_bom};

type Span = std::ops::Range<usize>;

/// Marks a file that had no value at all.
const BLANK: &str = "blank";

/// What the file's owner accepts. Tenter edits no file that its owner would reject.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Strict,
    WithComments,
}

struct Parsed<'a> {
    text: &'a str,
    root: Option<Node<'a>>,
    tokens: Vec<TokenAndRange<'a>>,
}

fn span(node: &impl Ranged) -> Span {
    node.start()..node.end()
}

fn parse(text: &str, syntax: Syntax) -> Result<Parsed<'_>, Flaw> {
    let options = ParseOptions {
        allow_comments: true,
        allow_loose_object_property_names: false,
        allow_trailing_commas: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    let collect = CollectOptions { comments: CommentCollectionStrategy::AsTokens, tokens: true };
    let parsed = parse_to_ast(text, &collect, &options)
        .map_err(|error| Flaw::at(text, error.range().start, error.kind().to_string()))?;
    let tokens = parsed.tokens.unwrap_or_default();
    // The parser above lets some things pass that agents do not, such as a no-break space.
    let mut bare = text.as_bytes().to_vec();
    for comment in tokens.iter().filter(|token| is_comment(token)) {
        if syntax == Syntax::Strict {
            return Err(Flaw::at(text, comment.range.start, "Comments are not allowed"));
        }
        bare[span(comment)].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
    }
    match &parsed.value {
        Some(Node::Object(_)) => {
            serde_json::from_slice::<serde::de::IgnoredAny>(&bare)
                .map_err(|error| Flaw { line: error.line(), cause: error.to_string() })?;
        }
        Some(other) => return Err(Flaw::at(text, other.start(), "the file holds no JSON object")),
        None => {}
    }
    Ok(Parsed { text, root: parsed.value, tokens })
}

fn is_comment(token: &TokenAndRange) -> bool {
    matches!(token.token, Token::CommentLine(_) | Token::CommentBlock(_))
}

/// The file's content. An empty file is an empty object.
pub fn read(text: &str, syntax: Syntax) -> Result<Value, Flaw> {
    Ok(parse(split_bom(text).1, syntax)?.root.map_or_else(|| json!({}), Value::from))
}

/// Of two equal keys the last one counts.
fn member<'a, 'b>(object: &'b Object<'a>, key: &str) -> Option<(usize, &'b Node<'a>)> {
    let at = object.properties.iter().rposition(|property| property.name.as_str() == key)?;
    Some((at, &object.properties[at].value))
}

fn children(node: &Node) -> Vec<Span> {
    match node {
        Node::Object(object) => object.properties.iter().map(span).collect(),
        Node::Array(array) => array.elements.iter().map(span).collect(),
        _ => Vec::new(),
    }
}

impl<'a> Parsed<'a> {
    /// The root, and the nodes along as much of `path` as exists.
    fn walk(&self, path: &[&str]) -> Result<Vec<&Node<'a>>, Flaw> {
        let mut nodes: Vec<&Node> = self.root.iter().collect();
        for (depth, key) in path.iter().enumerate() {
            let Some((_, node)) = nodes.last().and_then(|node| member(node.as_object()?, key))
            else {
                break;
            };
            let is_last = depth + 1 == path.len();
            if !matches!((node, is_last), (Node::Array(_), true) | (Node::Object(_), false)) {
                let kind = if is_last { "a list" } else { "an object" };
                let cause = format!("`{}` is not {kind}", path[..=depth].join("."));
                return Err(Flaw::at(self.text, node.start(), cause));
            }
            nodes.push(node);
        }
        Ok(nodes)
    }

    fn indent_at(&self, offset: usize) -> &'a str {
        let line = &self.text[self.text[..offset].rfind('\n').map_or(0, |end| end + 1)..];
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }

    /// One step of the file's indentation; none if the file is a single line.
    fn step(&self) -> Option<&'a str> {
        let Some((root, first)) =
            self.root.iter().find_map(|root| Some((root, children(root).into_iter().next()?)))
        else {
            return Some("  ");
        };
        let step = Some(self.indent_at(first.start)).filter(|step| !step.is_empty());
        self.text[span(root)].contains('\n').then(|| step.unwrap_or("  "))
    }

    fn render(&self, value: &Value, indent: Option<&str>) -> String {
        let Some((indent, step)) = indent.zip(self.step()) else { return value.to_string() };
        let mut bytes = Vec::new();
        let formatter = PrettyFormatter::with_indent(step.as_bytes());
        let _ = value.serialize(&mut serde_json::Serializer::with_formatter(&mut bytes, formatter));
        String::from_utf8_lossy(&bytes).replace('\n', &format!("{}{indent}", newline(self.text)))
    }

    /// The end of the last token before `offset`, comments included.
    fn token_end_before(&self, offset: usize) -> usize {
        let ends = self.tokens.iter().map(|token| token.range.end);
        ends.take_while(|end| *end <= offset).last().unwrap_or(0)
    }

    fn add_child(&self, container: &Node, key: Option<&str>, value: &Value) -> String {
        let (close, last) = (container.end() - 1, children(container).pop());
        // After any comments, so that each stays beside what it explains.
        let at = self.token_end_before(close);
        let has_own_lines = self.text[at..close].contains('\n');
        let outer = self.indent_at(container.start());
        let indent = match (&last, self.step()) {
            (Some(last), _) if has_own_lines => Some(self.indent_at(last.start).to_owned()),
            (None, Some(step)) => Some(format!("{outer}{step}")),
            _ => None,
        };
        let (lead, gap) = match &indent {
            Some(indent) => (format!("{}{indent}", newline(self.text)), " "),
            None => (String::new(), ""),
        };
        let label = key.map(|key| format!("{}:{gap}", json!(key))).unwrap_or_default();
        let child = format!("{lead}{label}{}", self.render(value, indent.as_deref()));
        match last {
            Some(last) => splice(&splice(self.text, at..at, &child), last.end..last.end, ","),
            None if indent.is_none() || has_own_lines => splice(self.text, at..at, &child),
            None => splice(self.text, at..close, &format!("{child}{}{outer}", newline(self.text))),
        }
    }

    fn remove_child(&self, container: &Node, index: usize) -> String {
        let siblings = children(container);
        let child = &siblings[index];
        let start = self.token_end_before(child.start);
        let commas = || self.tokens.iter().filter(|token| token.token == Token::Comma).map(span);
        let comma_after = |offset| commas().find(|comma| comma.start >= offset);
        // A line comment before the child needs its line end, unless one follows anyway.
        let cut = |text: &str| {
            let open_comment = self.tokens.iter().any(|token| {
                token.range.end == start && matches!(token.token, Token::CommentLine(_))
            });
            let line_goes_on =
                !text[child.end..].trim_start_matches([' ', '\t']).starts_with(['\r', '\n']);
            let from = if open_comment && line_goes_on { child.start } else { start };
            splice(text, from..child.end, "")
        };
        let (next, previous) =
            (siblings.get(index + 1), index.checked_sub(1).map(|before| &siblings[before]));
        let before = previous.and_then(|previous| comma_after(previous.end));
        match (next.and_then(|_| comma_after(child.end)), before) {
            (Some(comma), _) => cut(&splice(self.text, comma, "")),
            (None, Some(comma)) => splice(&cut(self.text), comma, ""),
            (None, None) => cut(self.text),
        }
    }
}

fn pointer(path: &[&str]) -> String {
    format!("/{}", path.join("/"))
}

/// Appends `item` to the array at `path`, making what is missing on the way.
pub fn append(
    text: &str,
    syntax: Syntax,
    path: &[&str],
    item: &Value,
    leftovers: &mut Leftovers,
) -> Edited {
    let (bom, body) = split_bom(text);
    let parsed = parse(body, syntax)?;
    let nodes = parsed.walk(path)?;
    let Some(container) = nodes.last() else {
        let gap = if body.trim().is_empty() || body.ends_with('\n') { "" } else { newline(body) };
        let added = format!("{gap}{{}}{}", newline(body));
        leftovers.insert(BLANK.to_owned(), added.clone());
        return append(&format!("{text}{added}"), syntax, path, item, leftovers);
    };
    let (reached, missing) = path.split_at(nodes.len() - 1);
    if children(container).is_empty() {
        let close = container.end() - 1;
        leftovers.insert(pointer(reached), body[parsed.token_end_before(close)..close].to_owned());
    }
    let (key, value) = match missing.split_first() {
        None => (None, item.clone()),
        Some((key, rest)) => {
            (Some(*key), rest.iter().rfold(json!([item]), |inner, key| json!({ *key: inner })))
        }
    };
    let edited = parsed.add_child(container, key, &value);
    Ok(format!("{bom}{edited}"))
}

/// Replaces item `index` of the array at `path`, in its place.
pub fn replace(text: &str, syntax: Syntax, path: &[&str], index: usize, item: &Value) -> Edited {
    let (bom, body) = split_bom(text);
    let parsed = parse(body, syntax)?;
    let Some(old) =
        parsed.walk(path)?.get(path.len()).and_then(|array| children(array).get(index).cloned())
    else {
        return Ok(text.to_owned());
    };
    let indent = body[old.clone()].contains('\n').then(|| parsed.indent_at(old.start));
    Ok(format!("{bom}{}", splice(body, old, &parsed.render(item, indent))))
}

/// Removes item `index` of the array at `path`, and what [`append`] made around it.
pub fn remove(
    text: &str,
    syntax: Syntax,
    path: &[&str],
    index: usize,
    leftovers: &Leftovers,
) -> Edited {
    let (bom, body) = split_bom(text);
    let parsed = parse(body, syntax)?;
    let nodes = parsed.walk(path)?;
    if nodes.get(path.len()).is_none_or(|array| index >= children(array).len()) {
        return Ok(text.to_owned());
    }
    let (mut depth, mut index) = (path.len(), index);
    let has_only_that = |depth: usize| {
        let (all, siblings) = (span(nodes[depth]), children(nodes[depth]));
        let own_comment = |token: &TokenAndRange| {
            is_comment(token)
                && all.contains(&token.range.start)
                && !siblings[0].contains(&token.range.start)
        };
        siblings.len() == 1 && !parsed.tokens.iter().any(own_comment)
    };
    while depth > 0 && has_only_that(depth) && !leftovers.contains_key(&pointer(&path[..depth])) {
        depth -= 1;
        let place = nodes[depth].as_object().and_then(|object| member(object, path[depth]));
        index = place.map_or(0, |(at, _)| at);
    }
    let (container, siblings) = (nodes[depth], children(nodes[depth]));
    let mut edited = match leftovers.get(&pointer(&path[..depth])) {
        Some(space)
            if siblings.len() == 1
                && body[siblings[0].end..container.end() - 1].trim().is_empty() =>
        {
            splice(body, parsed.token_end_before(siblings[0].start)..container.end() - 1, space)
        }
        _ => parsed.remove_child(container, index),
    };
    if let Some(added) = leftovers.get(BLANK).filter(|added| depth == 0 && edited.ends_with(*added))
    {
        edited.truncate(edited.len() - added.len());
    }
    parse(&edited, syntax)?;
    Ok(format!("{bom}{edited}"))
}

/// Removes item `inner` of the array that item `index` of the array at `path` has under `key`.
pub fn remove_within(text: &str, path: &[&str], index: usize, key: &str, inner: usize) -> Edited {
    let (bom, body) = split_bom(text);
    let parsed = parse(body, Syntax::Strict)?;
    let nodes = parsed.walk(path)?;
    let item =
        nodes.get(path.len()).and_then(|array| array.as_array()?.elements.get(index)?.as_object());
    Ok(match item.and_then(|item| member(item, key)) {
        Some((_, array)) if inner < children(array).len() => {
            format!("{bom}{}", parsed.remove_child(array, inner))
        }
        _ => text.to_owned(),
    })
}
