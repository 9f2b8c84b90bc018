use super::calls;
use crate::adapter::census::{Census, Field, tool};
use crate::agents::described;
use crate::event::ToolKind::{Edit, Shell};

pub const CENSUS: Census =
    Census { clean_path: calls::clean_path, refine: calls::refine, ..described::gemini::CENSUS };

/// An approval dialog describes a call in fields of its own, with the path already resolved.
pub const DIALOGS: Census = Census {
    tools: &[
        tool("run_shell_command", Shell, &[("command", Field::Command)], "type title rootCommand"),
        tool(
            "write_file",
            Edit,
            &[("filePath", Field::Path)],
            "type title fileName fileDiff originalContent \
            newContent",
        ),
    ],
    clean_path: str::to_owned,
    ..CENSUS
};
