//! One top-level key of a TOML file.

use toml_edit::{Array, Document, Item};

use super::{Edited, Flaw, newline, splice, split_bom};

pub fn parse(text: &str) -> Result<Document<&str>, Flaw> {
    Document::parse(text).map_err(|error| {
        Flaw::at(text, error.span().map_or(0, |span| span.start), error.message().trim())
    })
}

/// The key's value if it is set: its strings, or none of them if it is no list of strings.
pub fn list(text: &str, key: &str) -> Result<Option<Vec<String>>, Flaw> {
    let strings = |item: &Item| -> Option<Vec<_>> {
        item.as_array()?.iter().map(|value| value.as_str().map(str::to_owned)).collect()
    };
    Ok(parse(text)?.get(key).map(|item| strings(item).unwrap_or_default()))
}

/// The boolean at the end of `keys`. A text that cannot be read says nothing.
pub fn flag(text: &str, keys: &[&str]) -> Option<bool> {
    keys.iter().try_fold(parse(text).ok()?.as_item(), |item, key| item.get(key))?.as_bool()
}

pub fn set_list(text: &str, key: &str, values: &[&str]) -> Edited {
    let value = values.iter().copied().collect::<Array>().to_string();
    if let Some(span) = parse(text)?.get(key).and_then(Item::span) {
        return Ok(splice(text, span, &value));
    }
    // A top-level key must come before every table. Only a directive such as `#:schema` must come
    // sooner.
    let (bom, body) = split_bom(text);
    let lines = body.split_inclusive('\n');
    let directives = lines.take_while(|line| line.starts_with("#:") && line.ends_with('\n'));
    let at = bom.len() + directives.map(str::len).sum::<usize>();
    Ok(splice(text, at..at, &format!("{key} = {value}{}", newline(text))))
}

pub fn remove(text: &str, key: &str) -> Edited {
    let document = parse(text)?;
    let spans =
        document.get_key_value(key).and_then(|(key, item)| Some((key.span()?, item.span()?)));
    let Some((key, value)) = spans else { return Ok(text.to_owned()) };
    let rest = &text[value.end..];
    let line_end = ["\r\n", "\n"].into_iter().find(|end| rest.starts_with(end)).unwrap_or_default();
    Ok(splice(text, key.start..value.end + line_end.len(), ""))
}
