//! Turns an answer into a hook's JSON. Some agents discard it for one key that they do not know.

use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::schema::SPECIFIC;
use super::{Dialect, Meaning, Quirk};
use crate::draft::Draft;
use crate::event::{Answer, Decision};
use crate::json::Object;

/// The model sees this as the tool's error, so the first line keeps it from trying again.
pub fn in_place_of_result(output: &str, remark: Option<&str>) -> String {
    ["The tool has run. A hook replaced its output with this:", output]
        .into_iter()
        .chain(remark)
        .join("\n")
}

impl Dialect {
    pub fn plain_answer(&self, json: &Object, answer: &Answer) -> String {
        self.plain_draft(json, answer).finish()
    }

    pub fn plain_draft<'a>(&self, json: &Object, answer: &'a Answer) -> Draft<'a> {
        let fields = Draft::of(&self.plain_fields(json, answer));
        match answer.new_input() {
            Some(input) => fields.with_at(&[SPECIFIC, self.rewrite_field], input),
            None => fields,
        }
    }

    /// With a null in place of a call's new arguments.
    pub fn plain_fields(&self, json: &Object, answer: &Answer) -> Map<String, Value> {
        let event = self.event(json);
        let (mut top, mut specific) = (Map::new(), Map::new());
        let mut set = |name: &str, value: Value| drop(specific.insert(name.to_owned(), value));
        let mut decide = |word: &str, reason: &str| {
            top.insert("decision".to_owned(), json!(word));
            top.insert("reason".to_owned(), json!(reason));
        };
        let is_result = event.meaning == Meaning::ToolDone && self.has(Quirk::BlockReplacesResult);
        // A real block would replace the result, so its reason goes beside it.
        let mut context = answer.block_reason().filter(|_| is_result).or(answer.context.as_deref());
        if let Some(output) = answer.output.as_deref().filter(|_| is_result) {
            decide("block", &in_place_of_result(output, context.take()));
        }
        if let Some(context) = context {
            set("additionalContext", json!(context));
        }
        match (event.meaning, &answer.decision) {
            _ if is_result => {}
            (Meaning::ToolCall, Decision::Ask(reason)) if self.has(Quirk::NoPermissionDecision) => {
                decide("ask", reason);
            }
            (Meaning::ToolCall, Decision::Ask(reason) | Decision::Block(reason))
                if !self.has(Quirk::NoPermissionDecision) =>
            {
                let word = if answer.block_reason().is_some() { "deny" } else { "ask" };
                set("permissionDecision", json!(word));
                set("permissionDecisionReason", json!(reason));
            }
            (Meaning::ToolCall, Decision::Allow) => set("permissionDecision", json!("allow")),
            (Meaning::Permission, Decision::Allow) => set("decision", json!({"behavior": "allow"})),
            (Meaning::Permission, Decision::Block(reason)) => {
                set("decision", json!({"behavior": "deny", "message": reason}));
            }
            (_, Decision::Block(reason)) => decide(self.block_word, reason),
            (_, Decision::Pass | Decision::Allow | Decision::Ask(_)) => {}
        }
        if answer.rewritten.is_some() {
            set(self.rewrite_field, Value::Null);
            if self.has(Quirk::RewriteNeedsAllow) {
                set("permissionDecision", json!("allow"));
            }
        }
        if let Some(notice) =
            if is_result { answer.notice_with_reason() } else { self.notice(event.meaning, answer) }
        {
            top.shift_insert(0, "systemMessage".to_owned(), notice.into());
        }
        if !specific.is_empty() {
            specific.shift_insert(0, "hookEventName".to_owned(), event.name.into());
            top.insert(SPECIFIC.to_owned(), specific.into());
        }
        top
    }

    fn notice(&self, meaning: Meaning, answer: &Answer) -> Option<String> {
        let notice = answer.notice.clone();
        match &answer.decision {
            _ if !self.has(Quirk::HidesReasons) => notice,
            Decision::Ask(reason) => {
                Some(notice.map_or_else(|| reason.clone(), |notice| format!("{notice}\n{reason}")))
            }
            _ if meaning == Meaning::ToolCall || notice.is_some() => answer.notice_with_reason(),
            _ => None,
        }
    }
}
