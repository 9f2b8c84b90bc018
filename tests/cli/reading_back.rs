//! What Tenter writes of an event or a run, it can read again.

use std::time::Duration;

use serde_json::{Value, json};
use tenter::event::{CATALOG, Event, Run, RunResult};
use tenter::json::Object;
use tenter::os::child::Exit;

use crate::support::Sandbox;

#[test]
fn each_event_reads_back_from_its_payload() {
    let sandbox = Sandbox::with_live_tree();
    sandbox.project_hook("all/keep.sh", "cat >payload");
    for info in CATALOG {
        sandbox.tenter(&["test", info.name]).ok();
        let text = sandbox.read("payload");
        let event = Event::read(info.name, &Object::salvage(&text).0).unwrap();
        let (written, read): (Value, Value) = (serde_json::from_str(&text).unwrap(), json!(event));
        assert_eq!(event.name(), info.name);
        for field in info.fields {
            let pointer =
                if *field == "tool" { "/tool/input".to_owned() } else { format!("/{field}") };
            assert_eq!(
                read.pointer(&pointer).unwrap(),
                written.pointer(&pointer).unwrap(),
                "{}",
                info.name
            );
        }
    }
}

#[test]
fn each_result_reads_back_from_the_journal() {
    for (text, result) in [
        ("exit 3, ask, on trial", RunResult::Ended(Exit::Code(3))),
        ("killed by signal 9", RunResult::Ended(Exit::Signal(9))),
        ("timed out after 1.5 s", RunResult::Ended(Exit::TimedOut(Duration::from_millis(1500)))),
        ("started", RunResult::Started),
        ("skipped: a, b: c", RunResult::Skipped("a, b: c".to_owned())),
        ("cannot start: it has no run bit", RunResult::NotStarted("it has no run bit".to_owned())),
    ] {
        let stored = json!({"script": "a", "tree": "b", "mode": "sync", "result": text});
        let run: Run = serde_json::from_value(stored).unwrap();
        assert_eq!((&run.result, &json!(run)["result"]), (&result, &json!(text)));
    }
}
