//! What a hook's exit code and output mean by Claude Code's rules.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::{ClaudeEvent, Input};
use crate::event::Decision;

/// A run that ended by itself.
pub struct Ran<'a> {
    pub code: i32,
    pub stdout: &'a str,
    pub stderr: &'a str,
}

#[derive(Debug, Default, PartialEq)]
pub struct Reading {
    pub decision: Decision,
    pub command: Option<String>,
    /// For the model.
    pub context: Option<String>,
    /// For the user.
    pub notice: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Output {
    #[serde(rename = "continue")]
    go_on: Option<bool>,
    stop_reason: Option<String>,
    system_message: Option<String>,
    decision: Option<OldDecision>,
    reason: Option<String>,
    #[serde(rename = "hookSpecificOutput")]
    specific: Option<Specific>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum OldDecision {
    Approve,
    Block,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Specific {
    hook_event_name: String,
    additional_context: Option<String>,
    permission_decision: Option<Permission>,
    permission_decision_reason: Option<String>,
    updated_input: Option<Map<String, Value>>,
    decision: Option<DialogAnswer>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DialogAnswer {
    behavior: Permission,
    message: Option<String>,
    updated_input: Option<Map<String, Value>>,
}

#[derive(Deserialize, Clone, Copy)]
#[serde(rename_all = "lowercase")]
enum Permission {
    Allow,
    Ask,
    Deny,
    Defer,
}

impl Input {
    pub fn read(&self, ran: &Ran) -> Reading {
        let notice = |text: String| Reading { notice: Some(text), ..Reading::default() };
        let json = serde_json::from_str::<Value>(ran.stdout).ok().filter(Value::is_object);
        let stderr = ran.stderr.trim();
        let failed = || if stderr.is_empty() { format!("exit code {}", ran.code) } else { stderr.to_owned() };
        let mut reading = match json.map(Output::deserialize) {
            Some(Ok(output)) => self.read_json(output),
            Some(Err(error)) => notice(format!("its JSON is not what Claude Code takes: {error}")),
            None if ran.code != 0 => notice(failed()),
            None => {
                let is_context =
                    matches!(self.event, ClaudeEvent::SessionStart | ClaudeEvent::UserPromptSubmit);
                let text = Some(ran.stdout.trim()).filter(|text| is_context && !text.is_empty());
                Reading { context: text.map(str::to_owned), ..Reading::default() }
            }
        };
        let exit_blocks = self.can_block() && self.event != ClaudeEvent::PermissionRequest;
        if ran.code == 2 && exit_blocks && !matches!(reading.decision, Decision::Block(_)) {
            reading = Reading { decision: Decision::Block(failed()), ..Reading::default() };
        }
        reading
    }

    fn can_block(&self) -> bool {
        use ClaudeEvent::{Interrupt, PostCompact, SessionEnd, SessionStart, StopFailure};
        !matches!(self.event, SessionStart | SessionEnd | PostCompact | StopFailure | Interrupt)
    }

    fn read_json(&self, output: Output) -> Reading {
        let name = self.event.name();
        let specific = match output.specific {
            Some(specific) if specific.hook_event_name != name => {
                let notice = format!("it answered for {}, not for {name}", specific.hook_event_name);
                return Reading { notice: Some(notice), ..Reading::default() };
            }
            specific => specific.unwrap_or_default(),
        };
        let (permission, reason, updated) = match (self.event, specific.decision) {
            (ClaudeEvent::PermissionRequest, Some(answer)) => {
                (Some(answer.behavior), answer.message, answer.updated_input)
            }
            (ClaudeEvent::PreToolUse, _) => {
                let approved = (output.decision == Some(OldDecision::Approve)).then_some(Permission::Allow);
                let permission = specific.permission_decision.or(approved);
                (permission, specific.permission_decision_reason, specific.updated_input)
            }
            _ => (None, None, None),
        };
        let reason = reason.or(output.reason).unwrap_or_else(|| "no reason given".to_owned());
        let blocks = output.decision == Some(OldDecision::Block)
            && self.can_block()
            && self.event != ClaudeEvent::PermissionRequest;
        let decision = match permission {
            Some(Permission::Deny) => Decision::Block(reason),
            _ if blocks => Decision::Block(reason),
            Some(Permission::Ask) => Decision::Ask(reason),
            Some(Permission::Allow) => Decision::Allow,
            Some(Permission::Defer) | None => Decision::Pass,
        };
        let context = specific.additional_context.filter(|text| !text.is_empty());
        let mut reading = Reading { decision, command: None, context, notice: output.system_message };
        if let Some(updated) = updated {
            self.update_input(&mut reading, updated);
        }
        self.end_or_prolong_turn(&mut reading, output.go_on == Some(false), output.stop_reason);
        reading
    }

    /// Only a shell command can be rewritten under every agent. Any other call must not run as it
    /// was, so the model is told what to send instead.
    fn update_input(&self, reading: &mut Reading, updated: Map<String, Value>) {
        let given = &self.message["tool_input"];
        if self.subject() == Some("Bash") {
            let command = updated.get("command").filter(|command| **command != given["command"]);
            reading.command = command.and_then(Value::as_str).map(str::to_owned);
            return;
        }
        let changed: Map<_, _> = updated.into_iter().filter(|(name, value)| given[name] != *value).collect();
        if !changed.is_empty() && !matches!(reading.decision, Decision::Block(_)) {
            reading.decision =
                Decision::Block(format!("make this call again with {}", Value::Object(changed)));
        }
    }

    fn end_or_prolong_turn(&self, reading: &mut Reading, ends: bool, reason: Option<String>) {
        let at_stop = matches!(self.event, ClaudeEvent::Stop | ClaudeEvent::SubagentStop);
        if at_stop && ends {
            *reading = Reading { notice: reason, ..Reading::default() };
        } else if at_stop && reading.decision == Decision::Pass {
            reading.decision = reading.context.take().map_or(Decision::Pass, Decision::Block);
        } else if ends && self.can_block() && !matches!(reading.decision, Decision::Block(_)) {
            // Not every agent's turn can be ended from outside. A block is the nearest thing.
            reading.decision = Decision::Block(reason.unwrap_or_else(|| "stop here".to_owned()));
        }
    }
}

#[cfg(test)]
mod tests {
    use ClaudeEvent::*;
    use serde_json::json;

    use super::*;

    fn read(event: ClaudeEvent, code: i32, stdout: &str) -> Reading {
        let message = json!({"tool_name": "Bash", "tool_input": {"command": "ls"}});
        Input { event, message }.read(&Ran { code, stdout, stderr: "why\n" })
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
        for (event, code) in [(PreToolUse, 1), (Stop, 127), (SessionStart, 2), (PermissionRequest, 2)] {
            assert_eq!(
                read(event, code, "text"),
                Reading { notice: Some("why".into()), ..Reading::default() }
            );
        }
    }

    #[test]
    fn plain_output_is_context_at_the_start_and_at_a_prompt_alone() {
        assert_eq!(read(SessionStart, 0, "fact\n").context.unwrap(), "fact");
        assert_eq!(read(UserPromptSubmit, 0, "{broken").context.unwrap(), "{broken");
        assert_eq!(read(PreToolUse, 0, "fact"), Reading::default());
        assert_eq!(read(Stop, 0, "fact"), Reading::default());
    }

    #[test]
    fn json_decides() {
        let permission =
            |word| specific(PreToolUse, json!({"permissionDecision": word, "permissionDecisionReason": "r"}));
        let dialog =
            |word| specific(PermissionRequest, json!({"decision": {"behavior": word, "message": "r"}}));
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
        for stdout in [r#"{"decision":"deny"}"#.into(), specific(Stop, json!({"permissionDecision": "deny"}))]
        {
            let reading = read(PreToolUse, 0, &stdout);
            assert!(reading.decision == Decision::Pass && reading.notice.is_some(), "{stdout}");
        }
    }

    #[test]
    fn updated_input_rewrites_a_command_and_turns_back_any_other_call() {
        let update =
            |input| specific(PreToolUse, json!({"permissionDecision": "allow", "updatedInput": input}));
        assert_eq!(read(PreToolUse, 0, &update(json!({"command": "ls -a"}))).command.unwrap(), "ls -a");
        assert_eq!(read(PreToolUse, 0, &update(json!({"command": "ls"}))).command, None);

        let message = json!({"tool_name": "Write", "tool_input": {"file_path": "/a", "content": "x"}});
        let stdout = update(json!({"file_path": "/b", "content": "x"}));
        let reading =
            Input { event: PreToolUse, message }.read(&Ran { code: 0, stdout: &stdout, stderr: "" });
        assert_eq!(reading.decision, block(r#"make this call again with {"file_path":"/b"}"#));
    }
}
