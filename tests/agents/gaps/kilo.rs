use serde_json::json;

use super::files::assert_kept_from;
use crate::peculiar_to;
use crate::support::{Agent, Lab};

peculiar_to!(Kilo, a_call_has_the_files_that_kilo_touches);
fn a_call_has_the_files_that_kilo_touches() {
    let lab = Lab::connected(Agent::Kilo);
    let ready = json!({"pattern": "gone"});
    assert_kept_from(
        &lab,
        || lab.launch(),
        &[
            ("a.secret", "read", json!({"filePath": "a.secret"})),
            (
                "sub/b.secret",
                "grep",
                json!({"pattern": "inside", "include": "b.*", "literal": true}),
            ),
            (
                "sub/c.secret",
                "background_process",
                json!({"action": "start", "command": "rm c.secret; echo gone", "workdir": "sub",
                    "ready": ready}),
            ),
        ],
    );
}
