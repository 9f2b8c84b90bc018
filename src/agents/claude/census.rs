use std::path::Path;

use crate::adapter::Message;
use crate::adapter::census::Census;
use crate::adapter::limits;
use crate::adapter::paths::is_blank;
use crate::agents::described;
use crate::event::ToolKind::Web;
use crate::event::{Lookup, Tool};
use crate::json::Object;
use crate::text;

pub const CENSUS: Census = Census { clean_path, refine, ..described::claude::CENSUS };

fn clean_path(path: &str) -> String {
    path.trim_matches(is_blank).to_owned()
}

fn refine(message: &Message, fields: &Object, tool: &mut Tool) {
    let absolute = |path: &str| message.absolute(&clean_path(path));
    let below =
        |folder: &str, path: &str| absolute(&Path::new(folder).join(path).to_string_lossy());
    let listed = |list: &str, field: &'static str| {
        fields.objects(list).filter_map(move |item| item.string(field))
    };
    match tool.name.as_str() {
        "Grep" if fields.string("glob").is_some() => {
            let folder = tool.paths.first().cloned().unwrap_or_else(|| absolute("."));
            let globs = limits::paths(tool, split_globs(&fields.text("glob")).map(str::to_owned));
            tool.lookups.push(Lookup::Below { folder, globs });
        }
        // An absolute pattern is searched from its own fixed part.
        "Glob" if fields.text("pattern").starts_with('/') => {
            let pattern = fields.text("pattern");
            let is_fixed = |part: &&str| !part.contains(['*', '?', '[', '{']);
            let fixed: String = pattern.split_inclusive('/').take_while(is_fixed).collect();
            tool.paths.push(absolute(&fixed));
        }
        "Monitor" if fields.has("ws") && !fields.has("command") => {
            (tool.kind, tool.command) = (Web, None);
        }
        "ExitWorktree" if fields.text("action") == "remove" => {
            tool.paths.push(absolute("."));
            tool.add_deleted(absolute("."));
        }
        "ShareOnboardingGuide" => tool.paths.push(absolute("ONBOARDING.md")),
        "Artifact" | "ArtifactData" => {
            let root = fields.text("root");
            let files =
                limits::paths(tool, listed("files", "path").map(|path| below(&root, &path)));
            let written =
                limits::paths(tool, listed("writes", "file_path").map(|path| absolute(&path)));
            tool.paths.extend(files.into_iter().chain(written));
            if fields.has("files") && fields.items("files").next().is_none() {
                tool.mark_unsure("its `files` is not a list");
            }
        }
        "DesignSync" => {
            let folder = fields.string("localDir");
            let files = listed("files", "localPath")
                .map(|path| below(folder.as_deref().unwrap_or_default(), &path));
            let files = limits::paths(tool, files);
            if folder.is_none() && !files.is_empty() {
                tool.mark_unsure("its files are in a folder that an earlier call named");
            }
            tool.paths.extend(files);
        }
        "self_hosted_runner_spawn_local" => {
            tool.mark_unsure("it starts a runner by a command line that it does not show");
        }
        _ => {}
    }
}

/// Claude parts them at blanks, and at commas outside braces.
fn split_globs(list: &str) -> impl Iterator<Item = &str> {
    let globs =
        list.split(is_blank).flat_map(|part| text::split_outside_braces(part, |c| c == ','));
    globs.filter(|glob| !glob.is_empty())
}
