//! What waits for the user, and what the user says to it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Tool, call_text};
use crate::json::{Object, string_of};
use crate::text;

/// Of a gate's reason in a notification, where it stands before the call.
const REASON_BYTES: usize = 160;

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RequestKind {
    /// The agent's own approval dialog.
    #[default]
    Permission,
    Question,
    /// A gate wants the user's word.
    Ask,
}

/// A request as `status --json` and the `alert` event show it.
#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    pub id: String,
    pub kind: RequestKind,
    pub text: String,
    /// The whole call. It can be many megabytes, so it is added only where the request is shown.
    pub tool: Option<Arc<Value>>,
    /// The same with a mark in place of each secret, if it contains any. Alerts have this as their
    /// `tool`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool_hidden: Option<Arc<Value>>,
    pub options: Vec<String>,
    /// Several options may be chosen.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub multiple: bool,
    /// The agent takes no answer in the user's own words.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub only_options: bool,
}

impl Request {
    /// No session's id starts with this.
    pub const ID_START: char = 'r';
    pub const ID_DIGITS: usize = 6;

    pub fn is_id(word: &str) -> bool {
        let digits = Self::call_id(word).strip_prefix(Self::ID_START);
        digits.is_some_and(|digits| {
            digits.len() == Self::ID_DIGITS && digits.bytes().all(|digit| digit.is_ascii_hexdigit())
        })
    }

    /// The questions of one call share the part before the dot.
    pub fn call_id(id: &str) -> &str {
        id.split_once('.').map_or(id, |(call, _)| call)
    }

    /// As it may leave the terminal.
    pub fn without_secrets(&self) -> Self {
        let tool = self.tool_hidden.clone().or_else(|| self.tool.clone());
        Self { tool, tool_hidden: None, ..self.clone() }
    }

    /// What a notification says, and its buttons, each with the words of its answer. A call that
    /// takes more than `bytes` or `lines` is not shown whole, and so gets no Allow.
    pub fn as_notification(&self, bytes: usize, lines: usize) -> (String, Vec<(String, String)>) {
        let button = |label: &str, words: &str| (text::one_line(label, 40), words.to_owned());
        if self.kind == RequestKind::Question {
            let options = self.options.iter().zip(1..).filter(|_| !self.multiple);
            let buttons =
                options.map(|(label, number)| button(label, &number.to_string())).collect();
            return (text::clip(&self.text, bytes / 4).into_owned(), buttons);
        }
        let fitting = (0..=REASON_BYTES).rev().map(|limit| text::one_line(&self.text, limit));
        let mut asked = fitting.take_while(|_| self.kind == RequestKind::Ask);
        let reason = asked.find(|line| line.len() <= REASON_BYTES).map(|line| line + "\n");
        let call = self.without_secrets().tool.as_deref().map(call_text).unwrap_or_default();
        let (reason, deny) = (reason.unwrap_or_default(), button("Deny", "no"));
        if !call.is_empty() && call.len() <= bytes && call.lines().count() <= lines {
            return (reason + &call, vec![button("Allow", "yes"), deny]);
        }
        let start = text::one_line(&call, 160);
        (format!("{reason}{start}\nToo long to allow from here; see `tenter board`."), vec![deny])
    }

    /// Reads what the user typed. An error says what would do.
    pub fn parse_choice(&self, words: &str) -> Result<Choice, String> {
        let words = words.trim();
        let numbers: Result<Vec<usize>, _> =
            words.split(',').map(|word| word.trim().parse()).collect();
        if words.is_empty() {
            return Err("the answer is empty".to_owned());
        }
        if self.kind != RequestKind::Question {
            return match words.to_lowercase().as_str() {
                "yes" | "y" => Ok(Choice::Yes),
                "no" | "n" => Ok(Choice::No(None)),
                // In the agent's own dialog, a number may mean "always".
                _ if numbers.is_ok() => {
                    Err("this request has no options, and takes `yes` or `no`".to_owned())
                }
                _ => Ok(Choice::No(Some(words.to_owned()))),
            };
        }
        let chosen = match numbers {
            Ok(numbers) if !self.options.is_empty() => {
                let label = |number: usize| self.options.get(number.checked_sub(1)?).cloned();
                let labels = numbers.into_iter().map(label).collect::<Option<Vec<_>>>();
                labels.ok_or_else(|| format!("the options go from 1 to {}", self.options.len()))?
            }
            _ => {
                let named =
                    self.options.iter().find(|label| label.to_lowercase() == words.to_lowercase());
                if named.is_none() && self.only_options {
                    return Err("this question accepts only one of its listed options".to_owned());
                }
                vec![named.map_or(words, String::as_str).to_owned()]
            }
        };
        if chosen.len() > 1 && !self.multiple {
            return Err("this question takes one option".to_owned());
        }
        Ok(Choice::Answers(vec![chosen]))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Choice {
    /// This once.
    Yes,
    /// With the user's words for the model.
    No(Option<String>),
    /// For each question, the labels of the chosen options, or the user's own text.
    Answers(Vec<Vec<String>>),
}

impl Choice {
    /// What the model is told of a no.
    pub fn refusal(words: Option<&str>) -> String {
        match words {
            Some(words) => format!("The user declined this call, and said: {words}"),
            None => "The user declined this call.".to_owned(),
        }
    }
}

/// How the user's choice reaches the agent.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Route {
    /// Typed into the agent's dialog.
    #[default]
    Keys,
    /// The hook that reported the request waits for it.
    Hook,
    /// The plugin gets the request's id, and calls again to wait for it.
    Plugin,
    /// The relay of an editor's protocol sees the dialog, and opens the request itself.
    Relay,
}

/// One question in a call of an agent's question tool.
#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Question {
    pub text: String,
    pub options: Vec<String>,
    pub multiple: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub only_options: bool,
}

impl Question {
    pub fn all_of(tool: &Tool) -> Vec<Self> {
        let Some(input) = tool.raw_input().map(Object::of) else { return Vec::new() };
        let listed: Vec<Self> =
            input.objects("questions").filter_map(|one| Self::read(&one)).collect();
        let only = || Self::read(&input).or_else(|| Self::read_form(&input));
        if listed.is_empty() { only().into_iter().collect() } else { listed }
    }

    /// A form as MCP describes one, if it has a single field that takes a text.
    fn read_form(form: &Object) -> Option<Self> {
        let fields = form.object("requestedSchema").object("properties");
        let [(_, field)] = fields.fields() else { return None };
        let field = Some(Object::of(field)).filter(|field| field.text("type") == "string")?;
        let titles =
            || field.objects("oneOf").filter_map(|option| option.string("title")).collect();
        let options = field.get("enumNames").or_else(|| field.get("enum")).unwrap_or_else(titles);
        Some(Self { text: form.string("message")?, options, ..Self::default() })
    }

    /// The agents' tools differ only in the names of their fields.
    fn read(fields: &Object) -> Option<Self> {
        let given = ["options", "choices"].into_iter().flat_map(|name| fields.items(name));
        let labels = given
            .filter_map(|option| string_of(option).or_else(|| Object::of(option).string("label")));
        let is_yes_or_no = fields.text("type") == "yesno";
        let options = if is_yes_or_no { vec!["Yes".into(), "No".into()] } else { labels.collect() };
        let flags = ["multiSelect", "multi_select", "multiple", "multi"];
        let multiple = flags.into_iter().any(|name| fields.flag(name));
        let only_options = fields.flag("only_options");
        Some(Self { text: fields.string("question")?, options, multiple, only_options })
    }
}
