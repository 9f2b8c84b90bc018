//! What a hook's exit code and output mean by Claude Code's rules.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::{ClaudeEvent, Input};
use crate::adapter::dialect::response;
use crate::adapter::dialect::schema::{self, SPECIFIC};
use crate::event::Decision;
use crate::json::{self, Object};
use crate::text;

/// A run that ended by itself.
pub struct Ran<'a> {
    pub code: i32,
    pub stdout: &'a str,
    pub stderr: &'a str,
}

#[derive(Debug, Default, PartialEq)]
pub struct ScriptAnswer {
    pub decision: Decision,
    pub command: Option<String>,
    /// All arguments of the call, anew. Only under Claude Code.
    pub input: Option<Map<String, Value>>,
    /// In place of the tool's output.
    pub output: Option<String>,
    /// For the model.
    pub context: Option<String>,
    /// For the user.
    pub notices: Vec<String>,
    /// The rest of the answer, for Claude Code itself.
    pub fields: Map<String, Value>,
    /// Why Claude Code would count the run as failed.
    pub failure: Option<String>,
}

/// One object of an answer. What is taken out has been dealt with.
#[derive(Default)]
struct Fields(Map<String, Value>);

impl Fields {
    fn take(&mut self, name: &str) -> Option<Value> {
        self.0.shift_remove(name).filter(|value| !value.is_null())
    }

    fn text(&mut self, name: &str) -> Option<String> {
        self.take(name)?.as_str().map(str::to_owned)
    }

    fn object(&mut self, name: &str) -> Option<Self> {
        if let Value::Object(fields) = self.take(name)? { Some(Self(fields)) } else { None }
    }

    fn put(&mut self, name: &str, value: impl Into<Value>) {
        self.0.insert(name.to_owned(), value.into());
    }

    fn put_object(&mut self, name: &str, inner: Self) {
        if !inner.0.is_empty() {
            self.put(name, inner.0);
        }
    }
}

impl ClaudeEvent {
    pub fn can_block(self) -> bool {
        !matches!(
            self,
            Self::SessionStart
                | Self::SessionEnd
                | Self::PostCompact
                | Self::StopFailure
                | Self::Interrupt
        )
    }

    /// Whether `"onFailure": "block"` counts.
    pub fn can_fail_closed(self) -> bool {
        self.can_block() && !self.is_stop()
    }

    fn is_stop(self) -> bool {
        matches!(self, Self::Stop | Self::SubagentStop)
    }

    /// A permission request has its own form of answer, and ignores exit 2 and `decision`.
    fn takes_plain_block(self) -> bool {
        self.can_block() && self != Self::PermissionRequest
    }
}

impl ScriptAnswer {
    pub fn failed(why: String) -> Self {
        Self { notices: vec![why.clone()], failure: Some(why), ..Self::default() }
    }

    fn blocks(&self) -> bool {
        matches!(self.decision, Decision::Block(_))
    }
}

impl Input {
    pub fn read(&self, ran: &Ran) -> ScriptAnswer {
        let stderr = ran.stderr.trim();
        let failed = || {
            if stderr.is_empty() { format!("exit code {}", ran.code) } else { stderr.to_owned() }
        };
        let json =
            serde_json::from_str::<Map<String, Value>>(&text::decode(ran.stdout.as_bytes())).ok();
        let is_plain = json.is_none();
        let mut answer = json.map(|answer| self.read_checked(answer)).unwrap_or_default();
        let takes_text =
            matches!(self.event, ClaudeEvent::SessionStart | ClaudeEvent::UserPromptSubmit);
        match ran.code {
            0 if is_plain && takes_text => {
                answer.context = Some(ran.stdout.trim().to_owned()).filter(|text| !text.is_empty());
            }
            0 => {}
            _ if answer.blocks() => {}
            2 if self.event.takes_plain_block() => answer.decision = Decision::Block(failed()),
            code => {
                answer.notices.extend(is_plain.then(failed));
                answer.failure = answer.failure.or((code != 2).then(failed));
            }
        }
        answer
    }

