//! A YAML document with the place of each node in its text.

use std::ops::Range;

use itertools::Itertools;
use saphyr_parser::{Event, Parser, ScalarStyle};

use crate::connect::formats::{Flaw, split_bom};

const MAX_DEPTH: usize = 128;

#[derive(Debug, Clone)]
pub struct Node {
    /// In bytes. Of a list or mapping in block style, only the start is exact.
    pub span: Range<usize>,
    /// Another place may refer to it.
    pub anchored: bool,
    pub value: Content,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Content {
    Null,
    Text(String),
    Alias(usize),
    List(Vec<Node>),
    Mapping(Vec<(Node, Node)>),
}

/// Nodes are equal if they mean the same, wherever they stand.
impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl Node {
    pub fn is(&self, word: &str) -> bool {
        matches!(&self.value, Content::Text(text) if text == word)
    }

    /// A key and its value. Of a key that comes twice, the last counts.
    pub fn entry(&self, key: &str) -> Option<&(Self, Self)> {
        let Content::Mapping(entries) = &self.value else { return None };
        entries.iter().rfind(|(name, _)| name.is(key))
    }
}

pub fn parse(text: &str) -> Result<Node, Flaw> {
    let (bom, body) = split_bom(text);
    // The parser counts characters.
    let offsets: Vec<usize> = body.char_indices().map(|(at, _)| bom.len() + at).collect();
    let offset = |index: usize| offsets.get(index).copied().unwrap_or(text.len());
    // Each open list or mapping with its children so far. The first contains the documents.
    let mut open: Vec<(Range<usize>, bool, Vec<Node>)> = vec![(0..0, false, Vec::new())];
    for event in Parser::new_from_str(body) {
        let (event, span) = event.map_err(|error| Flaw {
            line: error.marker().line(),
            cause: error.info().to_owned(),
        })?;
        let span = offset(span.start.index())..offset(span.end.index());
        let node = match event {
            Event::SequenceStart(..) | Event::MappingStart(..) if open.len() > MAX_DEPTH => {
                return Err(Flaw::at(text, span.start, format!("nested deeper than {MAX_DEPTH}")));
            }
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                open.push((span, anchor != 0, Vec::new()));
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let (start, anchored, children) = open.pop().unwrap_or_default();
                let value = match event {
                    Event::SequenceEnd => Content::List(children),
                    _ => Content::Mapping(children.into_iter().tuples().collect()),
                };
                Node { span: start.start..span.end, anchored, value }
            }
            Event::Scalar(word, style, anchor, _) => {
                let is_null = style == ScalarStyle::Plain
                    && ["", "~", "null", "Null", "NULL"].contains(&word.as_ref());
                let value = if is_null { Content::Null } else { Content::Text(word.into_owned()) };
                Node { span, anchored: anchor != 0, value }
            }
            Event::Alias(anchor) => Node { span, anchored: false, value: Content::Alias(anchor) },
            _ => continue,
        };
        if let Some((_, _, children)) = open.last_mut() {
            children.push(node);
        }
    }
    let mut documents = open.pop().unwrap_or_default().2.into_iter();
    let first =
        documents.next().unwrap_or(Node { span: 0..0, anchored: false, value: Content::Null });
    documents.next().map_or(Ok(first), |second| {
        Err(Flaw::at(text, second.span.start, "a second document begins here"))
    })
}
