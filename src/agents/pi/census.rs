use crate::adapter::census::Census;
use crate::adapter::{Message, paths};
use crate::agents::described;
use crate::event::ToolKind::Read;
use crate::event::{Lookup, Tool};
use crate::json::Object;

pub const CENSUS: Census = Census { clean_path, refine, ..described::pi::CENSUS };

fn clean_path(path: &str) -> String {
    let path = paths::with_plain_spaces(path.strip_prefix('@').unwrap_or(path));
    paths::of_file_url(&path).filter(|_| path.starts_with("file:")).unwrap_or(path)
}

fn refine(_: &Message, _: &Object, tool: &mut Tool) {
    if tool.kind == Read {
        tool.lookups.extend(tool.paths.iter().flat_map(|path| paths::lookalikes(path)));
    }
    // Pi takes the dot off a glob such as `./src/*.rs`, with which ripgrep would match nothing.
    for lookup in &mut tool.lookups {
        if let Lookup::Below { globs, .. } = lookup {
            for glob in globs {
                *glob = glob.trim_start_matches("./").to_owned();
            }
        }
    }
}
