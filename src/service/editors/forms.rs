//! Forms as MCP describes them, which both protocols use: each field is a question.

use serde_json::{Map, Value, json};

use super::messages::{Form, items, text, with_input};
use crate::event::{Choice, Tool, ToolKind};

pub const FORM: Form = Form { tool, result };

/// A call of a question tool, with its `questions` in `input`.
pub fn questions(input: &Value) -> Tool {
    with_input(Tool { name: "question".to_owned(), kind: ToolKind::Ask, ..Tool::default() }, input)
}

struct Field<'a> {
    name: &'a str,
    schema: &'a Value,
    /// The field that takes the user's own words in place of an option.
    own_words: Option<&'a str>,
}

impl Field<'_> {
    fn takes_many(&self) -> bool {
        self.schema["type"] == "array"
    }

    /// Each label with its value.
    fn options(&self) -> Vec<(String, Value)> {
        let one = if self.takes_many() { &self.schema["items"] } else { self.schema };
        if one["type"] == "boolean" {
            return vec![("Yes".to_owned(), true.into()), ("No".to_owned(), false.into())];
        }
        let titled = items(&one["oneOf"]).iter().chain(items(&one["anyOf"]));
        let titled = titled.map(|option| (text(&option["title"]), option["const"].clone()));
        titled.chain(items(&one["enum"]).iter().map(|it| (text(it), it.clone()))).collect()
    }

    /// The field that takes the user's answer, and its value there.
    fn filled(&self, chosen: &[String]) -> (String, Value) {
        let (options, words) = (self.options(), chosen.join(", "));
        let value_of = |label| Some(options.iter().find(|(own, _)| own == label)?.1.clone());
        let value = match (chosen.iter().map(value_of).collect::<Option<Vec<_>>>(), self.own_words)
        {
            (Some(values), _) if self.takes_many() => values.into(),
            (Some(mut values), _) => values.pop().unwrap_or_default(),
            (None, Some(field)) => return (field.to_owned(), words.into()),
            (None, None) if self.schema["type"] == "string" => words.into(),
            (None, None) => words.parse().unwrap_or(words.into()),
        };
        (self.name.to_owned(), value)
    }
}

fn fields(params: &Value) -> Vec<Field<'_>> {
    let mut fields: Vec<Field> = Vec::new();
    for (name, schema) in params["requestedSchema"]["properties"].as_object().into_iter().flatten()
    {
        let field = Field { name, schema, own_words: None };
        let ending = fields.last().and_then(|last| name.strip_prefix(last.name));
        match fields.last_mut() {
            Some(last) if matches!(ending, Some("_custom" | "__other")) => {
                last.own_words = Some(name);
            }
            _ => fields.push(field),
        }
    }
    fields
}

fn tool(params: &Value, _: &Value) -> Tool {
    let (fields, message) = (fields(params), text(&params["message"]));
    // It only wants a yes, as for a call of an MCP tool.
    if fields.is_empty() {
        return with_input(Tool { name: message, ..Tool::default() }, params);
    }
    let question = |field: &Field| {
        let own = ["description", "title"].into_iter().find_map(|it| field.schema[it].as_str());
        let words = if fields.len() == 1 { &message } else { own.unwrap_or(field.name) };
        let options: Vec<_> = field.options().into_iter().map(|(label, _)| label).collect();
        let only_options = !options.is_empty() && field.own_words.is_none();
        json!({"question": words, "options": options, "multiple": field.takes_many(),
            "only_options": only_options})
    };
    questions(&json!({"questions": fields.iter().map(question).collect::<Vec<_>>()}))
}

fn result(params: &Value, choice: &Choice) -> Value {
    let answers = match choice {
        Choice::No(_) => return json!({"action": "decline"}),
        Choice::Yes => &[],
        Choice::Answers(answers) => answers.as_slice(),
    };
    let fields = fields(params);
    let content = fields.iter().zip(answers).map(|(field, chosen)| field.filled(chosen));
    json!({"action": "accept", "content": content.collect::<Map<_, _>>()})
}
