//! JSON that is put together from Tenter's own values and from others' JSON. That stays text, since
//! as a tree it would take up to fifty times its size.

use std::io::Write;
use std::rc::Rc;

use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use crate::json;

#[derive(Debug, Clone)]
pub struct Draft<'a> {
    base: Base<'a>,
    /// The fields that are set or removed. With any, a base that is no object counts as an empty
    /// one.
    changes: Vec<(&'a str, Option<Draft<'a>>)>,
}

#[derive(Debug, Clone)]
enum Base<'a> {
    Json(&'a str),
    /// Clones share it.
    Own(Rc<String>),
    Text(&'a str),
}

impl Default for Draft<'_> {
    fn default() -> Self {
        Self::json("{}")
    }
}

impl<'a> From<&'a RawValue> for Draft<'a> {
    fn from(raw: &'a RawValue) -> Self {
        Self::json(raw.get())
    }
}

/// A string.
impl<'a> From<&'a str> for Draft<'a> {
    fn from(text: &'a str) -> Self {
        Self { base: Base::Text(text), changes: Vec::new() }
    }
}

impl<'a> Draft<'a> {
    /// `json` must be valid.
    pub fn json(json: &'a str) -> Self {
        Self { base: Base::Json(json), changes: Vec::new() }
    }

    fn own(json: String) -> Self {
        Self { base: Base::Own(json.into()), changes: Vec::new() }
    }

    pub fn of(value: &(impl Serialize + ?Sized)) -> Self {
        Self::own(serde_json::to_string(value).unwrap_or_else(|_| "null".to_owned()))
    }

    pub fn list(items: impl Iterator<Item = impl Serialize>) -> Self {
        let mut out = Vec::new();
        let _ = serde_json::Serializer::new(&mut out).collect_seq(items);
        Self::own(String::from_utf8(out).unwrap_or_default())
    }

    /// A field, unless it is null.
    pub fn get(&self, name: &str) -> Option<Self> {
        match (self.changes.iter().find(|(changed, _)| *changed == name), &self.base) {
            (Some((_, value)), _) => value.clone(),
            (None, Base::Json(json)) => json::field_of(json, name).map(Self::from),
            (None, Base::Own(json)) => {
                json::field_of(json, name).map(|raw| Self::own(raw.get().to_owned()))
            }
            (None, Base::Text(_)) => None,
        }
    }

    /// The JSON that it started from, unless that is a text of Tenter's own.
    pub fn source(&self) -> &str {
        match &self.base {
            Base::Json(json) => json,
            Base::Own(json) => json,
            Base::Text(_) => "",
        }
    }

    pub fn as_string(&self) -> Option<String> {
        match &self.base {
            Base::Text(text) => Some((*text).to_owned()),
            _ => json::unescape(self.source().strip_prefix('"')?.strip_suffix('"')?),
        }
    }

    pub fn with(self, name: &'a str, value: impl Into<Self>) -> Self {
        self.with_some(name, Some(value))
    }

    /// Without a value, it has no such field.
    pub fn with_some(mut self, name: &'a str, value: Option<impl Into<Self>>) -> Self {
        self.changes.retain(|(changed, _)| *changed != name);
        self.changes.push((name, value.map(Into::into)));
        self
    }

    pub fn without(self, name: &'a str) -> Self {
        self.with_some(name, None::<Self>)
    }

    /// With `value` at the end of `path`. The objects on the way are made if they are not there.
    pub fn with_at(self, path: &[&'a str], value: impl Into<Self>) -> Self {
        match path {
            [] => value.into(),
            [name] => self.with(name, value),
            [name, rest @ ..] => {
                let inner = self.get(name).unwrap_or_default().with_at(rest, value);
                self.with(name, inner)
            }
        }
    }

    /// About how long its text is.
    pub fn size(&self) -> usize {
        let changes = self
            .changes
            .iter()
            .map(|(name, value)| name.len() + 8 + value.as_ref().map_or(0, Self::size));
        changes.sum::<usize>()
            + match &self.base {
                Base::Text(text) => text.len() + text.len() / 8,
                _ => self.source().len(),
            }
    }

    /// Its text, on one line.
    pub fn finish(&self) -> String {
        let mut out = Vec::with_capacity(self.size() + 1);
        self.write(&mut out);
        if memchr::memchr2(b'\n', b'\r', &out).is_some() {
            out.retain(|byte| !matches!(byte, b'\n' | b'\r'));
        }
        String::from_utf8(out).unwrap_or_default()
    }

    pub fn into_raw(self) -> Option<Box<RawValue>> {
        RawValue::from_string(self.finish()).ok()
    }

    fn write(&self, out: &mut Vec<u8>) {
        match &self.base {
            _ if !self.changes.is_empty() => self.write_changed(out),
            Base::Text(text) => drop(serde_json::to_writer(out, text)),
            _ => out.extend_from_slice(self.source().as_bytes()),
        }
    }

    fn write_changed(&self, out: &mut Vec<u8>) {
        let start = out.len();
        let mut add = |name: &dyn std::fmt::Display, value: &Draft| {
            let _ = write!(out, "{}{name}:", if out.len() == start { '{' } else { ',' });
            value.write(out);
        };
        let mut is_due = vec![true; self.changes.len()];
        for (key, old) in json::fields_of(self.source()) {
            let name = json::string_of(key).unwrap_or_default();
            match self.changes.iter().position(|(changed, _)| *changed == name) {
                None => add(&key, &old.into()),
                Some(at) if std::mem::take(&mut is_due[at]) => {
                    self.changes[at].1.iter().for_each(|new| add(&key, new));
                }
                Some(_) => {}
            }
        }
        for ((name, value), _) in self.changes.iter().zip(is_due).filter(|(_, is_due)| *is_due) {
            if let Some(new) = value {
                add(&serde_json::Value::from(*name), new);
            }
        }
        out.extend_from_slice(if out.len() == start { b"{}" } else { b"}" });
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::{Map, Value, json};

    use super::*;

    const NAME: &str = "[ab\"é]{0,2}";

    fn any_json() -> impl Strategy<Value = Value> {
        let plain = prop_oneof![
            Just(Value::Null),
            any::<i32>().prop_map(Value::from),
            "[a\"\\\\\n,:\\[\\]{}é]{0,5}".prop_map(Value::from)
        ];
        plain.prop_recursive(3, 20, 4, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
                prop::collection::vec((NAME, inner), 0..4).prop_map(Value::from_iter),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn a_change_of_the_text_is_that_of_the_tree(
            old in any_json(), new in any_json(), set in NAME, removed in NAME,
        ) {
            let text = format!("{old:#}");
            let changed = Draft::json(&text).with(&set, Draft::of(&new)).without(&removed).finish();

            let mut fields: Map<String, Value> = old.as_object().cloned().unwrap_or_default();
            fields.insert(set.clone(), new);
            fields.remove(&removed);
            prop_assert!(!changed.contains('\n'));
            prop_assert_eq!(changed.parse::<Value>().unwrap(), Value::from(fields));
        }

        #[test]
        fn a_list_is_read_item_by_item(items in prop::collection::vec(any_json(), 0..5)) {
            let text = format!("{:#}", json!(items));
            let read: Vec<Value> =
                json::items_of(&text).map(|item| item.get().parse().unwrap()).collect();
            prop_assert_eq!(read, items);
        }
    }
}
