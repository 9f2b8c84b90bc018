//! JSON such as `[0,0,0,…]` takes up to fifty times its size as a tree. Wherever it stands, it must
//! stay text.

use super::{assert_no_flaw, capped, flaw};
use crate::support::Sandbox;

const BYTES: usize = 1 << 20;
/// Four times the message, and what any hook needs.
const MIB: usize = 4 * (BYTES >> 20) + 6;
const SECONDS: u32 = 30;

/// How an agent tells of a call.
pub struct Shape {
    pub agent: &'static str,
    pub shell: &'static str,
    mcp: &'static str,
    /// Before and after a call.
    events: [&'static str; 2],
    /// Kimi's results come by another way.
    result: Option<&'static str>,
}

const fn shape(
    agent: &'static str,
    shell: &'static str,
    mcp: &'static str,
    events: [&'static str; 2],
    result: &'static str,
) -> Shape {
    Shape { agent, shell, mcp, events, result: if result.is_empty() { None } else { Some(result) } }
}

const USUAL: [&str; 2] = ["PreToolUse", "PostToolUse"];
const BLOCKS: &str = r#""tool_response":{"content":@,"structuredContent":{}}"#;
const CONTENT: &str = r#""tool_response":{"llmContent":"","more":@}"#;
const PLUGIN: &str = r#""text":"","ok":true,"more":@"#;

#[rustfmt::skip]
pub const SHAPES: &[Shape] = &[
    shape("claude", "Bash", "mcp__a__b", USUAL, r#""tool_response":{"stdout":"","more":@}"#),
    shape("codex", "Bash", "mcp__a__b", USUAL, BLOCKS),
    shape("copilot", "Bash", "a-b", USUAL, r#""tool_result":{"more":@}"#),
    shape("cursor", "Shell", "MCP:b", ["preToolUse", "postToolUse"], r#""tool_output":@"#),
    shape("droid", "Execute", "a___b", USUAL, BLOCKS),
    shape("gemini", "run_shell_command", "mcp_a_b", ["BeforeTool", "AfterTool"], CONTENT),
    shape("grok", "run_terminal_command", "a__b", USUAL,
        r#""tool_response":{"type":"Bash","output_for_prompt":"","more":@}"#),
    shape("hermes", "terminal", "mcp__a__b", ["pre_tool_call", "post_tool_call"], PLUGIN),
    shape("kilo", "bash", "mcp__a__b", ["tool.execute.before", "tool.execute.after"], PLUGIN),
    shape("kimi", "Bash", "mcp__a__b", USUAL, ""),
    shape("omp", "bash", "mcp__a_b", ["tool_call", "tool_result"], PLUGIN),
    shape("opencode", "bash", "mcp__a__b", ["tool.execute.before", "tool.execute.after"], PLUGIN),
    shape("pi", "bash", "mcp__a__b", ["tool_call", "tool_result"], PLUGIN),
    shape("qwen", "run_shell_command", "mcp__a__b", USUAL, CONTENT),
];

impl Shape {
    fn of(agent: &str) -> &'static Self {
        SHAPES.iter().find(|shape| shape.agent == agent).unwrap()
    }

    fn message(&self, event: &str, tool: &str, input: &str, more: &str) -> String {
        if self.result == Some(PLUGIN) {
            return format!(
                "{{\"event\":\"{event}\",\"session\":\"s1\",\"tool\":{{\"name\":\"{tool}\",\
                 \"input\":{input}}},{more}}}"
            );
        }
        let call = format!(r#""tool_name":"{tool}","tool_input":{input}"#);
        format!(
            "{{\"hook_event_name\":\"{event}\",\"session_id\":\"s1\",\"conversation_id\":\"s1\",\
             {call},{more}}}"
        )
    }

    pub fn before(&self, tool: &str, input: &str) -> String {
        self.message(self.events[0], tool, input, r#""more":0"#)
    }
}

/// `item` again and again.
fn many(item: &str) -> String {
    item.repeat(BYTES / item.len())
}

fn list_of(item: &str) -> String {
    format!("[{}{item}]", many(&format!("{item},")))
}

/// Sends a message, with dense JSON in place of `@`, to a gate.
fn send(agent: &str, message: &str, (event, gate): (&str, &str), expected: &str) -> Option<String> {
    let sandbox = Sandbox::new();
    sandbox.user_hook(&format!("{event}/sync-a.sh"), gate);
    sandbox.write("message", message.replace(":@", &format!(":{}", list_of("0"))));
    let output = capped(&sandbox, MIB, SECONDS, &format!("tenter hook {agent} <message"));
    flaw(&format!("{agent} {}", tenter::text::one_line(message, 200)), &output, expected)
}

const REFUSE: (&str, &str) = ("tool_use", "echo judged; exit 1");
const REFUSE_AS_CLAUDE: (&str, &str) =
    ("tool_use", "# tenter: format=claude\necho judged $(wc -c | xargs | cut -c1-3) >&2; exit 2");

#[test]
fn in_the_arguments_of_an_mcp_tool_under_every_agent() {
    assert_eq!(SHAPES.len(), tenter::agents::names().len());
    let case = |shape: &Shape| {
        send(shape.agent, &shape.before(shape.mcp, r#"{"rows":@}"#), REFUSE_AS_CLAUDE, "judged 104")
    };
    assert_no_flaw(SHAPES.iter().map(case));
}

#[test]
fn in_a_result_that_is_replaced_under_every_agent() {
    let case = |shape: &Shape| {
        let message =
            shape.message(shape.events[1], shape.shell, r#"{"command":"ls"}"#, shape.result?);
        send(
            shape.agent,
            &message,
            ("tool_result", "tenter reply --output new; echo judged; exit 1"),
            "judged",
        )
    };
    assert_no_flaw(SHAPES.iter().map(case));
}

#[test]
fn in_a_call_that_is_rewritten() {
    let case = |agent| {
        let message =
            Shape::of(agent).before(Shape::of(agent).shell, r#"{"command":"old","more":@}"#);
        send(
            agent,
            &message,
            ("tool_use", "tenter reply --command new"),
            r#"{"command":"new","more":[0,0,"#,
        )
    };
    assert_no_flaw(["claude", "codex", "copilot", "gemini"].into_iter().map(case));
}

#[test]
fn in_what_is_taken_apart() {
    let (names, headers) = (list_of(r#""a""#), many(r"*** Add File: a\n"));
    let fields: String =
        (0..BYTES / 12).map(|number| [r#"""#, &number.to_string(), r#"":0,"#].concat()).collect();
    let patch = format!(r#""*** Begin Patch\n{headers}*** End Patch""#);
    let (values, paths) =
        ("over the limit of 10000 values", "its paths are over the limit of 10000");
    #[rustfmt::skip]
    let cases = [
        ("claude", "Bash", format!(r#"{{{fields}"command":"hidden"}}"#),
            "its arguments are over the limit"),
        ("claude", "mcp__a__b", format!(r#"{{{fields}"a":0}}"#), "judged"),
        ("claude", "mcp__a__b", format!(r#"{{"a":{names}}}"#), "judged"),
        ("claude", "Read", format!(r#"{{"file_path":{names}}}"#), values),
        ("claude", "Read", format!(r#"{{"file_path":"{}"}}"#, many("a/")), paths),
        ("claude", "Grep", format!(r#"{{"glob":"{}"}}"#, many("a,")), paths),
        ("claude", "AskUserQuestion",
            format!(r#"{{"questions":[{{"question":"a","options":{names}}}]}}"#), values),
        ("codex", "apply_patch", format!(r#"{{"command":{patch}}}"#), paths),
        ("codex", "Bash", format!(r#"{{"command":"true; apply_patch {}}}"#, &patch[1..]), paths),
        ("gemini", "read_many_files", format!(r#"{{"include":{names}}}"#), values),
        ("hermes", "patch", format!(r#"{{"patch":{patch}}}"#), paths),
        ("hermes", "vision_analyze", format!(r#"{{"image_url":"{}"}}"#, list_of(r#"\"a\""#)),
            paths),
        ("omp", "edit", format!(r#"{{"input":"{}"}}"#, many(r"[a#1a2b]\n")), paths),
        ("omp", "read", format!(r#"{{"path":"{}"}}"#, many("a,")), paths),
        ("omp", "read", format!(r#"{{"path":"{}"}}"#, "a:".repeat(15_000)), paths),
        ("omp", "bash", format!(r#"{{"command":"{}"}}"#, many("skill://a ")), paths),
        ("opencode", "task", format!(r#"{{"prompt":"{}"}}"#, many("@")), paths),
        ("omp", "edit", format!(r#"{{"path":"a","edits":{}}}"#, list_of(r#"{"rename":"b"}"#)),
            paths),
    ];
    let case = |(agent, tool, input, expected): (_, _, String, _)| {
        send(agent, &Shape::of(agent).before(tool, &input), REFUSE, expected)
    };
    assert_no_flaw(cases.into_iter().map(case));
}

#[test]
fn in_other_messages() {
    let claude =
        |event, more| Shape::of("claude").message(event, "Bash", r#"{"command":"ls"}"#, more);
    let asked = |agent| {
        Shape::of(agent).message(
            "PermissionRequest",
            "mcp__a__b",
            r#"{"a":@}"#,
            r#""agent_id":"a""#,
        )
    };
    let fetch = Shape::of("gemini")
        .before("web_fetch", &format!(r#"{{"prompt":"{}"}}"#, "http://a ".repeat(9000)));
    let edits = format!(r#"{{"path":"a","edits":{}}}"#, list_of(r#"{"oldText":""}"#));
    let edit = Shape::of("pi").before("edit", &edits);
    let hide = r#"# tenter: format=claude
        echo '{"hookSpecificOutput":{"hookEventName":"PostToolUse",
            "updatedToolOutput":{"stdout":"new"}}}'"#;
    let cases = [
        (
            "claude",
            claude("Stop", r#""background_tasks":@"#),
            ("agent_complete", REFUSE_AS_CLAUDE.1),
            "judged 104",
        ),
        (
            "claude",
            claude("PostToolUse", r#""tool_response":{"stdout":"","a":@}"#),
            ("tool_result", hide),
            r#""stdout":"new""#,
        ),
        ("claude", asked("claude"), ("permission_request", REFUSE.1), "judged"),
        ("qwen", asked("qwen").replace("agent_id", "b"), REFUSE, "judged"),
        ("pi", edit.clone(), REFUSE, "judged"),
        ("pi", edit, REFUSE_AS_CLAUDE, "too many parts"),
        ("gemini", fetch, REFUSE_AS_CLAUDE, "too many parts"),
    ];
    assert_no_flaw(
        cases
            .into_iter()
            .map(|(agent, message, gate, expected)| send(agent, &message, gate, expected)),
    );
}

#[test]
fn in_data_and_for_tenter_get() {
    let sandbox = Sandbox::new();
    sandbox.write("data", format!(r#"{{"rows":{}}}"#, list_of("0")));
    sandbox.write("paths", format!(r#"{{"tool":{{"paths":{}}}}}"#, list_of(r#""a""#)));
    let get = "echo $(tenter get rows | wc -l) $(tenter get rows.500000) $(tenter get --brief | \
        cut -c1-10); exit 1";
    sandbox.user_hook("own/sync-a.sh", get);
    let cases = [
        ("data", format!(r#"{} 0 {{"rows":[0"#, BYTES / 2 + 1)),
        ("paths", "limit of 10000".to_owned()),
    ];
    let case = |(file, expected): (_, String)| {
        flaw(
            file,
            &capped(&sandbox, MIB, SECONDS, &format!("tenter emit own --data - <{file}")),
            &expected,
        )
    };
    assert_no_flaw(cases.into_iter().map(case));
}

#[test]
fn twenty_megabytes_meet_their_gate() {
    let code = concat!(
        r#"gate tool_use 'echo judged; exit 1'; repeat 10000000 0, | "#,
        r#"call mcp__a__b '{"rows":[%s0]}'"#,
    );
    capped(&Sandbox::new(), 90, 120, code).answer().assert_blocks("sync-a.sh: judged");
}

#[test]
fn in_a_call_that_is_kept_and_shown() {
    let code = r#"gate tool_use 'exit 1'
        repeat 500000 0, | call mcp__a__b '{"rows":[%s0]}' >/dev/null
        tenter status --json | wc -c; tenter why >/dev/null; tenter allow s1 | cut -c1-30"#;
    assert_no_flaw(
        [flaw(
            "blocked",
            &capped(&Sandbox::new(), 2 * MIB, SECONDS, code),
            r#"json: {"rows":[0,0,"#,
        )]
        .into_iter(),
    );
}
