//! Qwen Code: command hooks in `settings.json`.

mod census;
mod decode;

use std::path::Path;

use super::described::qwen as described;
use crate::adapter::Agent;
use crate::adapter::dialect::{self, Dialect};
use crate::connect::Site;
use crate::problem::Problem;

const DIALECT: Dialect = Dialect {
    result: |json, _| (Some(true), Some(json.object("tool_response").prose("llmContent"))),
    decode: decode::decode,
    answer: decode::answer,
    ..described::DIALECT
};

pub static AGENT: Agent = Agent { obstacles, ..described::agent(&DIALECT, census::CENSUS) };

fn obstacles(site: &Site, cwd: &Path) -> Vec<Problem> {
    let files =
        [None, Some(cwd)].into_iter().filter_map(|project| DIALECT.file(site.env, project).ok());
    let mut problems = dialect::switched_off(site.env, "disableAllHooks", files);
    problems.extend(site.switched_off_by(&["QWEN_CODE_SAFE_MODE", "QWEN_CODE_SIMPLE"]));
    problems
}
