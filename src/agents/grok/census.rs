use crate::adapter::census::Census;
use crate::agents::described;
use crate::event::Lookup;
use crate::event::ToolKind::Other;

pub const CENSUS: Census = Census {
    clean_path,
    refine: |message, fields, tool| {
        // A picture can also be a URL or an attachment.
        let pictures =
            ["image", "images", "first_frame", "last_frame"].iter().filter(|_| tool.kind == Other);
        let pictures = pictures.filter_map(|name| fields.strings(name)).flatten();
        // One in a `data:` URL is longer than any path. With `..` it could still lead to a file.
        let pictures: Vec<String> = pictures
            .filter(|picture| !picture.starts_with("data:") || picture.contains(".."))
            .collect();
        let script = fields.object("source").string("script_path");
        let files =
            pictures.into_iter().chain(script).map(|path| message.absolute(&clean_path(&path)));
        tool.lookups.extend(files.map(Lookup::Existing));
    },
    ..described::grok::CENSUS
};

/// Grok takes blanks and quotes off a path's ends.
fn clean_path(path: &str) -> String {
    path.trim().trim_matches(['"', '\'']).to_owned()
}