    /// Of an answer that Claude Code would reject, only a block counts.
    fn read_checked(&self, mut answer: Map<String, Value>) -> ScriptAnswer {
        let name = self.event.name();
        let meant = answer
            .get(SPECIFIC)
            .map(|specific| specific["hookEventName"].as_str().map(str::to_owned));
        let flaw = match &meant {
            Some(Some(other)) if other != name => {
                Some(format!("it answered for {other}, not for {name}"))
            }
            _ => schema::wrong_field(name, &answer).map(|field| {
                format!("its JSON is not in Claude Code's format: `{field}` is wrong")
            }),
        };
        if meant.flatten().as_deref() != Some(name) {
            answer.shift_remove(SPECIFIC);
        }
        let answer = self.read_json(Fields(answer));
        let Some(flaw) = flaw else { return answer };
        let decision = if answer.blocks() { answer.decision } else { Decision::Pass };
        ScriptAnswer { decision, ..ScriptAnswer::failed(flaw) }
    }

    fn read_json(&self, mut top: Fields) -> ScriptAnswer {
        let mut specific = top.object(SPECIFIC).unwrap_or_default();
        // Passed on, `async` would make Claude Code stop waiting for every gate.
        top.take("async");
        top.take("asyncTimeout");
        specific.take("hookEventName");
        let mut answer = ScriptAnswer {
            context: specific.text("additionalContext").filter(|text| !text.is_empty()),
            notices: top.text("systemMessage").into_iter().collect(),
            ..ScriptAnswer::default()
        };
        self.decide(&mut answer, &mut top, &mut specific);
        if self.event == ClaudeEvent::PostToolUse {
            self.update_output(&mut answer, &mut specific);
        }
        self.end_or_prolong_turn(&mut answer, &mut top);
        if self.is_under_claude {
            top.put_object(SPECIFIC, specific);
            answer.fields = top.0;
        } else {
            // Neither is a loss: no agent shows a script's stdout, or why it approved.
            top.take("suppressOutput");
            specific.take("permissionDecisionReason");
            let dialog = specific.object("decision").unwrap_or_default();
            let rest = [top, specific, dialog];
            report_dropped(&mut answer, rest.iter().flat_map(|fields| fields.0.keys()));
        }
        answer
    }

    fn decide(&self, answer: &mut ScriptAnswer, top: &mut Fields, specific: &mut Fields) {
        let old = top.text("decision");
        let mut dialog = Fields::default();
        let (word, reason, updated) = match self.event {
            ClaudeEvent::PermissionRequest => {
                dialog = specific.object("decision").unwrap_or_default();
                (dialog.text("behavior"), dialog.text("message"), dialog.object("updatedInput"))
            }
            ClaudeEvent::PreToolUse => (
                specific
                    .text("permissionDecision")
                    .or((old.as_deref() == Some("approve")).then(|| "allow".into())),
                specific.text("permissionDecisionReason"),
                specific.object("updatedInput"),
            ),
            _ => (None, None, None),
        };
        let is_approved = self.event == ClaudeEvent::PreToolUse && word.as_deref() == Some("allow");
        if let Some(reason) = reason.as_deref().filter(|_| is_approved) {
            specific.put("permissionDecisionReason", reason);
        }
        let reason = reason.or(top.text("reason")).unwrap_or_else(|| "no reason given".to_owned());
        answer.decision = match word.as_deref() {
            Some("deny") => Decision::Block(reason),
            _ if old.as_deref() == Some("block") && self.event.takes_plain_block() => {
                Decision::Block(reason)
            }
            Some("ask") => Decision::Ask(reason),
            Some("allow") => Decision::Allow,
            _ => Decision::Pass,
        };
        // Tenter itself approves no question, but such a hook may have filled in the answers.
        let answers = answer.decision == Decision::Allow
            && self.is_under_claude
            && self.subject() == Some("AskUserQuestion");
        match (self.event, word) {
            (ClaudeEvent::PermissionRequest, _) if answers => dialog.put("behavior", "allow"),
            (_, Some(word)) if answers || word == "defer" => {
                specific.put("permissionDecision", word);
            }
            _ => {}
        }
        specific.put_object("decision", dialog);
        if let Some(Fields(updated)) = updated.filter(|_| !answer.blocks()) {
            self.update_input(answer, updated);
        }
    }

