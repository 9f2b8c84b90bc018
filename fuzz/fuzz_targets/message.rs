//! Any message, under any agent, decodes to tools whose paths are absolute.
#![no_main]

use std::path::Path;

use tenter::agents::message::Object;
use tenter::agents::{ALL, Incoming, Memory};
use tenter::event::Report;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let message = &Object::salvage(text).0;
    let incoming = Incoming {
        message,
        cwd: Path::new("/project"),
        home: Some(Path::new("/home")),
        via: "user",
        keyboard_reader: || None,
    };
    for agent in ALL.iter().filter(|agent| (agent.origin)(message).is_some()) {
        for report in (agent.decode)(&incoming, &mut Memory::new()).reports {
            if let Report::ToolCall(tool) = report {
                assert!(tool.paths.iter().all(|path| path.starts_with('/')), "{tool:?}");
                tool.summary();
            }
        }
    }
});
