use super::{edits, paths, programs};
use crate::adapter::Message;
use crate::adapter::census::Census;
use crate::agents::described;
use crate::event::Tool;
use crate::event::ToolKind::Other;
use crate::json::Object;
use crate::text::Names;

/// They are mounted like tools, but only the write to them is reported.
pub const DEVICES: Names = "resolve reject propose report_issue";

pub const CENSUS: Census = Census { clean_path: paths::clean, refine, ..described::omp::CENSUS };

fn refine(message: &Message, input: &Object, tool: &mut Tool) {
    let mut files = paths::Files::new(message, tool);
    match files.tool.name.as_str() {
        "read" => files.read(&input.text("path")),
        "write" => files.write(&input.text("path")),
        "grep" | "ast_grep" => files.search(input, "path"),
        "ast_edit" => files.search(input, "paths"),
        "glob" => files.list(input),
        "edit" | "apply_patch" => edits::edit(&mut files, input),
        "lsp" => edits::language_server(&mut files, input),
        "generate_image" => input.objects("input").for_each(|image| files.add(&image.text("path"))),
        "learn" if !input.has("skill") => tool.kind = Other,
        "security_scan" => {
            tool.mark_paths_unsure(
                "Oh-My-Pi runs a scan's agents without extensions, so no gate sees their calls",
            );
        }
        "bash" => programs::bash(&mut files, input),
        "hub" => programs::hub(input, tool),
        "debug" => programs::debugger(message, input, tool),
        "github" => programs::github(input, tool),
        "eval" if input.text("language") == "js" => tool.set_code(input.text("code"), "JavaScript"),
        "eval" => tool.set_code(input.text("code"), "Python"),
        "run_experiment" => tool.command = Some("bash autoresearch.sh".to_owned()),
        "init_experiment" | "log_experiment" => {
            programs::unnamed(tool, "it has git commit or discard changes that it does not name");
        }
        _ => {}
    }
}
