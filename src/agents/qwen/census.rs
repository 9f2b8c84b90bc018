use crate::adapter::census::Census;
use crate::adapter::paths;
use crate::agents::described;

pub const CENSUS: Census = Census {
    clean_path,
    refine: |_, fields, tool| {
        if tool.name == "read_mcp_resource" {
            paths::add_resource(fields, tool);
        }
    },
    ..described::qwen::CENSUS
};

/// Qwen trims a path, and drops the backslash before a character that a shell would act on.
fn clean_path(path: &str) -> String {
    const SPECIAL: &str = " \t()[]{};|*?$`'\"#&<>!~,";
    let path = path.trim_matches(paths::is_blank);
    let escapes = |at: usize| path[at + 1..].starts_with(|next| SPECIAL.contains(next));
    path.char_indices().filter(|(at, c)| *c != '\\' || !escapes(*at)).map(|(_, c)| c).collect()
}
