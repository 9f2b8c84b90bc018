//! Any message, under any agent, decodes to tools whose paths are absolute.
#![no_main]

use tenter::adapter::{Memory, Message};
use tenter::agents::ALL;
use tenter::event::Report;
use tenter::json::Object;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let json = &Object::salvage(text).0;
    for agent in ALL.iter().filter(|agent| agent.protocol.origin(json).is_some()) {
        let (census, cwd, home) = (&agent.census, "/project".as_ref(), Some("/home/me".as_ref()));
        let message = Message { json, census, cwd, home, variable: &|_| None, via: "user" };
        for report in agent.protocol.decode(&message, &mut Memory::new()).reports {
            if let Report::ToolCall(tool) = report {
                assert!(tool.paths.iter().all(|path| path.starts_with('/')), "{tool:?}");
                tool.summary();
            }
        }
    }
});
