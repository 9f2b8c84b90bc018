//! Every tool and hook event of an agent: mapped, or ignored for a reason. A test checks each
//! census against the real agent.

use super::Message;
use crate::event::{Tool, ToolKind, WindowsShell};
use crate::json::Object;
use crate::text::{Names, lists};

#[derive(Clone, Copy)]
pub struct Census {
    pub tools: &'static [KnownTool],
    /// They run no program and touch no file. Gates get them as the kind `other`.
    pub ignored_tools: Names,
    pub ignored_events: Names,
    /// What the agent makes of a path before it joins that to its folder.
    pub clean_path: fn(&str) -> String,
    /// Adds to a call, from its arguments, what the table cannot say.
    pub refine: fn(&Message, &Object, &mut Tool),
    pub samples: Samples,
    /// What runs its shell tool's lines on Windows, if that may not be Bash.
    pub windows_shell: Option<WindowsShell>,
    /// That of the agent which this one is a fork of. It applies to all that this one does not
    /// list.
    pub inherited: Option<&'static Self>,
}

/// The calls that `tenter test` rehearses.
#[derive(Clone, Copy)]
pub struct Samples {
    pub shell: &'static str,
    /// The tool that writes a file, with its arguments as JSON, in which `PATH` is replaced.
    pub edit: [&'static str; 2],
    /// The tool that shows a file, with its argument for the path. Without one, the shell does.
    pub read: [&'static str; 2],
    /// The tool `get_issue` of the server `github`.
    pub mcp: &'static str,
}

#[derive(Debug)]
pub struct KnownTool {
    pub names: Names,
    pub kind: ToolKind,
    pub fields: &'static [(&'static str, Field)],
    /// The fields that name no file and no program, or that `refine` reads.
    pub other_fields: Names,
}

/// What an argument of a tool contains: one text, or a list of them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Field {
    /// A line for a POSIX shell, or its words.
    Command,
    /// Code in this language, which Tenter does not parse.
    Code(&'static str),
    Workdir,
    Path,
    /// A folder of which the call shows only the names.
    Listed,
    /// Chooses files below the call's paths, else below its folder, as `rg --glob` does.
    Glob,
    /// Text in the `*** Begin Patch` format.
    Patch,
}

pub const fn tool(
    names: Names,
    kind: ToolKind,
    fields: &'static [(&'static str, Field)],
    other_fields: Names,
) -> KnownTool {
    KnownTool { names, kind, fields, other_fields }
}

impl KnownTool {
    pub fn knows(&self, field: &str) -> bool {
        lists(self.other_fields, field) || self.fields.iter().any(|(name, _)| *name == field)
    }

    /// Only these kinds have a command or paths, which a field that is not known could change.
    pub fn has_facts(&self) -> bool {
        matches!(self.kind, ToolKind::Shell | ToolKind::Edit | ToolKind::Read | ToolKind::Search)
    }
}

impl Census {
    pub const NONE: Self = Self {
        tools: &[],
        ignored_tools: "",
        ignored_events: "",
        clean_path: str::to_owned,
        refine: |_, _, _| {},
        samples: Samples { shell: "", edit: [""; 2], read: [""; 2], mcp: "" },
        windows_shell: None,
        inherited: None,
    };

    pub fn tool(&self, name: &str) -> Option<&'static KnownTool> {
        self.tools
            .iter()
            .find(|tool| lists(tool.names, name))
            .or_else(|| self.inherited?.tool(name))
    }

    pub fn ignores_tool(&self, name: &str) -> bool {
        lists(self.ignored_tools, name)
            || self.inherited.is_some_and(|other| other.ignores_tool(name))
    }

    pub fn ignores_event(&self, name: &str) -> bool {
        lists(self.ignored_events, name)
            || self.inherited.is_some_and(|other| other.ignores_event(name))
    }
}