    /// Only a shell command can be rewritten under every agent. Any other call must not run as it
    /// was, so the model is told what to send instead.
    fn update_input(&self, answer: &mut ScriptAnswer, updated: Map<String, Value>) {
        let given = json::field_of(&self.message, "tool_input");
        if self.is_under_claude {
            answer.input = Some(updated).filter(|updated| !is_same(given, updated));
            return;
        }
        let given = given.map(Object::of).unwrap_or_default();
        let mut changed = Fields(
            updated.into_iter().filter(|(name, value)| !is_same(given.raw(name), value)).collect(),
        );
        if self.subject() == Some("Bash") {
            answer.command = changed.text("command");
            report_dropped(answer, changed.0.keys());
        } else if !changed.0.is_empty() {
            answer.decision =
                Decision::Block(format!("make this call again with {}", json!(changed.0)));
        }
    }

    fn update_output(&self, answer: &mut ScriptAnswer, specific: &mut Fields) {
        let is_mcp = self.subject().is_some_and(|tool| tool.starts_with("mcp__"));
        let for_mcp = specific.take("updatedMCPToolOutput").filter(|_| is_mcp);
        let updated = specific.take("updatedToolOutput").or(for_mcp);
        if let Some(updated) = updated
            .filter(|updated| !is_same(json::field_of(&self.message, "tool_response"), updated))
        {
            answer.output = Some(response::text_of(&updated));
            if self.is_under_claude {
                specific.put("updatedToolOutput", updated);
            }
        }
    }

    fn end_or_prolong_turn(&self, answer: &mut ScriptAnswer, top: &mut Fields) {
        let ends = top.take("continue") == Some(false.into()) && self.event.can_block();
        let reason = top.text("stopReason");
        if !ends {
            if self.event.is_stop() && answer.decision == Decision::Pass {
                answer.decision = answer.context.take().map_or(Decision::Pass, Decision::Block);
            }
            return;
        }
        if self.event.is_stop() {
            (answer.decision, answer.context) = (Decision::Pass, None);
        }
        // A refused prompt starts no turn, which is all that was asked for.
        let at_prompt = self.event == ClaudeEvent::UserPromptSubmit;
        if self.is_under_claude && !at_prompt {
            top.put("continue", false);
            top.0.extend(reason.map(|reason| ("stopReason".to_owned(), reason.into())));
        } else if self.event.is_stop() {
            answer.notices.extend(reason);
        } else {
            if !answer.blocks() {
                answer.decision = Decision::Block(reason.unwrap_or_else(|| "stop here".to_owned()));
            }
            let notice = "only Claude Code ends the turn for `continue`, so it is a block here";
            answer.notices.extend((!at_prompt).then(|| notice.to_owned()));
        }
    }
}

/// `given` is parsed only if that takes no more memory than the script's answer has.
fn is_same<T: Serialize + DeserializeOwned + PartialEq>(
    given: Option<&RawValue>,
    answered: &T,
) -> bool {
    let given = given.unwrap_or(RawValue::NULL).get();
    let values =
        json::count_values(&serde_json::to_string(answered).unwrap_or_default(), usize::MAX);
    json::count_values(given, values + 1) == values
        && serde_json::from_str(given).is_ok_and(|given: T| given == *answered)
}

fn report_dropped<'a>(answer: &mut ScriptAnswer, names: impl Iterator<Item = &'a String>) {
    let names = itertools::join(names.map(|name| format!("`{name}`")), ", ");
    if !names.is_empty() {
        answer.notices.push(format!("this agent does not support {names}"));
    }
}

#[cfg(test)]
mod tests {
    use ClaudeEvent::*;

    use super::*;
    use crate::draft::Draft;

    fn read(event: ClaudeEvent, code: i32, stdout: &str) -> ScriptAnswer {
        let message = json!({"tool_name": "Bash", "tool_input": {"command": "ls"}});
        Input::new(event, &Draft::of(&message), false).read(&Ran { code, stdout, stderr: "why\n" })
    }

    fn specific(event: ClaudeEvent, mut fields: Value) -> String {
        fields["hookEventName"] = event.name().into();
        json!({"hookSpecificOutput": fields}).to_string()
    }

