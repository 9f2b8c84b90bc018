//! Every tool and hook event of an agent: mapped, or ignored for a reason. A test checks each
//! census against the real agent.

use serde_json::Value;

use super::Message;
use crate::event::{Tool, ToolKind, WindowsShell};
use crate::json::Object;
use crate::text::{Names, lists};

/// Why no gate needs more of these names.
pub type Ignored = (Names, &'static str);

#[derive(Clone, Copy)]
pub struct Census {
    pub tools: &'static [KnownTool],
    /// They run no program and touch no file. Gates get them as the kind `other`.
    pub ignored_tools: &'static [Ignored],

    pub ignored_events: &'static [Ignored],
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
    /// The tool that writes a file, with its arguments for a path and a text.
    pub edit: (&'static str, fn(&str, &str) -> Value),
    /// The tool that shows a file, with its argument for the path. Without one, the shell does.
    pub read: Option<(&'static str, &'static str)>,
    /// The tool `get_issue` of the server `github`.
    pub mcp: &'static str,
}

#[derive(Debug)]
pub struct KnownTool {
    pub name: &'static str,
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
    name: &'static str,
    kind: ToolKind,
    fields: &'static [(&'static str, Field)],
    other_fields: Names,
) -> KnownTool {
    KnownTool { name, kind, fields, other_fields }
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
    pub fn tool(&self, name: &str) -> Option<&'static KnownTool> {
        self.tools.iter().find(|tool| tool.name == name).or_else(|| self.inherited?.tool(name))
    }

    pub fn ignores_tool(&self, name: &str) -> bool {
        self.ignored_tools.iter().any(|(names, _)| lists(names, name))
            || self.inherited.is_some_and(|other| other.ignores_tool(name))
    }

    pub fn ignores_event(&self, name: &str) -> bool {
        self.ignored_events.iter().any(|(names, _)| lists(names, name))
            || self.inherited.is_some_and(|other| other.ignores_event(name))
    }
}