    fn block(reason: &str) -> Decision {
        Decision::Block(reason.to_owned())
    }

    #[test]
    fn exit_2_blocks_where_claude_lets_it_and_other_codes_warn() {
        for event in [PreToolUse, PostToolUse, UserPromptSubmit, Stop, SubagentStop] {
            assert_eq!(read(event, 2, "").decision, block("why"));
        }
        for (event, code) in
            [(PreToolUse, 1), (Stop, 127), (SessionStart, 2), (PermissionRequest, 2)]
        {
            let failure = (code != 2).then(|| "why".to_owned());
            assert_eq!(
                read(event, code, "text"),
                ScriptAnswer { notices: vec!["why".into()], failure, ..ScriptAnswer::default() }
            );
        }
    }

    #[test]
    fn plain_output_is_context_at_the_start_and_at_a_prompt_alone() {
        assert_eq!(read(SessionStart, 0, "fact\n").context.unwrap(), "fact");
        assert_eq!(read(UserPromptSubmit, 0, "{broken").context.unwrap(), "{broken");
        assert_eq!(read(PreToolUse, 0, "fact"), ScriptAnswer::default());
        assert_eq!(read(Stop, 0, "fact"), ScriptAnswer::default());
    }

    #[test]
    fn json_decides() {
        let permission = |word| {
            specific(
                PreToolUse,
                json!({"permissionDecision": word, "permissionDecisionReason": "r"}),
            )
        };
        let dialog = |word| {
            specific(PermissionRequest, json!({"decision": {"behavior": word, "message": "r"}}))
        };
        let table = [
            (PreToolUse, 0, permission("deny"), block("r")),
            (PreToolUse, 1, permission("deny"), block("r")),
            (PreToolUse, 0, permission("ask"), Decision::Ask("r".into())),
            (PreToolUse, 0, permission("allow"), Decision::Allow),
            (PreToolUse, 2, permission("allow"), block("why")),
            (PreToolUse, 0, r#"{"decision":"approve"}"#.into(), Decision::Allow),
            (PermissionRequest, 0, dialog("deny"), block("r")),
            (PermissionRequest, 0, dialog("allow"), Decision::Allow),
            (PostToolUse, 0, r#"{"decision":"block","reason":"r"}"#.into(), block("r")),
            (SessionStart, 0, r#"{"decision":"block","continue":false}"#.into(), Decision::Pass),
            (UserPromptSubmit, 0, r#"{"continue":false,"stopReason":"r"}"#.into(), block("r")),
            (Stop, 0, r#"{"continue":false,"decision":"block"}"#.into(), Decision::Pass),
            (Stop, 0, specific(Stop, json!({"additionalContext": "r"})), block("r")),
        ];
        for (event, code, stdout, decision) in table {
            assert_eq!(read(event, code, &stdout).decision, decision, "{stdout}");
        }
    }

    #[test]
    fn json_that_claude_rejects_only_warns() {
        for stdout in
            [r#"{"decision":"deny"}"#.into(), specific(Stop, json!({"permissionDecision": "deny"}))]
        {
            let answer = read(PreToolUse, 0, &stdout);
            assert!(answer.decision == Decision::Pass && answer.notices.len() == 1, "{stdout}");
        }
    }

    #[test]
    fn updated_input_rewrites_a_command_and_turns_back_any_other_call() {
        let update = |input| {
            specific(PreToolUse, json!({"permissionDecision": "allow", "updatedInput": input}))
        };
        assert_eq!(
            read(PreToolUse, 0, &update(json!({"command": "ls -a"}))).command.unwrap(),
            "ls -a"
        );
        assert_eq!(read(PreToolUse, 0, &update(json!({"command": "ls"}))).command, None);

        let message =
            json!({"tool_name": "Write", "tool_input": {"file_path": "/a", "content": "x"}});
        let stdout = update(json!({"file_path": "/b", "content": "x"}));
        let answer = Input::new(PreToolUse, &Draft::of(&message), false).read(&Ran {
            code: 0,
            stdout: &stdout,
            stderr: "",
        });
        assert_eq!(answer.decision, block(r#"make this call again with {"file_path":"/b"}"#));
    }
}
